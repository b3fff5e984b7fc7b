"""Keep requests from taking more memory or threads than they may."""

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2**20


class BodyLimit:
    """It counts as a route reads, so a body that declares no length is cut off too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            declared = Headers(scope=scope).get("content-length", "")
            if not (declared.isdecimal() and int(declared) > MAX_BODY_BYTES):
                message = await receive()
                if (received := received + len(message.get("body", b""))) <= MAX_BODY_BYTES:
                    return message
            raise HTTPException(413, f"The body is larger than the limit of {MAX_BODY_BYTES // 1024} KiB.")

        await self._app(scope, counting if scope["type"] == "http" else receive, send)


class OwnThreads:
    """Routes run in a pool that Airflow's share, and a chat holds its thread until the model has answered.

    This adds to the pool as many threads as it lets requests in, so tasks' heartbeats never wait for one.
    """

    def __init__(self, app: ASGIApp, threads: int) -> None:
        self._app = app
        self._threads = threads
        self._room: anyio.lowlevel.RunVar[anyio.Semaphore] = anyio.lowlevel.RunVar("room")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if (room := self._room.get(None)) is None:
            self._room.set(room := anyio.Semaphore(self._threads))
            anyio.to_thread.current_default_thread_limiter().total_tokens += self._threads
        async with room:
            return await self._app(scope, receive, send)
