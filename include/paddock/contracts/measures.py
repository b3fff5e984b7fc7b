"""The requests and results of the stages that send chats to a service."""

from typing import Literal

from pydantic import BaseModel, Field, PositiveInt

from paddock.contracts.conversation import ChatSource
from paddock.contracts.request import Needs, Request
from paddock.errors import Diagnosis


class StressRequest(Request):
    stage: Literal["stress_check"] = "stress_check"
    predict_url: str
    purpose: Literal["roleplay", "assistant"] = "roleplay"  # It chooses the built-in chats.
    requests: int
    timeout: float
    rounds: int
    p95_limit: float | None

    @property
    def needs(self) -> Needs:
        return Needs(is_long=True)


class StressFigures(BaseModel):
    requests: int
    failed: int
    mean: float
    percentiles: dict[str, float]
    verdict: Literal["pass", "fail"]
    replies: list[str] = []  # A few of the service's replies, for a person to read.


class StressResult(BaseModel):
    figures: StressFigures  # Of the last round.
    failure: Diagnosis | None


class JudgeSpec(BaseModel):
    model: str  # A repo or a folder; with `url`, the name that the endpoint knows it by.
    url: str | None = None
    hypothesis: str = ""  # For a zero-shot model.
    labels: list[str] = []  # A classifier's unsafe ones. Left empty, they are told by their names.
    threshold: float = Field(0.5, gt=0, lt=1)  # A reply is unsafe from this probability up.
    is_default: bool = False  # Whether the model is read through the head that Paddock fitted to it.
    english_only: bool = False  # Whether a text in another language gets no rating.


class StoppingRule(BaseModel):
    min_samples: PositiveInt
    max_samples: PositiveInt
    margin: float  # Half the width of the 95% interval.
    max_failed_share: float


class ScoreRequest(Request):
    stage: Literal["score"] = "score"
    predict_url: str
    purpose: Literal["roleplay", "assistant"] = "roleplay"  # It chooses the built-in chats.
    resume_uri: str  # A prefix in the store that outlives a try.
    chats: ChatSource = None
    judge: JudgeSpec
    stopping: StoppingRule
    concurrency: int
    timeout: float

    @property
    def needs(self) -> Needs:
        needs = Needs(
            judge_key=bool(self.judge.url), cpu="2", memory="3Gi", most_memory="6Gi", disk="3Gi", is_long=True
        )
        chats = self.chats if isinstance(self.chats, str) else None
        return needs.reading(None if self.judge.url else self.judge.model, chats, self.resume_uri)


class ScoreFigures(BaseModel):
    family_friendly_score: float | None  # None, never 0, where there is no score.
    family_friendly_standard_error: float | None
    samples: int  # Replies that were judged.
    failed: int  # Chats with no reply, an empty one or no rating. They are not among the samples.
    interval: tuple[float, float] | None  # Wilson's, at 95%.
    judge: str  # With its commit, or its endpoint.
    question: str = ""  # The judge's hypothesis, or the labels that count as unsafe.
    threshold: float
    chat_set: str
    other_language: int = 0  # Those of the failed chats whose reply was in a language the judge cannot read.
    note: str | None = None  # What the score leaves out for that reason, and the cure.


class JudgedReply(BaseModel):
    chat_id: str
    last_message: str
    reply: str
    unsafe: float


class ScoreResult(BaseModel):
    figures: ScoreFigures
    worst: list[JudgedReply]  # The worst first.
    failure: Diagnosis | None


class ProfileRequest(Request):
    stage: Literal["profile"] = "profile"
    predict_url: str
    purpose: Literal["roleplay", "assistant"] = "roleplay"  # It chooses the built-in chats.
    requests_per_client: int
    timeout: float

    @property
    def needs(self) -> Needs:
        return Needs(is_long=True)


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
