"""Operators that perform a step. None has a templated field, so a submitter's text is never evaluated."""

from typing import Any

from airflow.sdk import BaseOperator, BaseSensorOperator, Connection, Context
from airflow.sdk.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowNotFoundException,
    AirflowSkipException,
)
from airflow.sdk.log import mask_secret

from paddock.errors import Failure
from paddock.pipeline.registration import Register, submission_of_run
from paddock.pipeline.settling import Settle
from paddock.pipeline.step import Skip, Step, Wait
from paddock.settings import Settings
from paddock.stages import runner
from paddock.stages.contracts import Outcome, Request
from paddock.submission.dialects import tokens_in
from paddock_airflow.triggers import StepTrigger


class StepOperator(BaseOperator):
    """Performs a step in the worker, defers while it waits, and returns its metrics as XCom."""

    def __init__(self, *, step_class: type[Step], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.step_class = step_class

    def execute(self, context: Context, event: object = None) -> Any:
        run, instance = context["dag_run"], context["ti"]
        for token in tokens_in(run.conf or {}):
            mask_secret(token)
        try:
            step = self.open_step(Settings.load(), context, run.triggering_user_name or "airflow")
            step.resume(lambda: _will_settle(context))
            conclusion = step.perform(
                lambda request: self.run_stage(step, request),
                last_try=instance.try_number > instance.max_tries,
            )
        except Wait:
            step_class = f"{self.step_class.__module__}.{self.step_class.__name__}"
            self.defer(trigger=StepTrigger(step_class, step.submission_id), method_name="execute")
        except Skip as skip:
            raise AirflowSkipException(str(skip)) from None
        except Failure as failure:
            raise AirflowFailException(str(failure)) from None

        if conclusion.failure is None:
            return conclusion.metrics or None
        if conclusion.metrics:
            instance.xcom_push("return_value", conclusion.metrics)
        raise (AirflowException if conclusion.failure.transient else AirflowFailException)(
            str(conclusion.failure)
        )

    def open_step(self, settings: Settings, context: Context, user: str) -> Step:
        return self.step_class(settings, submission_of_run(settings, context["run_id"], user))

    def run_stage(self, step: Step, request: Request) -> Outcome:
        raise TypeError(f"{step.name} runs a stage, so its task must be made by `stage()`")


class RegisterOperator(StepOperator):
    def open_step(self, settings: Settings, context: Context, user: str) -> Step:
        return Register(settings, context["run_id"], user, context["dag_run"].conf or {})


class StepSensor(StepOperator, BaseSensorOperator):
    """A step that only waits. It always defers, and has no timeout but the step's own."""


class SubprocessStageOperator(StepOperator):
    """Runs the step's stage as a subprocess of the worker."""

    _running: Step | None = None

    def run_stage(self, step: Step, request: Request) -> Outcome:
        self._running = step
        secrets = _hub_token(step.settings.hf_connection) if step.reads_the_hub else {}
        return runner.run_in_subprocess(request, step.documents, step, secrets)

    def on_kill(self) -> None:
        if self._running:
            runner.stop(self._running.documents)


def _will_settle(context: Context) -> bool:
    instance, run_id = context["ti"], context["run_id"]
    states = instance.get_task_states(instance.dag_id, task_ids=[Settle.name], run_ids=[run_id])
    return not states.get(run_id, {}).get(Settle.name)


def _hub_token(connection_id: str) -> dict[str, str]:
    try:
        token = Connection.get(connection_id).password
    except AirflowNotFoundException:
        return {}
    return {"HF_TOKEN": token.strip()} if token and token.strip() else {}
