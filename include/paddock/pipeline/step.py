"""One task's work on one submission."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from sqlalchemy.orm import Session

from paddock.connections import AMBIENT, Connections
from paddock.errors import Failure, Refusal, diagnose
from paddock.pipeline import quotas
from paddock.pipeline.work import NO_USER, Conclusion, Run, RunStage, Skip, Wait, Work
from paddock.registry import submissions, timeline
from paddock.registry.database import open_registry
from paddock.registry.status import StageState, Status
from paddock.registry.tables import SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import Inspection, Progress
from paddock.submission.model import Submission

__all__ = ["Conclusion", "Run", "RunStage", "Skip", "Step", "Wait", "named_in", "owned", "submission_of_run"]


class Step(Work):
    """Work that keeps a submission's timeline and log."""

    runs_while: ClassVar[tuple[Status, ...]] = (Status.PENDING,)
    asked: ClassVar[str | None] = None  # What a user asks for by starting its DAG, if it is the first step.

    def __init__(self, settings: Settings, submission_id: str, *, connections: Connections = AMBIENT) -> None:
        super().__init__(settings, submission_id, connections=connections)
        self.submission_id = submission_id

    @classmethod
    def subject_of(cls, settings: Settings, run: Run) -> str:
        return submission_of_run(settings, run.id, run.user)

    def objection(self, row: SubmissionRow) -> str | None:
        """Why the step has no point, if it has none."""
        return None if row.status in self.runs_while else f"{row.id} is {row.status}"

    def is_wanted(self) -> bool:
        return self.objection(self.row) is None

    def resume(self, will_settle: Callable[[], bool]) -> None:
        """Make a failed submission pending again: its task can only be running because it was cleared.

        Only a step of the submission's own run does so, which is one that needs it pending and nothing else.
        """
        if self.runs_while != (Status.PENDING,) or self.row.status != Status.FAILED:
            return
        if not will_settle():  # Nothing would ever end the submission, or free what it holds.
            raise Failure(
                "platform",
                f"{self.submission_id} has failed, and only a part of its run was cleared.",
                "Clear this task with its downstream to resume here.",
            )
        with self.changing() as (session, row):
            timeline.resume(session, row, self.name, actor=NO_USER)
            quotas.require_room(session, self.settings, row.developer_uid, row)

    def perform(self, run_stage: RunStage, *, last_try: bool = True) -> Conclusion:
        try:
            return super().perform(run_stage, last_try=last_try)
        except Refusal as refusal:  # Only `begin` lets one through.
            if self.run.id:  # Its stage has been waiting since the action was accepted.
                self._finish(StageState.FAILED, Conclusion(failure=diagnose(refusal)), None)
            self.note_dropped(str(refusal))
            raise

    def note_dropped(self, why: str) -> None:
        """Say in an event why a run does not do what it was started for. With no run, the caller is told."""
        if self.asked and self.run.id:
            with self.changing() as (_, row):
                submissions.note_dropped(row, self.asked, why, self.run.user)

    def begin(self) -> None:
        with self.changing() as (_, row):
            if objection := self.objection(row):
                raise Skip(f"{objection}, so there is nothing to do.")
            timeline.begin(row, self.name)

    def log(self, *lines: str, routine: bool = False) -> None:
        super().log(*lines, routine=routine)
        if lines:
            with self.registry.transaction() as session:
                timeline.write_log(session, self.submission_id, self.name, lines, routine=routine)

    def progress(self, progress: Progress) -> None:
        with self.changing() as (_, row):
            if stage := timeline.find_open(row, self.name):
                stage.progress = progress.model_dump()

    @property
    def row(self) -> SubmissionRow:
        """The submission as it is now, to read. `changing` gives one to write."""
        with self.registry.reading() as session:
            row = submissions.get(session, self.submission_id)
            session.refresh(row, ["aliases", "artifact", "jobs", "stages"])
            return row

    @property
    def submission(self) -> Submission:
        return Submission.model_validate(self.row.submission)

    @property
    def inspection(self) -> Inspection:
        return Inspection.model_validate(self.row.inspection)

    @contextmanager
    def changing(self) -> Iterator[tuple[Session, SubmissionRow]]:
        with self.registry.transaction() as session:
            yield session, submissions.get(session, self.submission_id)

    @contextmanager
    def while_wanted(self) -> Iterator[tuple[Session, SubmissionRow]]:
        """A transaction for changes that must not outlive a run that was failed or overtaken meanwhile."""
        with self.changing() as (session, row):
            if objection := self.objection(row):
                raise Failure("platform", f"{self.name} was overtaken: {objection}.", "Read its events.")
            yield session, row

    while_pending = while_wanted

    def _note_waiting(self, reason: str) -> None:
        progress = Progress(note=f"waiting for {reason}").model_dump()
        with self.changing() as (_, row):
            stage = timeline.find_open(row, self.name)
            if stage is None or stage.progress == progress:
                return
            stage.state, stage.progress = StageState.WAITING, progress
        self.log(f"Waiting for {reason}")

    def _finish(self, state: StageState, conclusion: Conclusion, work_seconds: float | None) -> None:
        with self.changing() as (_, row):
            if stage := timeline.find_open(row, self.name):
                timeline.finish(stage, state, conclusion.metrics or None, conclusion.failure)
                stage.work_seconds = work_seconds


def submission_of_run(settings: Settings, run_id: str, user: str) -> str:
    with open_registry(settings).reading() as session:
        if row := submissions.of_run(session, run_id):
            return owned(row, user).id
    raise Failure(
        "platform", f"The run {run_id} was stopped before it registered a submission.", "Submit again."
    )


def owned(row: SubmissionRow, user: str, advice: str = "Choose a new run id.") -> SubmissionRow:
    """Anyone who may trigger a DAG can choose any run id and any conf."""
    if row.developer_uid != user:
        raise Failure("submitter", f"{row.id} belongs to {row.developer_uid}, not {user}.", advice)
    return row


def named_in(settings: Settings, run: Run) -> str:
    """The submission in a run's conf, which must be its user's own unless that is an admin."""
    with open_registry(settings).reading() as session:
        row = submissions.get(session, str(run.conf.get("submission_id", "")).strip())
    if not run.is_trusted(settings):
        owned(row, run.user, "Ask its owner, or one of PADDOCK_ADMINS.")
    return row.id
