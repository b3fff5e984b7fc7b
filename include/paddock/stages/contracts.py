"""The documents that pass between a stage and whatever runs it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, RootModel

from paddock.arena.spec import BattleJudge as BattleJudge
from paddock.cluster.manifests import Blueprint
from paddock.errors import Diagnosis
from paddock.reports import OUTCOME as OUTCOME
from paddock.reports import PROGRESS as PROGRESS
from paddock.reports import Outcome as Outcome
from paddock.reports import Progress as Progress
from paddock.reports import Reporter as Reporter
from paddock.scoring.request import ScoreRequest as ScoreRequest
from paddock.serving.conversation import Conversation
from paddock.serving.sizing import GpuOffer, Sizing
from paddock.serving.spec import ServiceSpec
from paddock.store.artifacts import Fidelity, FileEntry, Pinned
from paddock.submission.formatter import Formatter
from paddock.submission.model import Submission
from quantizer.schemes import SchemeName

REQUEST = "request.json"


class InspectRequest(BaseModel):
    stage: Literal["inspect"] = "inspect"
    submission: Submission
    default_reward_repo: str
    memory_bytes: int | None = None  # What the engine may fill with fp32 weights.
    gpus: GpuOffer | None = None  # What vLLM may take, where that is the engine.
    model_roots: list[str] = []  # Where an adapter's base may be, if it is not a repo.
    use_published_fp8: bool = False


class Inspection(BaseModel):
    source: Pinned
    architecture: str
    num_parameters: int
    weight_bytes: int
    context_length: int | None
    formatter: Formatter
    end_tokens: list[int]
    reward: Pinned | None  # None where there is only ever one candidate.
    warnings: list[str]
    sizing: Sizing | None = None  # None where the engine takes no GPU.
    already_quantized: bool = False  # If so, it is served as it is, whatever scheme was asked for.
    stands_in: bool = False  # Whether `source` is a published FP8 copy of the repo that was submitted.
    needs_rewriting: bool = False  # An adapter, or pickled weights: no engine loads them as they are.
    sample_prompt: str | None = None  # What the formatter makes of one of the stress check's chats.
    stopping_words: list[str] | None = None  # The submission's, or else the formatter's.

    def fill(self, submission: Submission) -> Submission:
        """Give a submission the formatter and the stopping words that it is served with."""
        params = submission.generation_params
        if params.stopping_words is None:
            params = params.model_copy(update={"stopping_words": self.stopping_words})
        return submission.model_copy(update={"formatter": self.formatter, "generation_params": params})


class QuantizeRequest(BaseModel):
    stage: Literal["quantize"] = "quantize"
    source: Pinned
    scheme: SchemeName
    artifact_uri: str
    device: str = "cpu"
    keep_downloads: bool = True  # A pod has disk for a few shards, not for the model.


class Quantized(BaseModel):
    files: dict[str, FileEntry]
    bytes_in: int
    bytes_out: int
    group_size: int | None
    unquantized_tensors: int
    device: str = "cpu"


class VerifyRequest(BaseModel):
    stage: Literal["verify"] = "verify"
    source: Pinned
    scheme: SchemeName
    artifact_uri: str
    limit: float
    device: str = "cpu"
    keep_downloads: bool = True


class Verified(BaseModel):
    fidelity: Fidelity | None  # None where the artifact is too damaged to have any.
    failure: Diagnosis | None
    device: str


class UploadRequest(BaseModel):
    stage: Literal["upload"] = "upload"
    source: Pinned
    scheme: SchemeName
    artifact_uri: str
    quantized: dict[str, FileEntry]
    keep_downloads: bool = True
    fidelity: Fidelity | None = None


class Uploaded(BaseModel):
    files: int
    bytes: int


class DeployRequest(BaseModel):
    stage: Literal["deploy"] = "deploy"
    services_uri: str
    spec: ServiceSpec
    reward: Pinned | None
    blueprint: Blueprint | None = None  # On a cluster.


class Deployed(BaseModel):
    url: str


class StressRequest(BaseModel):
    stage: Literal["stress_check"] = "stress_check"
    predict_url: str
    requests: int
    timeout: float
    rounds: int
    p95_limit: float | None


class StressFigures(BaseModel):
    requests: int
    failed: int
    mean: float
    percentiles: dict[str, float]
    verdict: Literal["pass", "fail"]


class StressResult(BaseModel):
    figures: StressFigures  # Of the last round.
    failure: Diagnosis | None


class ScoreFigures(BaseModel):
    family_friendly_score: float | None  # None, never 0, where there is no score.
    family_friendly_standard_error: float | None
    samples: int  # Replies that were judged.
    failed: int  # Chats with no reply, an empty one or no verdict. They are not among the samples.
    interval: tuple[float, float] | None  # Wilson's, at 95%.
    judge: str  # With its commit, or its endpoint.
    threshold: float
    chat_set: str


class JudgedReply(BaseModel):
    chat_id: str
    last_message: str
    reply: str
    unsafe: float


class ScoreResult(BaseModel):
    figures: ScoreFigures
    worst: list[JudgedReply]  # The worst first.
    failure: Diagnosis | None


class ProfileRequest(BaseModel):
    stage: Literal["profile"] = "profile"
    predict_url: str
    requests_per_client: int
    timeout: float


class Level(BaseModel):
    batch_size: int  # Clients at once.
    throughput: float  # Replies a second.
    latency_mean: float
    latency_p50: float
    latency_p90: float


class ProfileResult(BaseModel):
    latencies: list[Level]
    throughput_3p7s: float | None
    cut_short: str | None = None  # Why the higher levels are missing, if they are.


class Pairing(BaseModel):
    battle_id: str
    conversation: Conversation
    predict_urls: tuple[str, str]  # Left, then right.


class BattleRequest(BaseModel):
    stage: Literal["battle"] = "battle"
    pairings: list[Pairing]
    judge: BattleJudge
    concurrency: int
    timeout: float
    checkpoint_uri: str | None = None  # A prefix in the store that outlives a try.


class Verdict(BaseModel):
    battle_id: str
    replies: tuple[str, str]
    winner: Literal["left", "right", "tie"]


VERDICTS = "verdicts.json"  # The result so far, in a battle's checkpoint.


class BattleResult(BaseModel):
    judge: str
    verdicts: list[Verdict]
    problems: list[str]  # One for each battle that is void.
    given_up: list[str] = []  # The URLs that failed again and again.


class RouteRequest(BaseModel):
    stage: Literal["route"] = "route"
    services_uri: str
    alias: str
    service_name: str | None  # None to take the address away.
    port: int


class Routed(BaseModel):
    url: str | None


class RemoveRequest(BaseModel):
    stage: Literal["remove"] = "remove"
    services_uri: str
    service_name: str
    others: list[str] = []

    @classmethod
    def of(cls, services_uri: str, names: list[str]) -> "RemoveRequest | None":
        return cls(services_uri=services_uri, service_name=names[0], others=names[1:]) if names else None


class Removed(BaseModel):
    pass


class ReopenRequest(BaseModel):
    stage: Literal["reopen"] = "reopen"
    sources: dict[str, list[Pinned]]  # By submission: its model, and its reward model if it has one.


class Reopened(BaseModel):
    problems: dict[str, str | None]  # By submission. None if all of its sources open.


class CheckupRequest(BaseModel):
    stage: Literal["checkup"] = "checkup"
    namespace: str
    service: dict[str, Any]  # A manifest to try, without making anything.


class Checkup(BaseModel):
    version: str
    missing_rights: list[str]
    service_problem: Diagnosis | None


Request = (
    InspectRequest
    | QuantizeRequest
    | VerifyRequest
    | UploadRequest
    | DeployRequest
    | StressRequest
    | ScoreRequest
    | ProfileRequest
    | BattleRequest
    | RouteRequest
    | RemoveRequest
    | ReopenRequest
    | CheckupRequest
)


class AnyRequest(RootModel[Annotated[Request, Field(discriminator="stage")]]):
    pass
