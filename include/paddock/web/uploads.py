"""Receive a body that may be too large for memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import anyio
from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from paddock.errors import Refusal

FILE = {"schema": {"type": "string", "format": "binary"}}
TAKES_A_FILE = {"requestBody": {"content": {"application/octet-stream": FILE}}}


@contextmanager
def received(request: Request, max_bytes: int) -> Iterator[Path]:
    """Save the body as a temporary file. Enter this only once the caller is known to be allowed."""
    with tempfile.NamedTemporaryFile() as file:
        anyio.from_thread.run(_save, request, file, max_bytes)
        yield Path(file.name)


async def _save(request: Request, file: IO[bytes], max_bytes: int) -> None:
    try:
        async for block in request.stream():
            file.write(block)
            if file.tell() > max_bytes:
                raise HTTPException(413, f"The body is larger than the limit of {max_bytes // 2**20:,} MiB.")
    except ClientDisconnect:
        raise Refusal("The caller hung up before the whole file was sent.") from None
    file.flush()
