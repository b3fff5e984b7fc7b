"""Answer a request to OpenAI's chat completions, whole or as a stream."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from paddock.serving.engines.call import Call
from paddock.serving.http.dispatch import Dispatcher
from paddock.serving.http.openai_request import ChatRequest
from paddock.serving.http.problems import EXPECTED, Problem

if TYPE_CHECKING:
    from paddock.serving.front.chat import ChatFront, Completion
    from paddock.serving.front.cutting import Answer

STREAMING_HEADER = "X-Paddock-Streaming"

log = logging.getLogger("paddock.serving")


async def answer(
    name: str, front: "ChatFront", dispatcher: Dispatcher, request: Request, chat: ChatRequest
) -> Response:
    conversation, variables = chat.conversation(), chat.variables(front.template_reads)
    params, progress = chat.params(front.params, front.purpose, has_reward=front.has_reward), _Progress()
    head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": name}

    def work(call: Call) -> "list[Completion]":
        completion = front.complete(
            conversation,
            params,
            replace(call, seed=chat.seed, response_format=chat.format()),
            may_cut_newest=False,
            variables=variables,
            listener=progress.report if chat.stream else None,
        )
        return [completion]

    if not chat.stream:
        (completion,) = await dispatcher.start(request, work)
        choices = [
            _choice(
                index, each, message={"role": "assistant", "content": each.text, **_reasoning(each.reasoning)}
            )
            for index, each in enumerate(completion.best(chat.n))
        ]
        return JSONResponse(
            head | {"object": "chat.completion", "choices": choices, "usage": _usage(completion, chat.n)}
        )

    live, task = params.candidates == 1, dispatcher.start(request, work)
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
        self.so_far: Answer | None = None
        self.ended = False
        self.changed = asyncio.Event()
        self._loop = asyncio.get_running_loop()

    def report(self, so_far: "Answer") -> None:
        """Store the reply so far and wake the reader. This runs on the engine's thread."""
        self.so_far = so_far
        self._loop.call_soon_threadsafe(self.changed.set)

    def end(self, task: "asyncio.Task[Any]") -> None:
        if not task.cancelled():
            task.exception()  # Else asyncio would log a hang-up that nobody is left to hear of.
        self.ended = True
        self.changed.set()


@dataclass
class _Sent:
    reasoning: str = ""
    text: str = ""

    def catch_up(self, answer: "Answer") -> list[dict[str, str]]:
        """Return the deltas that bring a reader to this answer, and count them as sent."""
        if answer.reasoning and self.text and not self.reasoning:  # It was sent before it showed what it was.
            self.reasoning, self.text = answer.reasoning, answer.text
            return [{"content": f"\n\n{answer.text}"}]
        reasoning, text = _news(answer.reasoning or "", self.reasoning), _news(answer.text, self.text)
        self.reasoning += reasoning
        self.text += text
        return list(filter(None, (_reasoning(reasoning), {"content": text} if text else {})))


def _news(text: str, sent: str) -> str:
    return text[len(sent) :] if text.startswith(sent) else ""


def _reasoning(text: str | None) -> dict[str, str]:
    """Give the reasoning under both names that clients look for: vLLM's, and DeepSeek's."""
    return {"reasoning": text, "reasoning_content": text} if text else {}


async def _events(
    head: dict[str, Any], chat: ChatRequest, task: "asyncio.Task[list[Completion]]", progress: _Progress
) -> AsyncIterator[str]:
    def deltas(**delta: str) -> list[dict[str, Any]]:
        return [_choice(index, None, delta=delta) for index in range(chat.n)]

    def chunks(*choices: dict[str, Any]) -> str:
        return "".join(_event(head | {"choices": [choice]}) for choice in choices)

    yield chunks(*deltas(role="assistant", content=""))
    sent = _Sent()
    while not progress.ended:
        progress.changed.clear()
        for delta in sent.catch_up(progress.so_far) if progress.so_far else []:
            yield chunks(*deltas(**delta))
        await progress.changed.wait()
    try:
        (completion,) = task.result()
    except Exception as error:
        if not isinstance(error, EXPECTED):
            log.exception("A streamed reply failed")
        yield _event(Problem.of(error).for_openai())
        return
    for index, each in enumerate(completion.best(chat.n)):
        for delta in replace(sent).catch_up(each):
            yield chunks(_choice(index, None, delta=delta))
        yield chunks(_choice(index, each, delta={}))
    if chat.stream_options.include_usage:
        yield _event(head | {"choices": [], "usage": _usage(completion, chat.n)})
    yield "data: [DONE]\n\n"


def _event(document: dict[str, Any]) -> str:
    return f"data: {json.dumps(document)}\n\n"


def _choice(index: int, finished: "Answer | None", **content: dict[str, str]) -> dict[str, Any]:
    choice = {"index": index, **content, "logprobs": None}
    if finished and finished.reasoning_exhausted:
        return choice | {"finish_reason": "length", "reasoning_exhausted": True}
    return choice | {"finish_reason": finished and ("stop" if finished.stopped else "length")}


def _usage(completion: "Completion", count: int) -> dict[str, Any]:
    read, answers = len(completion.prompt.tokens), completion.best(count)
    written, reasoned = sum(each.tokens for each in answers), sum(each.reasoning_tokens for each in answers)
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return usage | ({"completion_tokens_details": {"reasoning_tokens": reasoned}} if reasoned else {})
