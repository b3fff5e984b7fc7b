"""What the API answers with, beside records and replies. The client reads these, so they import little."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from paddock.pipeline.ballots import Ballot as Ballot
from paddock.pipeline.ballots import Vote as Vote
from paddock.registry.status import Pool
from paddock.registry.status import Winner as Winner

Item = TypeVar("Item")


class _OfRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int


class Problem(BaseModel):
    error: Literal["refused", "failed"]
    causes: list[str]


class Identity(BaseModel):
    name: str
    role: Literal["app", "viewer", "submitter", "admin"]


class LogLine(_OfRow):
    time: datetime
    stage: str
    text: str


class RatingPoint(_OfRow):
    pool: Pool
    time: datetime
    battles: int
    rating: float
    low: float
    high: float


class Run(BaseModel):
    dag: str = Field(description="Without PADDOCK_DAG_PREFIX.")
    run_id: str
    state: str = Field("queued", description="queued, running, success or failed.")


class Verdict(BaseModel):
    """A person's vote, as one of its two models saw it. What was said is null once it is past retention."""

    time: datetime
    thumbs_up: bool | None = Field(description="Whether its reply won. Null for a tie.")
    opponent: str
    user_id: str | None
    conversation: dict[str, Any] | None
    reply: str | None
    opponent_reply: str | None


class Feedback(BaseModel):
    thumbs_up: int = Field(description="The people's battles that it won.")
    thumbs_down: int
    ties: int
    feedback: dict[str, Verdict] = Field(description="One page of them by battle id, newest first.")


class AppKey(_OfRow):
    name: str
    hint: str = Field(description="The key's last characters.")
    created_by: str
    created_at: datetime
    revoked_at: datetime | None


class NewAppKey(AppKey):
    key: str = Field(description="It is shown this once.")
