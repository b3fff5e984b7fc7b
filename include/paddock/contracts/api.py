"""The models that actions and the API return, other than records and replies."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from paddock.contracts.build import Inspection
from paddock.contracts.record import Record
from paddock.contracts.status import Pool, Winner
from paddock.submission.model import Submission

PREFIX = "/paddock"  # The path of the pages and the API on Airflow's server.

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


class RunReport(BaseModel):
    dag: str = Field(description="Without PADDOCK_DAG_PREFIX.")
    run_id: str
    state: str = Field("queued", description="queued, running, success or failed.")
    results: dict[str, Any] = Field(
        {}, description="What `retire` or `reconcile` found, by task, once it has succeeded."
    )


class Started(Record):
    """A submission's record just after an action began, with the run that finishes the action."""

    run: RunReport | None = Field(exclude=True)  # None if the action is done already.


class Checked(BaseModel):
    submission: Submission
    warnings: list[str]
    model: Inspection | None = Field(description="Null on a cluster, where only a run's pod can inspect.")


class Thumb(BaseModel):
    """A person's verdict, as one of the battle's two models saw it.

    The conversation and the replies are null once their retention period has passed.
    """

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
    feedback: dict[str, Thumb] = Field(description="One page of them by battle id, newest first.")


class AppKey(_OfRow):
    name: str
    hint: str = Field(description="The key's last characters.")
    created_by: str
    created_at: datetime
    revoked_at: datetime | None


class NewAppKey(AppKey):
    key: str = Field(description="It is shown this once.")


class Ballot(BaseModel):
    battle_id: str
    left_reply: str
    right_reply: str


class Vote(BaseModel):
    battle_id: str
    ranking_group: str
    left: str
    right: str
    winner: Winner


class Imported(BaseModel):
    added: int
    known: int  # They were in the registry already.
    foreign_models: list[str]  # Rated, but no submissions here.
