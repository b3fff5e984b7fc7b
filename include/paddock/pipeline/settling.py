"""How a submission ends, and how its service is given up: `settle` and `deactivate`."""

from collections.abc import Callable

from paddock.errors import Diagnosis, Refusal, stopped
from paddock.pipeline.building import Inspect, Quantize, Upload, delete_discarded
from paddock.pipeline.launching import Admit, Deploy, GoLive, StressCheck, WaitReady
from paddock.pipeline.registration import Register
from paddock.pipeline.step import Conclusion, RunStage, Step
from paddock.registry import artifacts, capacity, submissions, timeline
from paddock.registry.status import ArtifactState, StageState, Status
from paddock.registry.tables import Json, SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import RemoveRequest

_STEPS = (Register, Inspect, Quantize, Upload, Admit, Deploy, WaitReady, StressCheck, GoLive)
ORDER = tuple(step.name for step in _STEPS)


class _Removal(Step):
    def request(self) -> RemoveRequest | None:
        name = self.row.service_name
        if self.services.state(name).phase == "absent":
            return None
        return RemoveRequest(services_uri=self.settings.services_uri, service_name=name)

    def conclude(self, result: Json | None) -> Conclusion:
        with self.changing() as (session, row):  # Only now that the service is gone is its slot free.
            capacity.release(session, row.id)
            row.service_url = None
        return Conclusion({"status": row.status.value})


class Settle(_Removal):
    """Runs last, however the run went. It fails a submission that is still pending, and cleans up."""

    name = "settle"

    def resume(self, will_settle: Callable[[], bool]) -> None:
        """Settling again only cleans up again."""

    def begin(self) -> None:
        with self.changing() as (session, row):
            if row.status == Status.PENDING:
                timeline.fail(session, row, *_close_failed_stage(row), actor="airflow")
            timeline.begin(row, self.name)

    def request(self) -> RemoveRequest | None:
        return super().request() if self.row.status == Status.FAILED else None

    def conclude(self, result: Json | None) -> Conclusion:
        with self.changing() as (session, row):
            if row.status != Status.FAILED:
                return Conclusion({"status": row.status.value})
            # Finished shards are kept, for `upload` to resume from. The next build replaces them.
            build = row.artifact
            if build and build.state == ArtifactState.BUILDING and build.quantized is None:
                artifacts.discard(session, build)
        delete_discarded(self.registry, self.store)
        return super().conclude(result)

    def perform(self, run_stage: RunStage, *, last_try: bool = True) -> Conclusion:
        """Having cleaned up after a failure, it fails too: nothing else would fail the run."""
        conclusion = super().perform(run_stage, last_try=last_try)
        if not conclusion.failure and (failure := self.row.failure):
            message = f"{self.submission_id} failed at {failure['stage']}: {failure['message']}"
            conclusion.failure = Diagnosis.model_validate(failure | {"message": message})
        return conclusion


class Deactivate(_Removal):
    """Frees a deployed model's slot and keeps its artifact. If cut short, it can be done again."""

    name = "deactivate"

    def __init__(self, settings: Settings, submission_id: str, actor: str) -> None:
        super().__init__(settings, submission_id)
        self._actor = actor

    def begin(self) -> None:
        with self.changing() as (session, row):
            submissions.move(
                session, row, Status.DEPLOYED, Status.INACTIVE, actor=self._actor, reason="asked for"
            )
            if row.status != Status.INACTIVE:
                raise Refusal(f"{row.id} is {row.status}; only a deployed submission can be deactivated.")
            timeline.begin(row, self.name)


def _close_failed_stage(row: SubmissionRow) -> tuple[str, Diagnosis]:
    """The first stage that did not succeed, and why. One that gave no reason was stopped from outside."""
    stages = {stage.name: stage for stage in row.stages}
    passed = {
        name for name, stage in stages.items() if stage.state in (StageState.SUCCESS, StageState.SKIPPED)
    }
    name = next((name for name in ORDER if name not in passed), ORDER[-1])
    stage = stages.get(name) or timeline.begin(row, name)
    diagnosis = Diagnosis.model_validate(stage.failure) if stage.failure else stopped(name)
    if stage.state != StageState.FAILED:
        timeline.finish(stage, StageState.FAILED, stage.metrics, diagnosis)
    return name, diagnosis
