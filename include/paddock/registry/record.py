"""A submission as users see it. What was not measured is None, never 0."""

from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from paddock.errors import Diagnosis, Fault
from paddock.registry import aliases, capacity
from paddock.registry.database import Registry
from paddock.registry.status import StageState, Status
from paddock.registry.tables import Json, SubmissionRow
from paddock.stages.contracts import Inspection, Progress
from paddock.store.artifacts import Fidelity
from paddock.submission.formatter import Formatter
from paddock.submission.model import GenerationParams, Submission


class Stage(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    state: StageState
    started_at: datetime
    seconds: float | None  # From its task's start to its end.
    work_seconds: float | None  # The part spent in the stage itself, for those that run as a process.
    progress: Progress | None
    metrics: dict[str, Any] | None
    failure: Diagnosis | None = None


class Event(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    time: datetime
    status: Status
    actor: str
    reason: str


class StageFailure(BaseModel):
    stage: str
    fault: Fault
    message: str
    advice: str


class Record(BaseModel):
    submission_id: str
    status: Status
    failure: StageFailure | None
    developer_uid: str
    is_internal_developer: bool | None = None
    timestamp: datetime
    us_pacific_date: date
    submission_type: str = "basic"
    run_id: str

    model_repo: str | None = None
    language_model: str | None = None
    model_group: str | None = None
    model_name: str
    display_name: str
    revision: str | None = None
    quantization: str | None = None
    ranking_group: str | None = None
    generation_params: GenerationParams | None = None
    best_of: int | None = None
    max_input_tokens: int | None = None
    max_output_tokens: int | None = None
    formatter: Formatter | None = None
    reward_model: str | None = None
    reward_repo: str | None = None
    reward_formatter: Formatter | None = None

    model_commit: str | None = None
    model_architecture: str | None = None
    model_num_parameters: int | None = None
    model_size: str | None = None
    quantized_from: str | None = None  # The published FP8 repo that is served in place of `model_repo`.
    fidelity: Fidelity | None = None
    artifact: str | None
    service_name: str
    service_url: str | None
    predict_url: str | None
    precision: str | None = None  # Of the local engine's linear layers.
    down: str | None = None  # Why its service does not answer, although it is deployed.
    kept: str | None = None  # Why it is not torn down, although its time is up.

    num_battles: int | None = None
    num_wins: int | None = None
    win_ratio: float | None = None
    celo_rating: float | None = None
    ratings: dict[
        str, Json
    ] = {}  # By pool, with intervals, ties and flags. The four above are the deciding pool's.
    pinned: bool = False
    aliases: dict[str, str | None] = {}  # Each stable name, with its own address if it has one.
    retirement: Json | None = None
    family_friendly_score: float | None = None
    family_friendly_standard_error: float | None = None
    family_friendly: Json | None = None  # The score's interval, samples, judge, chat set and worst replies.
    latencies: list[dict[str, int | float]] | None = None
    profile: Json | None = None  # When it was taken, and whether of a profiler or of the live service.
    gpu_counts: dict[str, int] | None = None
    gpu_hours: float | None = None
    throughput_3p7s: float | None = None
    ineligible_reason: str | None = None

    warnings: list[str]
    stages: list[Stage]
    events: list[Event]

    @classmethod
    def of(cls, row: SubmissionRow) -> "Record":
        fields = {
            "submission_id": row.id,
            "status": row.status,
            "failure": row.failure,
            "developer_uid": row.developer_uid,
            "timestamp": row.created_at,
            "us_pacific_date": row.created_at.astimezone(ZoneInfo("America/Los_Angeles")).date(),
            "run_id": row.run_id,
            "artifact": row.artifact_prefix,
            "service_name": row.service_name,
            "service_url": row.service_url,
            "predict_url": row.service_url and row.predict_url,
            "ineligible_reason": row.ineligible_reason,
            "precision": row.precision,
            "down": row.down and row.down["reason"],
            "kept": row.kept and row.kept["reason"],
            "pinned": row.pinned,
            "aliases": {alias.name: alias.url for alias in row.aliases},
            "retirement": row.retirement,
            **_rated(row),
            "gpu_hours": capacity.gpu_hours(row),
            "warnings": row.warnings,
            "fidelity": fidelity_of(row),
            "stages": row.stages,
            "events": row.events,
        }
        inspection = Inspection.model_validate(row.inspection) if row.inspection else None
        if row.submission:
            submission = Submission.model_validate(row.submission)
            fields |= _submitted(inspection.fill(submission) if inspection else submission)
        if inspection:
            fields |= _inspected(inspection) | {"warnings": row.warnings + inspection.warnings}
        fields |= _lifted(
            row.score, "family_friendly", "family_friendly_score", "family_friendly_standard_error"
        )
        fields |= _lifted(row.profile, "profile", "latencies", "gpu_counts", "throughput_3p7s")
        name = fields.get("model_name") or row.id
        return cls.model_validate(fields | {"model_name": name, "display_name": name})

    def stage(self, name: str) -> Stage | None:
        return next((stage for stage in self.stages if stage.name == name), None)


def read_record(registry: Registry, submission_id: str) -> Record:
    with registry.reading() as session:
        return Record.of(aliases.resolve(session, submission_id))


def fidelity_of(row: SubmissionRow) -> Fidelity | None:
    """What `verify` found, for this submission or for the one whose artifact it reuses."""
    metrics = next((stage.metrics for stage in row.stages if stage.name == "verify"), None)
    return Fidelity.model_validate(metrics) if metrics and "kl" in metrics else None


def model_size(parameters: int) -> str:
    for unit, suffix in ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "K")):
        if parameters >= unit:
            return f"{parameters / unit:.0f}{suffix}"
    return str(parameters)


def _rated(row: SubmissionRow) -> Json:
    shown = ("rating", "low", "high", "battles", "wins", "ties", "flags", "time", "decides")
    own = [rating for rating in row.ratings if rating.ranking_group == row.ranking_group]
    fields: Json = {"ratings": {each.pool.value: {key: getattr(each, key) for key in shown} for each in own}}
    for rating in own:
        if rating.decides:
            fields |= {"celo_rating": rating.rating, "num_battles": rating.battles, "num_wins": rating.wins}
            fields["win_ratio"] = rating.wins / rating.battles
    return fields


def _lifted(measured: Json | None, rest: str, *own: str) -> Json:
    """Some figures are fields of the record itself, and the rest go under one."""
    if measured is None:
        return {}
    return {key: measured[key] for key in own} | {
        rest: {key: measured[key] for key in measured if key not in own}
    }


def _submitted(submission: Submission) -> dict[str, Any]:
    return {
        **dict(submission),
        **submission.generation_params.model_dump(
            include={"best_of", "max_input_tokens", "max_output_tokens"}
        ),
        "language_model": submission.model_repo,
        "model_group": submission.model_repo[:24],
        "reward_model": submission.reward_repo or "default",
    }


def _inspected(inspection: Inspection) -> dict[str, Any]:
    return {
        "model_commit": inspection.source.version,
        "quantized_from": inspection.source.name if inspection.stands_in else None,
        "model_architecture": inspection.architecture,
        "model_num_parameters": inspection.num_parameters,
        "model_size": model_size(inspection.num_parameters),
        "gpu_counts": inspection.sizing and {inspection.sizing.gpu: inspection.sizing.gpus},
    }
