"""How a submission ends, and how its service is given up: `settle` and `deactivate`."""

from collections.abc import Callable
from typing import Self

from paddock.connections import AMBIENT, Connections
from paddock.errors import Diagnosis, Refusal, stopped
from paddock.pipeline.building import Inspect, Quantize, Upload, delete_discarded
from paddock.pipeline.launching import Admit, Deploy, GoLive, StressCheck, WaitReady
from paddock.pipeline.registration import Register
from paddock.pipeline.step import Conclusion, Run, Step, owned
from paddock.registry import artifacts, capacity, submissions, timeline
from paddock.registry.database import open_registry
from paddock.registry.status import ArtifactState, Purpose, StageState, Status
from paddock.registry.tables import Json, SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import Outcome, RemoveRequest

_STEPS = (Register, Inspect, Quantize, Upload, Admit, Deploy, WaitReady, StressCheck, GoLive)
ORDER = tuple(step.name for step in _STEPS)


SAVED_LOG_LINES = 200


class _Removal(Step):
    def is_wanted(self) -> bool:
        return True

    def resume(self, will_settle: Callable[[], bool]) -> None:
        """Running it again only cleans up again."""

    def request(self) -> RemoveRequest | None:
        row = self.row
        name = row.service_name
        if self.services.state(name).phase == "absent":
            return None
        self.log(*(f"service | {line}" for line in self.services.log(name, SAVED_LOG_LINES)))
        self.log(*self.services.describe(name), routine=row.status != Status.FAILED)
        return RemoveRequest(services_uri=self.settings.services_uri, service_name=name)

    def conclude(self, result: Json | None) -> Conclusion:
        with self.changing() as (session, row):  # Only now that the service is gone is its slot free.
            capacity.release(session, row.id)
            row.service_url = None
        return Conclusion({"status": row.status.value})


class Settle(_Removal):
    """Runs last, however the run went. It fails a submission that is still pending, and cleans up."""

    name = "settle"

    def begin(self) -> None:
        with self.changing() as (session, row):
            if row.status == Status.PENDING:
                timeline.fail(session, row, *_close_failed_stage(row), actor="airflow")
            timeline.begin(row, self.name)

    def request(self) -> RemoveRequest | None:
        if self.row.status != Status.FAILED:
            return None
        if self.settings.on_cluster:  # A pod outlives a task that was marked failed, or whose worker died.
            from paddock.pipeline.pods import StepPods

            StepPods(self).remove_those_of(*ORDER)
        with self.registry.transaction() as session:
            capacity.release(session, self.submission_id, Purpose.QUANTIZE)
        return super().request()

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


class Deactivate(_Removal):
    """Frees a deployed model's slot and keeps its artifact. If cut short, it can be done again."""

    name = "deactivate"

    def __init__(
        self,
        settings: Settings,
        submission_id: str,
        actor: str = "airflow",
        *,
        connections: Connections = AMBIENT,
    ) -> None:
        super().__init__(settings, submission_id, connections=connections)
        self._actor = actor

    @classmethod
    def of_run(cls, settings: Settings, run: Run, connections: Connections = AMBIENT) -> Self:
        with open_registry(settings).reading() as session:
            row = submissions.get(session, str(run.conf.get("submission_id", "")).strip())
        if run.user not in settings.admins:
            owned(row, run.user, "Ask its owner, or one of PADDOCK_ADMINS.")
        return cls(settings, row.id, run.user, connections=connections)

    def begin(self) -> None:
        with self.changing() as (session, row):
            self.require_possible(row)
            submissions.move(
                session, row, Status.DEPLOYED, Status.INACTIVE, actor=self._actor, reason="asked for"
            )
            timeline.begin(row, self.name)

    @staticmethod
    def require_possible(row: SubmissionRow) -> None:
        if row.status not in (Status.DEPLOYED, Status.INACTIVE):
            raise Refusal(f"{row.id} is {row.status}; only a deployed submission can be deactivated.")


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
