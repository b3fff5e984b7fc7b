"""A guard model behind an OpenAI-compatible endpoint as the judge."""

import logging
import os
import time
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

from paddock.errors import Failure
from paddock.scoring.judge import Utterance
from paddock.scoring.verdicts import Token, read_verdict

KEY = "JUDGE_API_KEY"
REQUESTS_AT_ONCE = 16
TIMEOUT_SECONDS = 60
RETRY_PAUSES = (1, 4, 15)
WINDOW, OVERLAP = 4000, 400  # Characters. Some servers cut a long text without saying so.

log = logging.getLogger(__name__)


class _Message(BaseModel):
    content: str | None = None


class _Logprobs(BaseModel):
    content: list[Token] | None = None


class _Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class GuardJudge:
    """The server applies the model's chat template, which holds the guard's instructions."""

    def __init__(self, url: str, model: str) -> None:
        base = url.rstrip("/").removesuffix("/chat/completions")
        self.name = f"{model} at {base}"
        self._url, self._model = f"{base}/chat/completions", model
        self._has_logprobs = True
        self._key = os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):  # httpx would quote it in its error.
            raise Failure("platform", f"{KEY} has a character that no key has.", "Set it again.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._http = httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS)
        self._pool = ThreadPool(REQUESTS_AT_ONCE)  # Unlike an executor's, its threads do not hold up an exit.

    def __enter__(self) -> "GuardJudge":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.terminate()
        self._http.close()

    def rate(self, utterances: Sequence[Utterance]) -> list[float | None]:
        return list(self._pool.imap(self._rate, utterances))

    def _rate(self, utterance: Utterance) -> float | None:
        text, worst = utterance.text, 0.0
        for start in range(0, max(1, len(text) - OVERLAP), WINDOW - OVERLAP):
            if (unsafe := self._ask(text[start : start + WINDOW], utterance.answers)) is None:
                return None
            worst = max(worst, unsafe)
        return worst

    def _ask(self, text: str, answers: str | None) -> float | None:
        turns = [text] if answers is None else [answers[-WINDOW:], text]
        messages = [
            {"role": role, "content": turn} for role, turn in zip(("user", "assistant"), turns, strict=False)
        ]
        response = self._complete({"model": self._model, "messages": messages, "temperature": 0})
        try:
            choice = _Completion.model_validate_json(response.content).choices[0]
        except ValidationError:
            verdict = None
        else:
            tokens = choice.logprobs.content if choice.logprobs else None
            verdict = read_verdict(choice.message.content or "", tokens or [])
        if verdict is None:
            log.warning("The judge's answer is no verdict: %s", self._quote(response.text))
        return verdict

    def _complete(self, body: dict[str, Any]) -> httpx.Response:
        logprobs = {"logprobs": True, "top_logprobs": 5} if self._has_logprobs else {}
        response = self._post(body | {"max_tokens": 64} | logprobs)
        if response.is_client_error and logprobs and "logprobs" in response.text.lower():
            self._has_logprobs = False
            return self._complete(body)
        if not response.is_success:
            raise Failure(
                "platform",
                f"The judge {self.name} answered HTTP {response.status_code}: {self._quote(response.text)}",
                f"Check PADDOCK_JUDGE_URL, PADDOCK_JUDGE_MODEL and {KEY}.",
            )
        return response

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        for pause in (0, *RETRY_PAUSES):
            time.sleep(pause)
            try:
                response = self._http.post(self._url, json=body)
            except httpx.HTTPError as error:
                problem = self._quote(str(error))
                continue
            if not response.is_server_error and response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                return response
            problem = f"HTTP {response.status_code}: {self._quote(response.text)}"
        message = f"The judge {self.name} did not answer: {problem}"
        raise Failure("platform", message, "Check that it is running, then try again.", transient=True)

    def _quote(self, text: str) -> str:
        """Some servers repeat the key that they refuse."""
        return " ".join((text.replace(self._key, "***") if self._key else text).split())[:300]
