"""From a sealed artifact to a live service: `admit`, `deploy`, `wait_ready`, `stress_check`, `go_live`."""

from paddock.errors import Failure
from paddock.pipeline.building import files_of
from paddock.pipeline.step import Conclusion, Step
from paddock.processes import describe_exit
from paddock.registry import artifacts, capacity, submissions, timeline
from paddock.registry.status import StageState, Status
from paddock.registry.tables import Json, now
from paddock.serving.spec import EXIT_UNUSABLE_MODEL, ServiceSpec, ServiceState, predict_url
from paddock.stages.contracts import Deployed, DeployRequest, StressRequest, StressResult
from paddock.store.artifacts import address

SHOWN_LOG_LINES = 15


def _cleaned_up() -> Failure:
    return Failure(
        "platform",
        "Its service and slot were given up when the submission failed.",
        "Clear admit and what follows it, or resubmit.",
    )


class Admit(Step):
    name = "admit"

    def acquire(self) -> str | None:
        with self.while_pending() as (session, row):
            place = capacity.request(session, row.id, self.settings.max_services)
        if not place:
            return None
        return (
            f"one of {self.settings.max_services} service slots, number {place} in the queue "
            "(`paddock deactivate` frees one)"
        )


class ServiceStep(Step):
    """A step that needs the service. Each waits for it, since a restart of Paddock makes it load again."""

    _state = ServiceState(phase="absent")  # As `acquire` last saw it.

    def acquire(self) -> str | None:
        row = self.row
        self._state = self.services.state(row.service_name)
        stage = timeline.find(row, self.name)
        if self._state.phase != "starting" or stage is None:
            return None
        # Counted from the service's own start, the time that Paddock was down is not held against it.
        waited = now() - max(stage.started_at, self._state.started_at or stage.started_at)
        return (
            "the service to load the model" if waited.total_seconds() < self.settings.ready_timeout else None
        )

    def require_ready(self) -> None:
        if self._state.phase == "ready":
            return
        if self._state.phase == "absent":
            raise _cleaned_up()
        code, lines = self._state.exit_code, self.services.log(self.row.service_name, SHOWN_LOG_LINES)
        tail = "\n".join(["Its last log lines:", *lines]) if lines else "It logged nothing."
        if code == EXIT_UNUSABLE_MODEL:
            raise Failure(
                "submitter", f"The service cannot load the model. {tail}", "Mend it, then resubmit."
            )
        if code is not None:
            raise Failure(
                "platform", f"The service {describe_exit(code)}. {tail}", "Mend the cause, then resubmit."
            )
        raise Failure(
            "platform",
            f"The service was not ready within {self.settings.ready_timeout:g} s. {tail}",
            "If it was still loading, raise PADDOCK_READY_TIMEOUT. If it never started, restart Paddock.",
        )


class Deploy(Step):
    name = "deploy"
    reads_the_hub = True

    def request(self) -> DeployRequest:
        row, submission, inspection = self.row, self.submission, self.inspection
        with self.registry.reading() as session:
            if not capacity.holds(session, row.id):
                raise _cleaned_up()
        if (artifact := artifacts.sealed(row)) is None:
            raise Failure("platform", "It has no sealed artifact.", "Clear quantize and what follows it.")
        reward = inspection.reward
        spec = ServiceSpec(
            name=row.service_name,
            model_uri=files_of(self.store, artifact).uri,
            end_tokens=inspection.end_tokens,
            formatter=inspection.formatter,
            generation_params=submission.generation_params,
            reward_uri=self.store.at("rewards", address(reward, "none")).uri if reward else None,
            reward_formatter=submission.reward_formatter,
        )
        return DeployRequest(services_uri=self.settings.services_uri, spec=spec, reward=reward)

    def conclude(self, result: Json | None) -> Conclusion:
        deployed = Deployed.model_validate(result)
        try:
            with self.while_pending() as (_, row):
                row.service_url = deployed.url
        except Failure:  # `settle` has been and gone, so what this run made is its own to remove.
            self.services.remove(self.row.service_name)
            raise
        return Conclusion(deployed.model_dump())


class WaitReady(ServiceStep):
    name = "wait_ready"

    def conclude(self, result: Json | None) -> Conclusion:
        self.require_ready()
        self.log("The service is ready")
        return Conclusion()


class StressCheck(ServiceStep):
    name = "stress_check"

    def request(self) -> StressRequest:
        self.require_ready()
        row, settings = self.row, self.settings
        return StressRequest(
            predict_url=predict_url(str(row.service_url), row.service_name),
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

    def conclude(self, result: Json | None) -> Conclusion:
        self.require_ready()
        with self.while_pending() as (session, row):
            submissions.move(
                session,
                row,
                Status.PENDING,
                Status.DEPLOYED,
                actor="airflow",
                reason="passed the stress check",
            )
            metrics = {"predict_url": predict_url(str(row.service_url), row.service_name)}
            # In the same transaction, so that no deployed record has a stage that is still running.
            if stage := timeline.find(row, self.name):
                timeline.finish(stage, StageState.SUCCESS, metrics)
        self.log(f"{row.id} is live")
        return Conclusion(metrics)
