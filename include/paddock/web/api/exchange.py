"""Battles in and out, streamed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import anyio
from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from paddock.arena.files import MAX_IMPORTED, read_rows
from paddock.contracts.api import Imported
from paddock.contracts.status import Pool
from paddock.errors import Refusal
from paddock.formats.tables import JSON_LINES, json_line_blocks
from paddock.registry import battles
from paddock.registry.tables import Json
from paddock.web.access import Me
from paddock.web.limits import UPLOAD_ROUTE

MAX_UPLOAD_BYTES = 4 * 2**30

router = APIRouter(tags=["Battles"])

_FILE = {"schema": {"type": "string", "format": "binary"}}


@router.get(
    "/battles/export", response_class=StreamingResponse, responses={200: {"content": {JSON_LINES: _FILE}}}
)
def export_battles(me: Me, group: str | None = None, pool: Pool | None = None) -> StreamingResponse:
    """Stream the battles that have a verdict, as JSON Lines. There are at least `X-Total-Count`."""
    rows = me.export_battles(group=group, pool=pool)
    with me.registry.reading() as session:
        headers = {"X-Total-Count": str(battles.count(session, group, pool))}
    return StreamingResponse(json_line_blocks(rows), headers=headers, media_type=JSON_LINES)


@router.post(UPLOAD_ROUTE, openapi_extra={"requestBody": {"content": {"application/octet-stream": _FILE}}})
def import_battles(me: Me, request: Request, group: str | None = None, pool: Pool | None = None) -> Imported:
    """Add the new battles of a file in JSON Lines or CSV, and rate again. It is for admins."""
    return me.import_battles(_rows_of(request), group=group, pool=pool)


def _rows_of(request: Request) -> Iterator[Json]:
    """Yield the body's rows. It is not read until then, so a caller who is refused fills no disk."""
    with tempfile.NamedTemporaryFile() as file:
        anyio.from_thread.run(_save, request, file)
        try:
            yield from read_rows(Path(file.name), MAX_IMPORTED)
        except Refusal as refusal:
            raise Refusal(str(refusal).replace(file.name, "The body", 1)) from None


async def _save(request: Request, file: IO[bytes]) -> None:
    try:
        async for block in request.stream():
            file.write(block)
            if file.tell() > MAX_UPLOAD_BYTES:
                raise HTTPException(
                    413, f"The body is larger than the limit of {MAX_UPLOAD_BYTES // 2**30} GiB."
                )
    except ClientDisconnect:
        raise Refusal("The caller hung up before the whole file was sent.") from None
    file.flush()
