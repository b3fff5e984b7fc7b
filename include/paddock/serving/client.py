"""Call a service as its users do."""

import re
import ssl
import time
from datetime import UTC, datetime
from functools import cache

import httpx
from pydantic import BaseModel, Field, ValidationError

from paddock.errors import Failure, Fault, Refusal
from paddock.serving.conversation import Conversation, Reply
from paddock.serving.line import Line
from paddock.serving.spec import PRIORITY_HEADER, STATUS_UNUSABLE_MODEL

BUSY_PAUSE, LONGEST_BUSY_PAUSE, BUSY_PATIENCE = 0.5, 30, 1800  # Seconds.


class NoReply(Exception):
    """The service did not answer, or answered with something that is not a reply."""

    def __init__(self, problem: str, fault: Fault = "platform") -> None:
        super().__init__(problem)
        self.fault = fault


class Busy(NoReply):
    """The service is well, but its queue is full."""


class _Predictions(BaseModel):
    predictions: list[Reply] = Field(min_length=1, max_length=1)


class ServiceClient:
    """A `background` client asks to be served after people, and waits while the service says it is busy."""

    def __init__(
        self, predict_url: str, timeout: float, *, background: bool = False, line: Line | None = None
    ) -> None:
        self._line = line or Line()
        self._url = predict_url
        self._timeout = timeout
        self._background = background
        self._http = httpx.Client(
            timeout=timeout,
            headers={PRIORITY_HEADER: "background"} if background else {},
            trust_env=False,  # A proxy cannot reach a service.
            verify=_tls(),
        )

    def __enter__(self) -> "ServiceClient":
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def reply(self, conversation: Conversation) -> Reply:
        try:
            response = self._post(conversation)
        except httpx.TimeoutException as error:
            raise NoReply(f"no reply within {self._timeout:g} s") from error
        except httpx.HTTPError as error:
            self._line.require_open()
            raise NoReply(f"no connection ({error})") from error
        if response.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.REQUEST_ENTITY_TOO_LARGE):
            raise Refusal(f"the service refused the chat: {response.text[:300]}")
        if not response.is_success:
            problem = f"HTTP {response.status_code}: {response.text[:300]}"
            if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                raise Busy(problem)
            raise NoReply(
                problem, "submitter" if response.status_code == STATUS_UNUSABLE_MODEL else "platform"
            )
        try:
            return _Predictions.model_validate_json(response.content).predictions[0]
        except ValidationError as error:
            raise NoReply("a malformed reply") from error

    def _post(self, conversation: Conversation) -> httpx.Response:
        deadline, pause = time.monotonic() + BUSY_PATIENCE, BUSY_PAUSE
        while time.monotonic() < deadline:
            self._line.require_open()
            body, trace = {"instances": [conversation.model_dump()]}, {"trace": self._line.trace}
            response = self._http.post(self._url, json=body, extensions=trace)
            if not self._background or response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                return response
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(LONGEST_BUSY_PAUSE, max(BUSY_PAUSE, int(asked)) if asked.isdecimal() else pause))
            pause = min(LONGEST_BUSY_PAUSE, 2 * pause)
        raise Failure(
            "platform",
            f"The service had no room for background work for {BUSY_PATIENCE / 60:g} minutes.",
            "Try again when it is quieter, or give it more replicas.",
            transient=True,
        )


def last_chat(service_url: str) -> datetime | None:
    """When a service was last asked for anything but background work. None if it never was."""
    try:
        metrics = httpx.get(f"{service_url}/metrics", timeout=3, trust_env=False, verify=_tls()).text
    except httpx.HTTPError as error:
        raise NoReply(f"no connection ({error})") from error
    found = re.search(r"^paddock_last_chat_timestamp_seconds (\S+)$", metrics, re.MULTILINE)
    if found is None and "paddock_last_chat_timestamp_seconds" not in metrics:
        raise NoReply("an answer that is not a Paddock service's")
    return datetime.fromtimestamp(float(found[1]), UTC) if found and float(found[1]) else None


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates costs more than all the rest of passing a chat on."""
    return httpx.create_ssl_context(trust_env=False)
