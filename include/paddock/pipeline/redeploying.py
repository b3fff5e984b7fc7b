"""`redeploy_model`: give an inactive model its service again, or a deployed one that has lost it."""

from sqlalchemy.orm import Session

from paddock.errors import Conflict
from paddock.pipeline import quotas
from paddock.pipeline.jobs import JobEnd, JobStep
from paddock.pipeline.launching import Admit, Deploy, WaitReady
from paddock.pipeline.removing import REMOVAL_LASTS
from paddock.pipeline.step import Conclusion, Skip
from paddock.registry import submissions, timeline
from paddock.registry.status import Job, Purpose, StageState, Status
from paddock.registry.tables import Json, SubmissionRow, now
from paddock.settings import Settings
from paddock.stages.contracts import RemoveRequest


def should_serve(row: SubmissionRow) -> bool:
    """A model with a name is inactive only because its service could not be restored."""
    return row.status == Status.DEPLOYED or bool(row.aliases)


class _Redeploying(JobStep):
    job = Job.REDEPLOY
    runs_while = (Status.INACTIVE, Status.DEPLOYED)


class Readmit(_Redeploying, Admit):
    name = "readmit"
    asked = "redeploy"
    is_first = True

    def begin(self) -> None:
        # The run that `reconcile` starts must not undo a deactivation that came in between.
        if self.run.conf.get("restoring") and not should_serve(self.row):
            raise Skip(f"{self.submission_id} is no longer deployed.")
        if not (self.run.conf.get("restoring") or self.run.conf.get("accepted") or self.has_waited):
            with self.changing() as (session, row):
                self.require_possible(session, self.settings, row)
        super().begin()

    @classmethod
    def require_possible(cls, session: Session, settings: Settings, row: SubmissionRow) -> None:
        if row.status not in cls.runs_while:
            raise Conflict(
                f"{row.id} is {row.status}; only an inactive model can be redeployed. Resubmit it."
            )
        if row.status == Status.INACTIVE:
            quotas.require_room(session, settings, row.developer_uid, row)

    def acquire(self) -> str | None:
        removal = timeline.find_open(self.row, "deactivate")
        # One that waits to be tried again will give way to this job.
        if removal and removal.state == StageState.RUNNING and now() - removal.started_at < REMOVAL_LASTS:
            return "its old service to be removed"
        return super().acquire()


class Redeploy(_Redeploying, Deploy):
    name = "redeploy"


class ReturnToService(_Redeploying, WaitReady):
    """It passed its stress check with these very files and settings, so it goes live once it is ready."""

    name = "return_to_service"

    def conclude(self, result: Json | None) -> Conclusion:
        conclusion = super().conclude(result)
        with self.while_wanted() as (session, row):
            submissions.move(
                session, row, Status.INACTIVE, Status.DEPLOYED, actor=self.run.user, reason="redeployed"
            )
            row.retirement = row.resting_until = row.down = None
            if removal := timeline.find_open(row, "deactivate"):
                timeline.finish(removal, StageState.SKIPPED)
        return conclusion


class EndRedeploy(JobEnd):
    name = "end_redeploy"
    job = Job.REDEPLOY
    stops = (Readmit.name, Redeploy.name, ReturnToService.name)
    removes = (Purpose.SERVICE,)

    def request(self) -> RemoveRequest | None:
        failure, row = self.first_failure(), self.row
        if failure and self.services.state(row.service_name).phase != "ready":
            with self.while_wanted() as (session, row):  # A record must not say `deployed` of nothing.
                reason = f"Its service could not be restored: {failure.message}"
                submissions.move(
                    session, row, Status.DEPLOYED, Status.INACTIVE, actor=self.run.user, reason=reason
                )
        return super().request()

    def conclude(self, result: Json | None) -> Conclusion:
        failure = self.first_failure()
        conclusion = super().conclude(result)
        with self.changing() as (_, row):
            if failure and row.status == Status.INACTIVE and not self.run.conf.get("restoring"):
                submissions.note_dropped(row, "redeploy", failure.message, self.run.user)
        return conclusion

    @property
    def removing(self) -> tuple[Purpose, ...]:
        return () if self.row.status == Status.DEPLOYED else self.removes
