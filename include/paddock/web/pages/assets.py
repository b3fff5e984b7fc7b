"""The style sheet and the scripts."""

import hashlib
from pathlib import Path

from fastapi import APIRouter, Response

from paddock.errors import NotFound

_TYPES = {".css": "text/css", ".js": "text/javascript"}
_FILES = {file.name: file.read_bytes() for file in sorted(Path(__file__).with_name("static").iterdir())}
VERSION = hashlib.sha256(b"".join(_FILES.values())).hexdigest()[:12]  # In their URLs, so they can be cached.

router = APIRouter()


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _FILES:
        raise NotFound("There is no such file.")
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(_FILES[name], headers=headers, media_type=_TYPES[Path(name).suffix])
