"""Work on the installation as a whole, which the scheduled DAGs do."""

from paddock.errors import Failure
from paddock.pipeline.work import Run, Work
from paddock.settings import Settings

INSTALLATION = "installation"  # With no version, it is no submission's id.


class Chore(Work):
    @classmethod
    def subject_of(cls, settings: Settings, run: Run) -> str:
        if not run.is_trusted(settings):
            raise Failure("submitter", f"{run.user} may not run {cls.name}.", "Ask one of PADDOCK_ADMINS.")
        return INSTALLATION

    @property
    def is_dry(self) -> bool:
        return self.run.conf.get("dry_run") is True


class Due(Chore):
    """It names the submissions for which another DAG is to be started."""

    def submissions(self) -> list[str]:
        return [] if self.is_dry else self.find()

    def find(self) -> list[str]:
        raise NotImplementedError
