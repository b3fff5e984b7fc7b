"""The registry's tables. Each change here needs a migration; a test compares the two."""

import re
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    Enum,
    ForeignKey,
    Index,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    event,
    text,
    true,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship, validates

from paddock.contracts.build import Inspection
from paddock.contracts.service import predict_url
from paddock.contracts.status import ArtifactState, Job, Pool, Purpose, StageState, Status
from paddock.registry.searching import searchable
from paddock.system.clock import now

Json = dict[str, Any]

_SLOWEST_LOAD = 50 * 2**20  # Bytes a second, for a download and a load together.
_UNSTORABLE = re.compile("[\0\\ud800-\\udfff]")
HAS_CHAT = text("(conversation IS NOT NULL OR left_reply IS NOT NULL OR right_reply IS NOT NULL)")


class _Utc(TypeDecorator[datetime]):
    """This column type returns times in UTC, since SQLite does not store the time zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class _Text(TypeDecorator[str]):
    """This column type replaces the characters that cannot be stored.

    PostgreSQL refuses NUL, and both databases refuse a lone surrogate. A log line or an argument can hold
    either.
    """

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _UNSTORABLE.sub("\ufffd", value)


class Base(DeclarativeBase):
    # SQLite can only alter a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: _Text,
        datetime: _Utc,
        Json: JSON(none_as_null=True),
        list[str]: JSON,
        StrEnum: Enum(StrEnum, native_enum=False, length=16, values_callable=lambda kind: [*map(str, kind)]),
    }


class ArtifactRow(Base):
    __tablename__ = "artifacts"

    prefix: Mapped[str] = mapped_column(primary_key=True)  # Each build has its own.
    address: Mapped[str | None] = mapped_column(unique=True)  # Given up when it is marked `deleting`.
    state: Mapped[ArtifactState]
    owner: Mapped[str]  # The submission that builds it, or built it.
    quantized: Mapped[Json | None]  # The files that `quantize` made, once it has finished.
    created_at: Mapped[datetime] = mapped_column(default=now)


class SubmissionRow(Base):
    __tablename__ = "submissions"
    __table_args__ = (
        UniqueConstraint("family", "version"),
        Index(None, "developer_uid", "idempotency_key", unique=True),
        # All that a list is filtered and sorted by, so that no wide row is read but those of its page.
        Index(
            "ix_submissions_listing",
            *("ranking_group", "status", "id", "developer_uid", "created_at", "model_name", "pinned"),
            *("ineligible_reason", "family_friendly_score", "latency", "gpus", "model_repo"),
        ),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    family: Mapped[str]
    version: Mapped[int]
    service_name: Mapped[str]
    run_id: Mapped[str] = mapped_column(unique=True)
    developer_uid: Mapped[str]
    status: Mapped[Status] = mapped_column(index=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    submission: Mapped[Json | None]  # None if it was triggered directly in Airflow, and refused.
    refused: Mapped[Json | None]  # What was sent then, less anything that may be a secret.
    warnings: Mapped[list[str]]
    inspection: Mapped[Json | None]
    artifact_prefix: Mapped[str | None] = mapped_column(
        ForeignKey("artifacts.prefix", ondelete="SET NULL"), index=True
    )
    service_url: Mapped[str | None]
    failure: Mapped[Json | None]
    gpu_seconds: Mapped[float | None]  # Of the slots that it has given back. None if none had a GPU.
    score: Mapped[Json | None]  # This and `profile` hold the latest measurement.
    profile: Mapped[Json | None]
    ineligible_reason: Mapped[str | None]
    pinned: Mapped[bool] = mapped_column(default=False)
    used_at: Mapped[datetime | None]  # When it last battled or was chatted with.
    resting_until: Mapped[datetime | None]  # Not paired until then, since its service gave errors.
    retirement: Mapped[Json | None]  # Why it was retired or, in a dry run, would be.
    idempotency_key: Mapped[str | None]
    precision: Mapped[str | None]  # Of its first deployment. A later one keeps it.
    # Each of these has a `reason` and a `time`, and is forgotten when the status changes.
    down: Mapped[Json | None]  # It is deployed, but its service does not answer.
    kept: Mapped[Json | None]  # It is due to be torn down, but its files could not be made again.
    # These two start as the submission's, and may be edited later.
    tags: Mapped[Json | None]
    notes: Mapped[str | None]
    searchable: Mapped[str] = mapped_column(default="", server_default="")  # See `searching`.

    # Copied out of the documents above whenever one is assigned, for lists.
    ranking_group: Mapped[str] = mapped_column(default="single", server_default="single")
    model_name: Mapped[str | None]
    model_repo: Mapped[str | None]
    family_friendly_score: Mapped[float | None]
    latency: Mapped[float | None]  # The mean, at one client.
    gpus: Mapped[int | None]

    ratings: Mapped[list["RatingRow"]] = relationship(
        primaryjoin="foreign(RatingRow.name) == SubmissionRow.id", viewonly=True
    )
    aliases: Mapped[list["AliasRow"]] = relationship(viewonly=True)
    jobs: Mapped[list["JobRow"]] = relationship(cascade="all, delete-orphan")
    slots: Mapped[list["SlotRow"]] = relationship(cascade="all, delete-orphan")
    artifact: Mapped[ArtifactRow | None] = relationship()
    events: Mapped[list["EventRow"]] = relationship(order_by="EventRow.id")
    stages: Mapped[list["StageRow"]] = relationship(
        order_by="StageRow.started_at", cascade="all, delete-orphan"
    )

    @validates("submission", "refused", "inspection", "score", "profile")
    def _copy_out(self, name: str, document: Json | None) -> Json | None:
        found = document or {}
        if name == "submission":
            self.ranking_group = found.get("ranking_group", "single")
            self.model_name = found.get("model_name")
            self.model_repo = found.get("model_repo")
            self.tags, self.notes = found.get("tags"), found.get("notes")
        elif name == "refused":
            self.model_repo = str(found.get("model_repo", ""))[:256] or self.model_repo
        elif name == "inspection":
            self.gpus = (found.get("sizing") or {}).get("gpus")
        elif name == "score":
            self.family_friendly_score = found.get("family_friendly_score")
        else:
            self.latency = (found.get("latencies") or [{}])[0].get("latency_mean")
            self.gpus = sum((found.get("gpu_counts") or {}).values()) or self.gpus
        return document

    @property
    def predict_url(self) -> str:
        """Return the URL that chats are posted to. It is valid only while the submission has a service."""
        return predict_url(str(self.service_url), self.service_name)

    def reply_timeout(self, seconds: float) -> float:
        """Stretch a setting's timeout for one reply, if this model's replies may be long."""
        return (
            Inspection.model_validate(self.inspection).reply_timeout(seconds) if self.inspection else seconds
        )

    def ready_timeout(self, seconds: float) -> float:
        """Stretch a setting's timeout for loading by the time that this model's weights may take."""
        return seconds + int((self.inspection or {}).get("weight_bytes", 0)) // _SLOWEST_LOAD

    @property
    def changes(self) -> list["EventRow"]:
        """Return the events in which the submission's status changed."""
        return [event for event in self.events if event.is_change]

    @property
    def status_since(self) -> datetime:
        return changes[-1].time if (changes := self.changes) else self.created_at


