"""From a sealed artifact to a live service: `admit`, `deploy`, `wait_ready`, `stress_check`, `go_live`."""

import time
from functools import lru_cache
from typing import cast

from paddock.cluster.manifests import Blueprint
from paddock.eligibility import ineligible_reason
from paddock.errors import Failure
from paddock.pipeline.building import files_of
from paddock.pipeline.room import room_for, sizing_of
from paddock.pipeline.step import Conclusion, RunStage, Step
from paddock.pipeline.work import NO_USER
from paddock.processes import describe_exit
from paddock.registry import artifacts, capacity, submissions, timeline
from paddock.registry.database import Registry
from paddock.registry.status import Purpose, StageState, Status
from paddock.registry.tables import Json, now
from paddock.serving.spec import EXIT_UNUSABLE_MODEL, Precision, ServiceSpec, ServiceState
from paddock.stages.contracts import REQUEST, Deployed, DeployRequest, StressRequest, StressResult
from paddock.store.artifacts import address
from paddock.submission.names import service_for

SHOWN_LOG_LINES = 15

# Each look at the queue takes the registry's write lock, so those far back in it look less often.
_SECONDS_A_PLACE, _MOST_PATIENCE = 0.25, 30
_LEDGER_SECONDS = 0.5


def _cleaned_up() -> Failure:
    return Failure(
        "platform",
        "Its service is gone: it was given up after a failure, or was deleted.",
        "Clear admit and what follows it, or resubmit.",
    )


class Admit(Step):
    name = "admit"

    def acquire(self) -> str | None:
        settings, room, gpus = self.settings, self.settings.max_services, 0
        if settings.serves_on_gpus:  # For every replica that it may be scaled to.
            room, gpus = room_for(settings, self.inspection, settings.max_replicas)
        if gpus > room:  # It would wait for ever, and all behind it too.
            raise Failure(
                "platform",
                f"It needs {gpus} GPUs, and services now have only {room} in all.",
                "Raise PADDOCK_MAX_GPUS and clear the task, or resubmit a smaller model.",
            )
        with self.while_wanted() as (session, row):
            place = capacity.request(session, row.id, room, gpus=gpus)
        self.patience = min(place * _SECONDS_A_PLACE, _MOST_PATIENCE)
        wanted = f"{gpus} of the {room} GPU(s) for services" if gpus else f"one of {room} service slots"
        return f"{wanted}, number {place} in the queue (deactivating a model frees room)" if place else None

    def glance(self) -> object:
        return _ledger(self.registry, int(time.monotonic() / _LEDGER_SECONDS))


@lru_cache(maxsize=1)
def _ledger(registry: Registry, period: int) -> object:
    """All who wait in one triggerer share one look at the ledger in each period."""
    with registry.reading() as session:
        return capacity.entries(session)


class _OfAService(Step):
    @property
    def purpose(self) -> Purpose:
        """Which of the submission's services it is about."""
        return Purpose.SERVICE

    @property
    def service_name(self) -> str:
        return service_for(self.row.service_name, self.purpose)


class ServiceStep(_OfAService):
    """A step that needs the service. Each waits for it, since a restart of Paddock makes it load again."""

    _state = ServiceState(phase="absent")  # As `acquire` last saw it.

    def acquire(self) -> str | None:
        row = self.row
        self._state = self.services.state(self.service_name)
        stage = timeline.find(row, self.name)
        if self._state.phase != "starting" or stage is None:
            return None
        # Counted from the service's own start, the time that Paddock was down is not held against it.
        waited = now() - max(stage.started_at, self._state.started_at or stage.started_at)
        limit = self.settings.start_timeout if self._state.trouble else self.settings.ready_timeout
        return (
            (self._state.awaited or "the service to load the model")
            if waited.total_seconds() < limit
            else None
        )

    def require_ready(self) -> None:
        if self._state.phase == "ready":
            return
        if self._state.phase == "absent":
            raise _cleaned_up()
        code, lines = self._state.exit_code, self.services.log(self.service_name, SHOWN_LOG_LINES)
        tail = "\n".join(["Its last log lines:", *lines]) if lines else "It logged nothing."
        if code == EXIT_UNUSABLE_MODEL:
            raise Failure(
                "submitter", f"The service cannot load the model. {tail}", "Mend it, then resubmit."
            )
        if trouble := self._state.trouble:
            raise Failure(
                trouble.fault, f"{trouble.message} {tail}" if lines else trouble.message, trouble.advice
            )
        if code is not None:
            raise Failure(
                "platform", f"The service {describe_exit(code)}. {tail}", "Mend the cause, then resubmit."
            )
        doing = (
            f"it was still waiting for {self._state.awaited}"
            if self._state.awaited
            else "it was still loading"
        )
        began = self._state.started_at is not None
        raise Failure(
            "platform",
            f"The service was not ready within {self.settings.ready_timeout:g} s: "
            f"{doing if began else 'it never started'}. {tail}",
            "Raise PADDOCK_READY_TIMEOUT." if began else "Check that what runs the services is up.",
        )


