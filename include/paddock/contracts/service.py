"""A service's spec, and its state as seen from outside."""

import base64
import zlib
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from paddock.errors import Diagnosis
from paddock.submission.formatter import Formatter
from paddock.submission.model import ChatPurpose, GenerationParams

# A service's exit code, and its HTTP status, when its model and not the platform is at fault.
EXIT_UNUSABLE_MODEL = 65
STATUS_UNUSABLE_MODEL = 424

VLLM_VERSION = "0.35.0"  # Before raising it, read the top of serving/engines/vllm.py.

ANY_NAME = "current"  # Every service answers to it, for callers who come by a stable address.
SPEC_VARIABLE = "PADDOCK_SERVICE_SPEC"  # Holds the packed spec, in a pod.
PRIORITY_HEADER = "X-Paddock-Priority"  # With the value "background", a request waits behind people's.

Precision = Literal["fp32", "fp16", "int8"]
# How a service picks among its candidates. A classifier with a chat template is shown the whole chat, or
# only the last message if its submission was inspected by release 0.1.
RewardKind = Literal["built_in", "fitted", "classifier", "last_message_classifier"]


class ServiceSpec(BaseModel):
    name: str
    model_uri: str
    end_tokens: list[int]
    formatter: Formatter
    generation_params: GenerationParams
    purpose: ChatPurpose = "roleplay"
    system_prompt: str | None = None
    chat_template_kwargs: dict[str, Any] = {}
    # A model of the first edition is served as it was rated: any reasoning stays in its reply, and no chat is
    # refused for what its template loses.
    edition: Literal[1, 2] = 1
    reward_uri: str | None = None
    reward_formatter: Formatter | None = None
    reward_kind: RewardKind = "last_message_classifier"
    reward_device: Literal["cpu", "cuda"] = "cpu"
    precision: Precision = "fp16"  # Of the local engine's linear layers.
    max_waiting: int = Field(64, ge=0)  # People's requests, beyond those being answered.

    def pack(self) -> str:
        """Encode the spec as base64 text, so that neither Kubernetes nor KServe expands anything in it."""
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


class Blueprint(BaseModel):
    """A blueprint holds all that `deploy` needs to render an InferenceService.

    It travels in the request, because the stage's pod has no settings or templates.
    """

    templates: dict[str, str]
    values: dict[str, Any]
    labels: dict[str, str]


def predict_url(url: str, name: str) -> str:
    return f"{url}/v1/models/{name}:predict"