@event.listens_for(SubmissionRow, "before_insert")
@event.listens_for(SubmissionRow, "before_update")
def _keep_searchable(mapper: object, connection: object, row: SubmissionRow) -> None:
    texts = (row.id, row.model_name, row.model_repo, row.developer_uid, row.notes)
    row.searchable = searchable(texts, row.tags or {})


class EventRow(Base):
    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True)
    submission_id: Mapped[str] = mapped_column(ForeignKey("submissions.id"), index=True)
    time: Mapped[datetime] = mapped_column(default=now)
    status: Mapped[Status]
    actor: Mapped[str]
    reason: Mapped[str]
    is_change: Mapped[bool] = mapped_column(default=True, server_default=true())  # False: same status.


class StageRow(Base):
    """A row records the latest try of one of a submission's steps."""

    __tablename__ = "stages"

    submission_id: Mapped[str] = mapped_column(ForeignKey("submissions.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    state: Mapped[StageState]
    started_at: Mapped[datetime]
    seconds: Mapped[float | None]
    work_seconds: Mapped[float | None]
    progress: Mapped[Json | None]
    metrics: Mapped[Json | None]
    failure: Mapped[Json | None]


class SlotRow(Base):
    """A row of the capacity ledger says that a submission holds a slot, or waits for one."""

    __tablename__ = "slots"

    submission_id: Mapped[str] = mapped_column(ForeignKey("submissions.id"), primary_key=True)
    purpose: Mapped[Purpose] = mapped_column(primary_key=True, default=Purpose.SERVICE)
    gpus: Mapped[int] = mapped_column(default=0)
    granted_at: Mapped[datetime | None]

    @property
    def size(self) -> int:
        """Return the slot's size in the ledger: its GPUs, or 1 if it takes no GPU."""
        return self.gpus or 1

    @property
    def gpu_seconds(self) -> float | None:
        return (
            self.gpus * (now() - self.granted_at).total_seconds() if self.gpus and self.granted_at else None
        )


class JobRow(Base):
    """A row says which run holds one of a submission's jobs, from the run's first task to its last."""

    __tablename__ = "jobs"

    submission_id: Mapped[str] = mapped_column(ForeignKey("submissions.id"), primary_key=True)
    kind: Mapped[Job] = mapped_column(primary_key=True)
    run_id: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    wants_turn: Mapped[bool] = mapped_column(default=False)  # A turn to put a service under load.
    has_turn: Mapped[bool] = mapped_column(default=False)


class ChatRow(Base):
    """A row holds one chat of a chat set, once however many models have answered it."""

    __tablename__ = "chats"

    key: Mapped[str] = mapped_column(primary_key=True)
    conversation: Mapped[Json]


class ReplyRow(Base):
    """A row holds one reply of a model to a chat. It outlasts the model's service, for any judge to read."""

    __tablename__ = "replies"
    __table_args__ = (UniqueConstraint("model", "chat", "sample"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    model: Mapped[str]
    chat: Mapped[str] = mapped_column(ForeignKey("chats.key"))
    sample: Mapped[int]  # It counts the model's different replies to the chat, from 0.
    text: Mapped[str]


class BattleRow(Base):
    """A battle is one verdict on two replies to one chat.

    A judged battle refers to stored replies. A person's battle, or an imported one, holds its own chat and
    replies, which are private. Its models are plain names, since an import may bring models from elsewhere.
    """

    __tablename__ = "battles"
    __table_args__ = (
        Index(None, "ranking_group", "pool", "winner", "voter"),
        Index(None, "left", "pool", "winner", "right"),
        Index(None, "right", "pool", "winner"),
        Index(None, "pool", "created_at", sqlite_where=HAS_CHAT, postgresql_where=HAS_CHAT),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    ranking_group: Mapped[str]
    pool: Mapped[Pool]
    created_at: Mapped[datetime] = mapped_column(default=now)
    left: Mapped[str]
    right: Mapped[str]
    chat: Mapped[str | None]  # The chat's key. Battles on one chat are not independent.
    left_reply_id: Mapped[int | None]
    right_reply_id: Mapped[int | None]
    conversation: Mapped[Json | None]
    left_reply: Mapped[str | None]
    right_reply: Mapped[str | None]
    left_length: Mapped[float | None]
    right_length: Mapped[float | None]
    winner: Mapped[str | None]  # left, right or tie. None until there is a verdict.
    voter: Mapped[str | None]  # A person's id, or the judge.
    left_score: Mapped[float | None]
    right_score: Mapped[float | None]
    reason: Mapped[str | None]
    decided_at: Mapped[datetime | None]
    opened_by: Mapped[str | None]  # The user or the app that asked for it through the API or the pages.


class RatingRow(Base):
    """A row holds a model's rating from the latest fit of its group and pool."""

    __tablename__ = "ratings"

    ranking_group: Mapped[str] = mapped_column(primary_key=True)
    pool: Mapped[Pool] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True, index=True)
    judge: Mapped[str] = mapped_column(default="", server_default="")  # Whose verdicts were rated.
    decides: Mapped[bool]  # Whether its pool was the deciding one.
    rating: Mapped[float]
    low: Mapped[float]
    high: Mapped[float]
    battles: Mapped[int]
    wins: Mapped[int]
    ties: Mapped[int]
    chats: Mapped[int | None]  # None in a rating that an earlier release fitted, on another scale.
    flags: Mapped[list[str]]
    time: Mapped[datetime] = mapped_column(default=now)


class RatingPointRow(Base):
    """A row holds one past rating of a model."""

    __tablename__ = "rating_points"

    name: Mapped[str] = mapped_column(primary_key=True)
    ranking_group: Mapped[str] = mapped_column(primary_key=True)
    pool: Mapped[Pool] = mapped_column(primary_key=True)
    judge: Mapped[str] = mapped_column(primary_key=True, default="", server_default="")
    battles: Mapped[int] = mapped_column(primary_key=True)
    time: Mapped[datetime]
    rating: Mapped[float]
    low: Mapped[float]
    high: Mapped[float]


class JudgeRow(Base):
    """A row says which judge a description of one turned out to be, and holds that judge's record."""

    __tablename__ = "judges"

    spec: Mapped[str] = mapped_column(primary_key=True)  # Empty for the judges of an earlier release.
    name: Mapped[str] = mapped_column(primary_key=True)
    record: Mapped[Json | None]
    seen_at: Mapped[datetime] = mapped_column(default=now)


class GroupRow(Base):
    """A row holds what an admin has set for one ranking group."""

    __tablename__ = "ranking_groups"

    name: Mapped[str] = mapped_column(primary_key=True)
    own: Mapped[Json]


class RoundRow(Base):
    """This row holds the progress of the latest round of judged battles."""

    __tablename__ = "round"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, default=1)
    run_id: Mapped[str]
    progress: Mapped[Json]


class AliasRow(Base):
    """An alias is a stable name for a deployed model."""

    __tablename__ = "aliases"

    name: Mapped[str] = mapped_column(primary_key=True)
    submission_id: Mapped[str] = mapped_column(ForeignKey("submissions.id"), index=True)
    earlier: Mapped[list[str]]  # What it named before, the latest last.
    url: Mapped[str | None]  # Its own address, on a cluster.


class LogRow(Base):
    __tablename__ = "log_lines"

    id: Mapped[int] = mapped_column(primary_key=True)
    submission_id: Mapped[str] = mapped_column(ForeignKey("submissions.id"), index=True)
    time: Mapped[datetime] = mapped_column(default=now)
    stage: Mapped[str]
    text: Mapped[str]
    routine: Mapped[bool] = mapped_column(default=False)  # True for evidence of work that went well.


class AppKeyRow(Base):
    """An app key lets an app chat and vote. Only the key's digest is stored."""

    __tablename__ = "app_keys"

    digest: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(index=True)
    hint: Mapped[str]  # Its last characters, by which to tell it from another.
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]


class AnnouncerRow(Base):
    """This row records the last event that the webhook has handled. It exists only while a webhook is set."""

    __tablename__ = "announcer"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, default=1)
    last_event: Mapped[int]
    tries: Mapped[int] = mapped_column(default=0)  # Attempts to post the next event.
    not_before: Mapped[datetime] = mapped_column(default=now)


class UptimeRow(Base):
    """A row records a stretch of time in which Paddock ran without a break."""

    __tablename__ = "uptimes"

    since: Mapped[datetime] = mapped_column(primary_key=True)
    until: Mapped[datetime]


class StoreRow(Base):
    """This row holds the id in the store's marker file. It exists once a store has been claimed."""

    __tablename__ = "store"

    id: Mapped[str] = mapped_column(primary_key=True)
