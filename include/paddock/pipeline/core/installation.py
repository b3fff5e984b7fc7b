"""The installation as a whole, which is the subject of the scheduled DAGs."""

from typing import ClassVar, Protocol, Self

from paddock.errors import Failure
from paddock.pipeline.core.dag_run import DagRun
from paddock.pipeline.core.subject import Subject
from paddock.settings import Settings
from paddock.system.connections import AMBIENT, Connections

INSTALLATION_ID = "installation"  # With no version, it is no submission's id.


class Installation(Subject):
    def is_at(self, step: str) -> bool:
        return True  # Nothing records its steps, so only age tells that a stage was left behind.


class _InstallationScope:
    def find(self, settings: Settings, run: DagRun) -> str:
        if not run.is_trusted(settings):
            raise Failure("submitter", f"{run.user} may not run this DAG.", "Ask one of PADDOCK_ADMINS.")
        return INSTALLATION_ID

    def open(self, settings: Settings, subject_id: str, step: str, run: DagRun) -> Installation:
        return Installation(settings, subject_id, step, run)


INSTALLATION = _InstallationScope()


class Finder(Protocol):
    """A step that only names the submissions for which another DAG is to be started."""

    name: ClassVar[str]

    @classmethod
    def of_run(cls, settings: Settings, run: DagRun, connections: Connections = AMBIENT) -> Self: ...

    def due(self) -> list[str]: ...


def find_due(
    finder: type[Finder], settings: Settings, run: DagRun, connections: Connections = AMBIENT
) -> list[str]:
    """Return the submissions that are due. A dry run starts nothing, so it finds none."""
    step = finder.of_run(settings, run, connections)
    return [] if run.is_dry else step.due()
