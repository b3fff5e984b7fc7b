"""What a service is made from, and what can be known of it from outside."""

from datetime import datetime
from typing import Literal, Protocol

from pydantic import BaseModel

from paddock.submission.formatter import Formatter
from paddock.submission.model import GenerationParams

# A service's exit code, and its HTTP status, when its model and not the platform is at fault.
EXIT_UNUSABLE_MODEL = 65
STATUS_UNUSABLE_MODEL = 424


class ServiceSpec(BaseModel):
    name: str
    model_uri: str
    end_tokens: list[int]
    formatter: Formatter
    generation_params: GenerationParams
    reward_uri: str | None = None
    reward_formatter: Formatter | None = None


class ServiceState(BaseModel):
    phase: Literal["absent", "starting", "ready", "restarting", "died"]
    started_at: datetime | None = None  # Of its latest process.
    exit_code: int | None = None  # Of its last process, unless one has been ready since.


class Services(Protocol):
    """Where services run. Every method may be called twice to the same effect."""

    def deploy(self, spec: ServiceSpec) -> str:
        """Start the service without waiting for it, and return its URL."""

    def state(self, name: str) -> ServiceState: ...

    def log(self, name: str, lines: int) -> list[str]: ...

    def remove(self, name: str) -> None:
        """Return once the service is gone."""


def predict_url(url: str, name: str) -> str:
    return f"{url}/v1/models/{name}:predict"
