"""One task's work on one submission."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from sqlalchemy.orm import Session

from paddock.connections import AMBIENT, Connections
from paddock.errors import Diagnosis, Failure, diagnose, is_expected
from paddock.registry import submissions, timeline
from paddock.registry.database import open_registry
from paddock.registry.status import StageState, Status
from paddock.registry.tables import Json, SubmissionRow
from paddock.serving.backends import open_services
from paddock.settings import Settings
from paddock.stages.contracts import Inspection, Outcome, Progress, Request
from paddock.store import Store, open_store
from paddock.submission.model import Submission

log = logging.getLogger(__name__)

RunStage = Callable[[Request], Outcome]


class Wait(Exception):
    """The step cannot start yet. `Step.poll` says when it can."""


class Skip(Exception):
    """The step has nothing to do."""


@dataclass(frozen=True)
class Run:
    """What a step may know of its DAG run."""

    id: str
    user: str
    conf: Mapping[str, Any]


@dataclass
class Conclusion:
    metrics: Json = field(default_factory=dict)
    failure: Diagnosis | None = None  # A step can fail and still have figures to report.


class Step:
    """A step waits until it can start, may have a stage run, and then concludes.

    Subclasses fill in `acquire`, `request` and `conclude`. `perform` keeps the timeline around them.
    """

    name: ClassVar[str]
    reads_the_hub: ClassVar[bool] = False
    is_long: ClassVar[bool] = False  # Whether its stage takes too long for a worker to wait on a pod.

    def __init__(self, settings: Settings, submission_id: str, *, connections: Connections = AMBIENT) -> None:
        self.settings = settings
        self.submission_id = submission_id
        self.connections = connections
        self.registry = open_registry(settings)
        self.store = open_store(settings.store_uri, connections.s3)
        self.services = open_services(settings.services_uri, connections)

    @classmethod
    def of_run(cls, settings: Settings, run: Run, connections: Connections) -> Self:
        return cls(settings, submission_of_run(settings, run.id, run.user), connections=connections)

    @property
    def gpus(self) -> int:
        """How many its stage is to be given."""
        return 0

    def is_wanted(self) -> bool:
        """Whether its work still has a point. It has none once the run has been settled."""
        return self.row.status == Status.PENDING

    def acquire(self) -> str | None:
        """Take what the step needs to start, or say what it must wait for. Called again and again."""
        return None

    def request(self) -> Request | None:
        """The stage to run, if there is one."""
        return None

    def conclude(self, result: Json | None) -> Conclusion:
        return Conclusion(result or {})

    def perform(self, run_stage: RunStage, *, last_try: bool = True) -> Conclusion:
        """Raises `Wait` or `Skip`. Every error comes back as the conclusion's failure."""

        def start() -> Outcome | None:
            if reason := self.acquire():
                self._note_waiting(reason)
                raise Wait(reason)
            request = self.request()
            return run_stage(request) if request else None

        self.begin()
        return self.complete(start, last_try=last_try)

    def complete(self, get_outcome: Callable[[], Outcome | None], *, last_try: bool = True) -> Conclusion:
        """The second half of `perform`, where a task that deferred while its stage ran carries on."""
        work_seconds = None
        try:
            outcome = get_outcome()
            work_seconds = outcome.seconds if outcome else None
            if outcome and outcome.failure:
                raise Failure.of(outcome.failure)
            conclusion = self.conclude(outcome.result if outcome else None)
        except Wait:
            raise
        except Skip as skip:
            self.log(str(skip))
            self._finish(StageState.SKIPPED, Conclusion(), None)
            raise
        except Exception as error:
            if not is_expected(error):
                log.exception("Unexpected error in %s", self.name)
            conclusion = Conclusion(failure=diagnose(error))

        state = StageState.SUCCESS
        if failure := conclusion.failure:
            state = StageState.RETRYING if failure.transient and not last_try else StageState.FAILED
            self.log(*str(failure).splitlines())
        self._finish(state, conclusion, work_seconds)
        return conclusion

    def poll(self) -> bool:
        """Whether the wait is over."""
        reason = self.acquire() if self.is_wanted() else None
        if reason:
            self._note_waiting(reason)
        return reason is None

    def resume(self, will_settle: Callable[[], bool]) -> None:
        """Make a failed submission pending again: its task can only be running because it was cleared."""
        if self.row.status != Status.FAILED:
            return
        if not will_settle():  # Nothing would ever end the submission, or free what it holds.
            raise Failure(
                "platform",
                f"{self.submission_id} has failed, and only a part of its run was cleared.",
                "Clear this task with its downstream to resume here.",
            )
        with self.changing() as (session, row):
            timeline.resume(session, row, self.name, actor="airflow")

    def begin(self) -> None:
        with self.changing() as (_, row):
            if row.status != Status.PENDING:
                raise Skip(f"{row.id} is {row.status}, so there is nothing to do.")
            timeline.begin(row, self.name)

    def log(self, *lines: str, routine: bool = False) -> None:
        for line in () if routine else lines:
            log.info("%s", line)
        if lines:
            with self.registry.transaction() as session:
                timeline.write_log(session, self.submission_id, self.name, lines, routine=routine)

    def progress(self, progress: Progress) -> None:
        with self.changing() as (_, row):
            if stage := timeline.find_open(row, self.name):
                stage.progress = progress.model_dump()

    @property
    def documents(self) -> Store:
        return self.store.at("stages", self.submission_id, self.name)

    @property
    def row(self) -> SubmissionRow:
        """The submission as it is now, to read. `changing` gives one to write."""
        with self.registry.reading() as session:
            row = submissions.get(session, self.submission_id)
            session.refresh(row, ["artifact", "stages"])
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
    def while_pending(self) -> Iterator[tuple[Session, SubmissionRow]]:
        """A transaction for changes that must not outlive a run that was failed meanwhile."""
        with self.changing() as (session, row):
            if row.status != Status.PENDING:
                raise Failure("platform", f"{row.id} became {row.status} during {self.name}.", "Resubmit it.")
            yield session, row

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
