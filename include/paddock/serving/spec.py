"""What a service is made from, and what can be known of it from outside."""

from typing import Literal, Protocol

from pydantic import BaseModel

from paddock.submission.formatter import Formatter
from paddock.submission.model import GenerationParams

EXIT_UNUSABLE_MODEL = 65  # A service's exit code when its model, and not the platform, is at fault.


class ServiceSpec(BaseModel):
    name: str
    model_uri: str
    end_tokens: list[int]
    formatter: Formatter
    generation_params: GenerationParams
    reward_uri: str | None = None
    reward_formatter: Formatter | None = None


class ServiceState(BaseModel):
    phase: Literal["absent", "starting", "ready", "died"]
    exit_code: int | None = None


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
