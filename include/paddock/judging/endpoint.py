"""Call a judge's OpenAI-compatible endpoint. Its key is sent to it, and appears nowhere else."""

import os
from collections.abc import Sequence
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

from paddock.errors import Failure, is_transient
from paddock.system.retrying import retrying

KEY = "JUDGE_API_KEY"


class NoAnswer(Exception):
    """The server sent something other than a chat completion. The message quotes it."""


class _Message(BaseModel):
    content: str | None = None


class Alternative(BaseModel):
    token: str
    logprob: float


class Token(Alternative):
    top_logprobs: list[Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[Token] | None = None


class _Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class ChatEndpoint:
    """This thread-safe client retries a transient failure after each of `pauses`, in seconds."""

    def __init__(self, url: str, model: str, *, timeout: float, pauses: Sequence[float], advice: str) -> None:
        base = url.rstrip("/").removesuffix("/chat/completions")
        self.name = f"{model} at {base}"
        self._url, self._model, self._pauses, self._advice = f"{base}/chat/completions", model, pauses, advice
        self._key = os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):  # httpx would quote it in its error.
            raise Failure("platform", f"{KEY} has a character that no key has.", "Set it again.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._http = httpx.Client(headers=headers, timeout=timeout)
        self._has_logprobs = True

    def close(self) -> None:
        self._http.close()

    def answer(
        self, messages: list[dict[str, str]], *, logprobs: bool = False, **options: Any
    ) -> tuple[str, list[Token]]:
        """Return the model's greedy answer, and its tokens if `logprobs` is set and the server has them."""
        odds = {"logprobs": True, "top_logprobs": 5} if logprobs and self._has_logprobs else {}
        body = {"model": self._model, "messages": messages, "temperature": 0} | options | odds
        response = retrying(self._pauses, is_transient)(self._post, body)
        if response.is_client_error and odds and "logprobs" in response.text.lower():
            self._has_logprobs = False
            return self.answer(messages, **options)
        if not response.is_success:
            message = f"The judge {self.name} answered {self._status(response)}"
            raise Failure("platform", message, self._advice)
        try:
            choice = _Completion.model_validate_json(response.content).choices[0]
        except ValidationError:
            raise NoAnswer(self.quote(response.text)) from None
        return choice.message.content or "", (choice.logprobs and choice.logprobs.content) or []

    def quote(self, text: str) -> str:
        """Shorten the server's text for a log, and mask the key.

        Some servers repeat a key that they refuse.
        """
        return " ".join((text.replace(self._key, "***") if self._key else text).split())[:300]

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        try:
            response = self._http.post(self._url, json=body)
        except httpx.HTTPError as error:
            problem = self.quote(str(error))
        else:
            if not response.is_server_error and response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                return response
            problem = self._status(response)
        message = f"The judge {self.name} did not answer: {problem}"
        raise Failure("platform", message, "Check that it is running, then try again.", transient=True)

    def _status(self, response: httpx.Response) -> str:
        return f"HTTP {response.status_code}: {self.quote(response.text)}"
