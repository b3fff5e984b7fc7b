"""One task's work, apart from how Airflow runs it and from what it is about."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

from paddock.connections import AMBIENT, Connections
from paddock.errors import Diagnosis, Failure, diagnose, is_expected
from paddock.pipeline.own_store import require_own
from paddock.registry.database import open_registry
from paddock.registry.status import StageState
from paddock.registry.tables import Json
from paddock.services import open_services
from paddock.settings import Settings
from paddock.stages.contracts import Outcome, Progress, Request
from paddock.store import Store, open_store

log = logging.getLogger(__name__)

NO_USER = "airflow"  # Who acts where no person does: in a scheduled run, or in settling any run.

OWN_CONF_KEYS = ("accepted", "finishing", "restoring")  # Paddock sets these when it starts a run.
RunStage = Callable[[Request], Outcome]


class Wait(Exception):
    """The work cannot start yet. `poll` says when it can."""


class Skip(Exception):
    """There is nothing to do."""


@dataclass(frozen=True)
class Run:
    """What a task may know of its DAG run."""

    id: str
    user: str
    conf: Mapping[str, Any]
    is_scheduled: bool = False  # Started by no user: by a schedule, or by a run that was.
    # Whether another run, given by its DAG without the prefix and by its id, is queued or running.
    is_going: Callable[[str, str], bool] = lambda dag, run_id: True

    def is_trusted(self, settings: Settings) -> bool:
        return self.is_scheduled or self.user in settings.admins


@dataclass
class Conclusion:
    metrics: Json = field(default_factory=dict)
    failure: Diagnosis | None = None  # Work can fail and still have figures to report.


class Work:
    """It waits until it can start, may have a stage run, and then concludes.

    Subclasses fill in `acquire`, `request` and `conclude`.
    """

    name: ClassVar[str]
    reads_the_hub: ClassVar[bool] = False
    asks_a_judge: ClassVar[bool] = False
    is_long: ClassVar[bool] = False  # Whether its stage takes too long for a worker to wait on a pod.

    run = Run("", NO_USER, {})  # A trigger has none, and neither has the command line.
    has_waited = False  # Whether this try comes back from a wait.
    patience = 0.0  # Seconds for which `poll` need not be called again.

    def __init__(self, settings: Settings, subject: str, *, connections: Connections = AMBIENT) -> None:
        self.settings = settings
        self.subject = subject  # What its documents and its pods are filed under.
        self.connections = connections
        self.registry = open_registry(settings)
        self.services = open_services(settings.services_uri, connections)

    @cached_property
    def store(self) -> Store:
        return require_own(self.registry, open_store(self.settings.store_uri, self.connections.s3))

    @classmethod
    def of_run(cls, settings: Settings, run: Run, connections: Connections = AMBIENT) -> Self:
        work = cls(settings, cls.subject_of(settings, run), connections=connections)
        work.run = run
        return work

    @classmethod
    def subject_of(cls, settings: Settings, run: Run) -> str:
        """What the run is about. It refuses a user who may not act on that."""
        raise NotImplementedError

    @property
    def gpus(self) -> int:
        """How many its stage is to be given."""
        return 0

    @property
    def timeout(self) -> float:
        """For how many seconds its stage may run."""
        return self.settings.stage_timeout

    @property
    def documents(self) -> Store:
        return self.documents_of(self.name)

    def documents_of(self, name: str) -> Store:
        return self.store.at("stages", self.subject, name)

    def is_wanted(self) -> bool:
        """Whether it still has a point."""
        return True

    def resume(self, will_settle: Callable[[], bool]) -> None:
        """Called first, in case its task was cleared after a failure."""

    def begin(self) -> None:
        """Called before each try. It may raise `Skip`."""

    def acquire(self) -> str | None:
        """Take what it needs to start, or say what it must wait for. Called again and again."""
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

    def glance(self) -> object:
        """Return a cheap value that stays the same while `poll` would find nothing new, if there is one."""
        return None

    def log(self, *lines: str, routine: bool = False) -> None:
        for line in () if routine else lines:
            log.info("%s", line)

    def progress(self, progress: Progress) -> None:
        """Told of its stage's progress."""

    def _note_waiting(self, reason: str) -> None: ...

    def _finish(self, state: StageState, conclusion: Conclusion, work_seconds: float | None) -> None: ...