class Deploy(_OfAService):
    name = "deploy"
    reads_the_hub = True

    def request(self) -> DeployRequest | None:
        row, submission, inspection = self.row, self.submission, self.inspection
        with self.registry.reading() as session:
            if not capacity.holds(session, row.id, self.purpose):
                raise _cleaned_up()
        if (artifact := artifacts.sealed(row)) is None:
            raise Failure("platform", "It has no sealed artifact.", "Clear quantize and what follows it.")
        reward = inspection.reward
        spec = ServiceSpec(
            name=self.service_name,
            model_uri=files_of(self.store, artifact).uri,
            end_tokens=inspection.end_tokens,
            formatter=inspection.formatter,
            generation_params=inspection.fill(submission).generation_params,
            reward_uri=self.store.at("rewards", address(reward, "none")).uri if reward else None,
            reward_formatter=submission.reward_formatter,
            precision=self._keep_precision(),
            max_waiting=self.settings.max_waiting,
        )
        settings = self.settings
        if self.purpose == Purpose.PROFILER:
            settings = settings.model_copy(update={"min_replicas": 1, "max_replicas": 1})
        sizing = sizing_of(settings, inspection)
        blueprint = Blueprint.of(settings, row.id, sizing) if settings.on_cluster else None
        return DeployRequest(
            services_uri=settings.services_uri, spec=spec, reward=reward, blueprint=blueprint
        )

    def _keep_precision(self) -> Precision:
        """A model's ratings were earned in the precision of its first deployment, whatever is set now."""
        row = self.row
        if row.precision and row.status != Status.PENDING:
            return cast(Precision, row.precision)
        # The registry has none for a model that an earlier release deployed, but its request is still there.
        first = self.documents_of(Deploy.name).load(REQUEST, DeployRequest)
        precision = (
            first.spec.precision if first and row.status != Status.PENDING else self.settings.precision
        )
        if not self.settings.serves_on_gpus:
            with self.while_wanted() as (_, row):
                row.precision = precision
        return precision

    def conclude(self, result: Json | None) -> Conclusion:
        deployed = Deployed.model_validate(result)
        try:
            with self.while_wanted() as (_, row):
                row.service_url = deployed.url
        except Failure:  # `settle` has been and gone, so what this run made is its own to remove.
            if not self.settings.on_cluster:  # A worker has no such right, and its pod was removed first.
                self.services.remove(self.service_name)
            raise
        return Conclusion(deployed.model_dump())


class WaitReady(ServiceStep):
    name = "wait_ready"

    def conclude(self, result: Json | None) -> Conclusion:
        self.require_ready()
        with self.while_wanted() as (_, row):
            if self.purpose == Purpose.SERVICE:
                row.service_url = self._state.url
        self.log(f"The service is ready at {self._state.url}")
        return Conclusion()


class StressCheck(ServiceStep):
    name = "stress_check"
    is_long = True

    def request(self) -> StressRequest:
        self.require_ready()
        row, settings = self.row, self.settings
        return StressRequest(
            predict_url=row.predict_url,
            requests=settings.stress_requests,
            timeout=settings.stress_timeout,
            rounds=settings.stress_rounds,
            p95_limit=settings.stress_p95_limit,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        stress = StressResult.model_validate(result)
        return Conclusion(stress.figures.model_dump(), stress.failure)


class GoLive(ServiceStep):
    name = "go_live"

    def perform(self, run_stage: RunStage, *, last_try: bool = True) -> Conclusion:
        # An earlier try got this far. To skip would skip the score and the profile too.
        if (row := self.row).status == Status.DEPLOYED:
            return Conclusion({"predict_url": row.predict_url})
        return super().perform(run_stage, last_try=last_try)

    def conclude(self, result: Json | None) -> Conclusion:
        self.require_ready()
        with self.while_wanted() as (session, row):
            submissions.move(
                session,
                row,
                Status.PENDING,
                Status.DEPLOYED,
                actor=NO_USER,
                reason="passed the stress check",
            )
            row.ineligible_reason = ineligible_reason(self.settings, row)
            metrics = {"predict_url": row.predict_url}
            # In the same transaction, so that no deployed record has a stage that is still running.
            if stage := timeline.find(row, self.name):
                timeline.finish(stage, StageState.SUCCESS, metrics)
        self.log(f"{row.id} is live")
        return Conclusion(metrics)
