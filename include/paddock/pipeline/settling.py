"""How a submission ends, and how its service is given up: `settle` and `deactivate`."""

from collections.abc import Callable

from sqlalchemy.orm import Session

from paddock.connections import AMBIENT, Connections
from paddock.errors import Conflict, Diagnosis, stopped
from paddock.pipeline.building import Inspect, Quantize, Upload, Verify, delete_discarded
from paddock.pipeline.launching import Admit, Deploy, GoLive, StressCheck, WaitReady
from paddock.pipeline.measuring import MEASURING
from paddock.pipeline.redeploying import EndRedeploy
from paddock.pipeline.registration import Register
from paddock.pipeline.removing import Removal
from paddock.pipeline.step import Conclusion, Run, Skip, named_in
from paddock.pipeline.stopping import close_stages, overtaken
from paddock.pipeline.work import NO_USER
from paddock.registry import aliases, artifacts, capacity, jobs, submissions, timeline
from paddock.registry.status import ArtifactState, Job, Purpose, StageState, Status
from paddock.registry.tables import Json, SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import Outcome, RemoveRequest

_BUILDING = (Register.name, Inspect.name, Quantize.name, Verify.name, Upload.name)
ORDER = (*_BUILDING, Admit.name, Deploy.name, WaitReady.name, StressCheck.name, GoLive.name)


class Settle(Removal):
    """Runs last, however the run went. It fails a submission that is still pending, and cleans up."""

    name = "settle"
    stops = ORDER
    frees = (Purpose.QUANTIZE,)
    removes = (Purpose.SERVICE,)

    def begin(self) -> None:
        with self.changing() as (session, row):
            if row.status == Status.PENDING:
                timeline.fail(session, row, *close_failed_stage(row), actor=NO_USER)
            timeline.begin(row, self.name)

    def went_wrong(self) -> bool:
        return self.row.status == Status.FAILED

    def request(self) -> RemoveRequest | None:
        return super().request() if self.went_wrong() else None

    def conclude(self, result: Json | None) -> Conclusion:
        with self.changing() as (session, row):
            if row.status != Status.FAILED:
                return Conclusion({"status": row.status.value})
            # Finished shards are kept, for `upload` to resume from. The next build replaces them.
            build = row.artifact
            if build and build.state == ArtifactState.BUILDING and build.quantized is None:
                artifacts.discard(session, build)
        conclusion = super().conclude(result)  # First, so that a store that is away holds no GPU.
        delete_discarded(self.registry, self.store)
        return conclusion

    def complete(self, get_outcome: Callable[[], Outcome | None], *, last_try: bool = True) -> Conclusion:
        """Having cleaned up after a failure, it fails too: nothing else would fail the run."""
        conclusion = super().complete(get_outcome, last_try=last_try)
        if not conclusion.failure and (failure := self.row.failure):
            message = f"{self.submission_id} failed at {failure['stage']}: {failure['message']}"
            conclusion.failure = Diagnosis.model_validate(failure | {"message": message})
        return conclusion


class Deactivate(Removal):
    """Frees a deployed model's slot and keeps its artifact. If cut short, it can be done again."""

    name = "deactivate"
    asked = "deactivation"
    stops = (*MEASURING, *EndRedeploy.stops)
    removes = (Purpose.SERVICE, Purpose.PROFILER)

    def __init__(
        self,
        settings: Settings,
        submission_id: str,
        actor: str | None = None,
        *,
        connections: Connections = AMBIENT,
    ) -> None:
        super().__init__(settings, submission_id, connections=connections)
        self._actor = actor

    @classmethod
    def subject_of(cls, settings: Settings, run: Run) -> str:
        return named_in(settings, run)

    def begin(self) -> None:
        with self.changing() as (session, row):
            # A run that only finishes a deactivation must not undo a redeploy that came in between.
            is_late = self.run.conf.get("finishing") and (
                row.status != Status.INACTIVE or jobs.find(row, Job.REDEPLOY)
            )
            if not is_late:
                self.take_hold(session, row, self._actor or self.run.user)
                timeline.begin(row, self.name)
            elif (stage := timeline.find_open(row, self.name)) and stage.state == StageState.WAITING:
                timeline.finish(stage, StageState.SKIPPED)
        if is_late:
            raise Skip(f"{row.id} is wanted again, or is being torn down.")

    @classmethod
    def take_hold(cls, session: Session, row: SubmissionRow, actor: str, reason: str = "asked for") -> bool:
        """Make it inactive and cancel its jobs. Returns whether it was deployed until now."""
        if row.status not in (Status.DEPLOYED, Status.INACTIVE):
            raise Conflict(f"{row.id} is {row.status}; only a deployed submission can be deactivated.")
        if row.status == Status.DEPLOYED:
            aliases.require_unnamed(row)
        jobs.cancel(session, row, *Job, why=f"{actor} deactivated it.", actor=actor)
        moved = submissions.move(session, row, Status.DEPLOYED, Status.INACTIVE, actor=actor, reason=reason)
        capacity.leave_queues(row)
        close_stages(row, cls.stops, overtaken(row))
        return moved


def close_failed_stage(row: SubmissionRow, otherwise: Diagnosis | None = None) -> tuple[str, Diagnosis]:
    """The first stage that did not succeed, and why. One that gave no reason was stopped from outside."""
    stages = {stage.name: stage for stage in row.stages}
    passed = {
        name for name, stage in stages.items() if stage.state in (StageState.SUCCESS, StageState.SKIPPED)
    }
    # A run of an earlier release lacks the stages that were added since.
    furthest = max((ORDER.index(name) for name in ORDER if name in passed), default=-1)
    unfinished = [name for name in ORDER if name in stages and name not in passed]
    name = [*unfinished, *ORDER[furthest + 1 :], ORDER[-1]][0]
    stage = stages.get(name) or timeline.begin(row, name)
    diagnosis = Diagnosis.model_validate(stage.failure) if stage.failure else otherwise or stopped(name)
    if stage.state != StageState.FAILED:
        timeline.finish(stage, StageState.FAILED, stage.metrics, diagnosis)
    return name, diagnosis
