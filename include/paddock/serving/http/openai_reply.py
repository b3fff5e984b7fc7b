"""Answer a request to OpenAI's chat completions, whole or as a stream."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from paddock.serving.engines.call import Call
from paddock.serving.engines.generations import Generation
from paddock.serving.http.dispatch import Dispatcher
from paddock.serving.http.openai_request import ChatRequest
from paddock.serving.http.problems import EXPECTED, Problem

if TYPE_CHECKING:
    from paddock.serving.front.chat import ChatFront, Completion

STREAMING_HEADER = "X-Paddock-Streaming"

log = logging.getLogger("paddock.serving")


async def answer(
    name: str, front: "ChatFront", dispatcher: Dispatcher, request: Request, chat: ChatRequest
) -> Response:
    conversation, params = chat.conversation(), chat.params(front.params, has_reward=front.has_reward)
    head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": name}

    def work(call: Call) -> "list[Completion]":
        return [front.complete(conversation, params, call, may_cut_newest=False)]

    if not chat.stream:
        (completion,) = await dispatcher.start(request, work)
        choices = [
            _choice(index, generation, message={"role": "assistant", "content": generation.text})
            for index, generation in enumerate(completion.best(chat.n))
        ]
        return JSONResponse(
            head | {"object": "chat.completion", "choices": choices, "usage": _usage(completion, chat.n)}
        )

    live, progress = params.candidates == 1, _Progress()
    task = dispatcher.start(request, work, progress.report if live else None)
    task.add_done_callback(progress.end)
    await progress.changed.wait()  # Until the first token, an error can still have its own status.
    if progress.ended:
        task.result()
    return StreamingResponse(
        _events(head | {"object": "chat.completion.chunk"}, chat, task, progress),
        media_type="text/event-stream",
        headers={STREAMING_HEADER: "tokens" if live else "whole", "Cache-Control": "no-cache"},
    )


class _Progress:
    """This holds the reply so far, so a slow reader gets larger pieces and nothing piles up."""

    def __init__(self) -> None:
        self.text = ""
        self.ended = False
        self.changed = asyncio.Event()
        self._loop = asyncio.get_running_loop()

    def report(self, text: str) -> None:
        """Store the reply so far and wake the reader. This runs on the engine's thread."""
        self.text = text
        self._loop.call_soon_threadsafe(self.changed.set)

    def end(self, task: "asyncio.Task[Any]") -> None:
        if not task.cancelled():
            task.exception()  # Else asyncio would log a hang-up that nobody is left to hear of.
        self.ended = True
        self.changed.set()


async def _events(
    head: dict[str, Any], chat: ChatRequest, task: "asyncio.Task[list[Completion]]", progress: _Progress
) -> AsyncIterator[str]:
    def deltas(**delta: str) -> list[dict[str, Any]]:
        return [_choice(index, None, delta=delta) for index in range(chat.n)]

    def chunks(*choices: dict[str, Any]) -> str:
        return "".join(_event(head | {"choices": [choice]}) for choice in choices)

    yield chunks(*deltas(role="assistant", content=""))
    sent = ""
    while not progress.ended:
        progress.changed.clear()
        if progress.text.startswith(sent) and (news := progress.text[len(sent) :]):
            sent += news
            yield chunks(*deltas(content=news))
        await progress.changed.wait()
    try:
        (completion,) = task.result()
    except Exception as error:
        if not isinstance(error, EXPECTED):
            log.exception("A streamed reply failed")
        yield _event(Problem.of(error).for_openai())
        return
    for index, generation in enumerate(completion.best(chat.n)):
        if rest := generation.text[len(sent) :]:
            yield chunks(_choice(index, None, delta={"content": rest}))
        yield chunks(_choice(index, generation, delta={}))
    if chat.stream_options.include_usage:
        yield _event(head | {"choices": [], "usage": _usage(completion, chat.n)})
    yield "data: [DONE]\n\n"


def _event(document: dict[str, Any]) -> str:
    return f"data: {json.dumps(document)}\n\n"


def _choice(index: int, finished: Generation | None, **content: dict[str, str]) -> dict[str, Any]:
    reason = finished and ("stop" if finished.stopped else "length")
    return {"index": index, **content, "logprobs": None, "finish_reason": reason}


def _usage(completion: "Completion", count: int) -> dict[str, int]:
    read, written = (
        len(completion.prompt.tokens),
        sum(generation.tokens for generation in completion.best(count)),
    )
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
