"""Call a judge's OpenAI-compatible endpoint. Its key is sent to it, and appears nowhere else."""

import logging
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from pydantic import ValidationError

from paddock.errors import Failure, is_transient
from paddock.judging.completions import Answer, Completion
from paddock.system.retrying import retrying

KEY = "JUDGE_API_KEY"
PATIENCE_SECONDS = 30 * 60  # How long one request waits for a judge that says it is busy.
LONG_ANSWER_TOKENS = 16_384

# What a server may refuse and a judge can do without, each with the words by which a refusal names it.
_DISPENSABLE = {
    "top_logprobs": r"log.?prob",
    "logprobs": r"log.?prob",
    "temperature": r"temperature",
    "max_tokens": r"max.(new.|output.)?tokens|context length",
    "max_completion_tokens": r"max.(completion.|new.|output.)?tokens|context length",
    "system": r"\bsystem\b|developer instruction|roles must alternate",
}

Messages = list[dict[str, str]]

log = logging.getLogger(__name__)


class NoAnswer(Exception):
    """The server sent something other than a chat completion. The message quotes it."""


class Busy(Failure):
    """The server has asked for a longer wait than its caller has patience for."""


class ChatEndpoint:
    """This thread-safe client learns which parameters its server refuses, and leaves them out.

    It retries a transient failure after each of `pauses`, and waits out HTTP 429 for up to `patience`,
    all in seconds. The key is the environment's unless one is given; an empty one sends none.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        timeout: float,
        pauses: Sequence[float],
        advice: str,
        key: str | None = None,
        patience: float = PATIENCE_SECONDS,
    ) -> None:
        base = url.rstrip("/").removesuffix("/chat/completions")
        self.name = f"{model or 'the model'} at {base}"
        self._url, self._model, self._advice = f"{base}/chat/completions", model, advice
        self._pauses, self._patience = pauses, patience
        self._key = (os.environ.get(KEY, "") if key is None else key).strip()
        if not (self._key.isascii() and self._key.isprintable()):  # httpx would quote it in its error.
            raise Failure("platform", f"{KEY} has a character that no key has.", "Set it again.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._http = httpx.Client(headers=headers, timeout=timeout, follow_redirects=False)
        self._refused: set[str] = set()
        self._busy_until = 0.0  # One thread's 429 holds back all of them.

    def close(self) -> None:
        self._http.close()

    def answer(self, messages: Messages, *, logprobs: bool = False) -> Answer:
        """Return the model's answer: greedy, and with its tokens' odds if asked, where the server allows.

        No limit is set on its length, since a model may reason first. If the server's own limit cuts
        it short, it is asked for again with a high one.
        """
        options: dict[str, Any] = {"temperature": 0}
        if logprobs:
            options |= {"logprobs": True, "top_logprobs": 5}
        answer = self._complete(messages, options)
        for limit in ("max_tokens", "max_completion_tokens"):  # Servers know it by one name or the other.
            if answer.is_cut and limit not in self._refused:
                answer = self._complete(messages, options | {limit: LONG_ANSWER_TOKENS})
        return answer

    def quote(self, text: str, most: int = 300) -> str:
        """Shorten the server's text to one line, and mask the key, which some servers repeat."""
        line = " ".join((text.replace(self._key, "***") if self._key else text).split())
        return line if len(line) <= most else f"{line[: most - 1]}…"

    def _complete(self, messages: Messages, options: dict[str, Any]) -> Answer:
        """Send the request, and again without each thing that the server refuses by name."""
        dropped = set(self._refused)
        while True:
            sent = {name: value for name, value in options.items() if name not in dropped}
            turns = _without_system_turn(messages) if "system" in dropped else messages
            body = {"model": self._model, "messages": turns} | sent
            response = retrying(self._pauses, _may_pass)(self._post, body)
            if not (refused := _refused_in(response, {*sent, turns[0]["role"]})):
                break
            dropped |= refused
        if not response.is_success:
            message = f"The judge {self.name} answered {self._status(response)}"
            raise Failure("platform", message, self._advice)
        self._refused |= dropped  # Only now is it known that they were the cause.
        try:
            return Completion.model_validate_json(response.content).choices[0]
        except ValidationError:
            raise NoAnswer(self.quote(response.text)) from None

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        try:
            response = self._post_when_free(body)
        except httpx.HTTPError as error:
            problem = self.quote(str(error))
        else:
            if not response.is_server_error:
                return response
            problem = self._status(response)
        message = f"The judge {self.name} did not answer: {problem}"
        raise Failure("platform", message, "Check that it is running, then try again.", transient=True)

    def _post_when_free(self, body: dict[str, Any]) -> httpx.Response:
        """Send the request, and again for as long as the server says to come back later."""
        deadline, backoff = time.monotonic() + self._patience, 1.0
        while True:
            while (rest := self._busy_until - time.monotonic()) > 0:
                time.sleep(rest)
            response = self._http.post(self._url, json=body)
            if not _is_busy(response):
                return response
            pause, backoff = _retry_after(response) or backoff, min(2 * backoff, 60)
            if time.monotonic() + pause > deadline:
                message = f"The judge {self.name} is busy for another {pause:.0f} s: {self._status(response)}"
                raise Busy("platform", message, "Try again later, or raise its rate limit.", transient=True)
            log.info("The judge %s is busy; waiting %.1f s", self.name, pause)
            self._busy_until = max(self._busy_until, time.monotonic() + pause)

    def _status(self, response: httpx.Response) -> str:
        if response.has_redirect_location:
            place = self.quote(response.headers["Location"])
            return f"HTTP {response.status_code}: a redirect to {place}, which Paddock does not follow."
        return f"HTTP {response.status_code}: {self.quote(response.text)}"


def _may_pass(error: BaseException) -> bool:
    return is_transient(error) and not isinstance(error, Busy)


def _refused_in(response: httpx.Response, sent: set[str]) -> set[str]:
    """Return the dispensable parts of the request that the response refuses."""
    if response.status_code not in (400, 403, 422):
        return set()
    return {name for name in sent & _DISPENSABLE.keys() if re.search(_DISPENSABLE[name], response.text, re.I)}


def _without_system_turn(messages: Messages) -> Messages:
    match messages:
        case [{"role": "system", "content": instructions}, first, *rest]:
            return [first | {"content": f"{instructions}\n\n{first['content']}"}, *rest]
    return messages


def _is_busy(response: httpx.Response) -> bool:
    """Return whether waiting will help. OpenAI also sends 429 for an account that has run out of credit."""
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        return "insufficient_quota" not in response.text
    return response.status_code == httpx.codes.SERVICE_UNAVAILABLE and "Retry-After" in response.headers


def _retry_after(response: httpx.Response) -> float:
    """Return the seconds that `Retry-After` asks for, as a number or a date, or 0 if it names none."""
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0, float(header))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0
