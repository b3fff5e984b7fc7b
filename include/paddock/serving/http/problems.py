"""Turn an error into an HTTP answer, in KServe's shape or OpenAI's."""

from dataclasses import dataclass, field
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from paddock.contracts.conversation import TooLong
from paddock.contracts.service import STATUS_UNUSABLE_MODEL
from paddock.errors import Refusal
from paddock.serving.engines.call import HungUp
from paddock.serving.http.admission import QueueFull
from quantizer.errors import UnusableModel

EXPECTED = (HTTPException, Refusal, QueueFull, HungUp, ClientDisconnect, UnusableModel)
RETRY_SECONDS = 2

_CODES = {
    403: "cross_site_request",
    413: "request_too_large",
    429: "queue_full",
    STATUS_UNUSABLE_MODEL: "unusable_model",
    503: "not_ready",
}


@dataclass(frozen=True)
class Problem:
    status: int
    message: str
    headers: dict[str, str] = field(default_factory=dict)
    code: str | None = None  # OpenAI's, where the status does not decide it.

    @classmethod
    def of(cls, error: BaseException) -> "Problem":
        match error:
            case HTTPException():
                return cls(error.status_code, error.detail)
            case TooLong():
                return cls(400, str(error), code="context_length_exceeded")
            case Refusal():
                return cls(400, str(error))
            case QueueFull():
                return cls(429, str(error), {"Retry-After": str(RETRY_SECONDS)})
            case HungUp() | ClientDisconnect():
                return cls(499, "The caller hung up.")  # Only the metrics see this.
            case UnusableModel():
                return cls(STATUS_UNUSABLE_MODEL, error.cause)
        return cls(500, f"{type(error).__name__}: {error}", {"Connection": "close"})

    def for_kserve(self) -> dict[str, Any]:
        return {"error": self.message}

    def for_openai(self) -> dict[str, Any]:
        ours = self.status >= 500 or self.status == STATUS_UNUSABLE_MODEL
        kind = (
            "server_error" if ours else "rate_limit_error" if self.status == 429 else "invalid_request_error"
        )
        subject, colon, _ = self.message.partition(": ")  # A refusal starts with its field.
        param = subject if self.status == 400 and colon and " " not in subject else None
        code = self.code or _CODES.get(self.status)
        return {"error": {"message": self.message, "type": kind, "param": param, "code": code}}
