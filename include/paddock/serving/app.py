"""The chat front over HTTP, in KServe's V1 protocol."""

import asyncio
import json
from concurrent.futures import Executor, Future
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException

from paddock.errors import Refusal
from paddock.serving.conversation import MAX_CONVERSATION_BYTES, Conversation, Reply
from paddock.serving.spec import STATUS_UNUSABLE_MODEL
from quantizer.errors import UnusableModel

if TYPE_CHECKING:
    from paddock.serving.front import ChatFront

MAX_INSTANCES = 16


def create_app(name: str, front: "Future[ChatFront]", worker: Executor) -> FastAPI:
    """The routes answer while `front` is still loading. `worker` has a thread for each reply at once."""
    app = FastAPI(title=name, docs_url=None, redoc_url=None, openapi_url=None)

    def ready_front(model: str) -> "ChatFront":
        if model != name:
            raise HTTPException(404, f"This service has only the model {name}.")
        if not front.done() or front.exception():
            raise HTTPException(503, f"{name} is not ready.")
        return front.result()

    @app.get("/")
    async def live() -> dict[str, str]:
        return {"status": "alive"}

    @app.get("/v1/models/{model}")
    def ready(model: str) -> dict[str, Any]:
        if not ready_front(model).is_ready():
            raise HTTPException(503, f"The engine of {name} is not ready.")
        return {"name": name, "ready": True}

    @app.post("/v1/models/{model}:predict")
    async def predict(model: str, request: Request) -> dict[str, list[Reply]]:
        reply = ready_front(model).reply
        conversations = [Conversation.parse(instance) for instance in await _instances(request)]
        return {
            "predictions": [await asyncio.wrap_future(worker.submit(reply, each)) for each in conversations]
        }

    @app.exception_handler(AnyHTTPException)
    async def turned_away(_: Request, error: AnyHTTPException) -> JSONResponse:
        return JSONResponse({"error": error.detail}, error.status_code)

    @app.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> JSONResponse:
        return JSONResponse({"error": str(error)}, 400)

    @app.exception_handler(UnusableModel)
    async def broken(_: Request, error: UnusableModel) -> JSONResponse:
        return JSONResponse({"error": error.cause}, STATUS_UNUSABLE_MODEL)

    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"error": f"{type(error).__name__}: {error}"}, 500, {"Connection": "close"})

    return app


async def _instances(request: Request) -> list[Any]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_CONVERSATION_BYTES:
            raise HTTPException(
                413, f"The request is over the limit of {MAX_CONVERSATION_BYTES // 1024} KiB."
            )
    try:
        instances = json.loads(body)["instances"]
    except (ValueError, KeyError, TypeError, RecursionError):
        instances = None
    if not isinstance(instances, list) or not 0 < len(instances) <= MAX_INSTANCES:
        raise Refusal(
            f'The body must be JSON: {{"instances": [...]}}, with 1 to {MAX_INSTANCES} conversations.'
        )
    return instances
