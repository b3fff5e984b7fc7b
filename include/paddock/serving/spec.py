"""What a service is made from, and what can be known of it from outside."""

import base64
import zlib
from datetime import datetime
from typing import Literal, Protocol

from pydantic import BaseModel, Field

from paddock.errors import Diagnosis
from paddock.submission.formatter import Formatter
from paddock.submission.model import GenerationParams

# A service's exit code, and its HTTP status, when its model and not the platform is at fault.
EXIT_UNUSABLE_MODEL = 65
STATUS_UNUSABLE_MODEL = 424

ANY_NAME = "current"  # Every service answers to it, for callers who come by a stable address.
SPEC_VARIABLE = "PADDOCK_SERVICE_SPEC"  # Holds the packed spec, in a pod.
PRIORITY_HEADER = "X-Paddock-Priority"  # With the value "background", a request waits behind people's.

Precision = Literal["fp32", "fp16", "int8"]


class ServiceSpec(BaseModel):
    name: str
    model_uri: str
    end_tokens: list[int]
    formatter: Formatter
    generation_params: GenerationParams
    reward_uri: str | None = None
    reward_formatter: Formatter | None = None
    precision: Precision = "fp16"  # Of the local engine's linear layers.
    max_waiting: int = Field(64, ge=0)  # People's requests, beyond those being answered.

    def pack(self) -> str:
        """As text in which neither Kubernetes nor KServe can find anything to expand."""
        return base64.b64encode(zlib.compress(self.model_dump_json().encode())).decode()

    @classmethod
    def unpack(cls, text: str) -> "ServiceSpec":
        return cls.model_validate_json(zlib.decompress(base64.b64decode(text)))


class ServiceState(BaseModel):
    phase: Literal["absent", "starting", "ready", "restarting", "died"]
    started_at: datetime | None = None  # Of its latest process.
    exit_code: int | None = None  # Of its last process, unless one has been ready since.
    url: str | None = None  # Where it answers, once it is ready.
    awaited: str | None = None  # What it is waiting for, if not to load its model.
    trouble: Diagnosis | None = None  # Why it died, or why it cannot even begin to load.


class Services(Protocol):
    """Where services run. Every method may be called twice to the same effect."""

    def deploy(self, spec: ServiceSpec) -> str:
        """Start the service without waiting for it, and return its URL."""

    def state(self, name: str) -> ServiceState: ...

    def log(self, name: str, lines: int) -> list[str]: ...

    def describe(self, name: str) -> list[str]:
        """What else is worth keeping of it, as lines of a log."""

    def created(self) -> dict[str, datetime]:
        """Every service of this installation, with when it was made."""

    def route(self, alias: str, name: str | None, port: int) -> str | None:
        """Give a service a stable address, where there are such, or take that address away."""

    def remove(self, name: str) -> None:
        """Return once the service is gone."""


def predict_url(url: str, name: str) -> str:
    return f"{url}/v1/models/{name}:predict"
