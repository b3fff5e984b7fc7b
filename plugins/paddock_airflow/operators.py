"""Operators that perform a step. None has a templated field, so a submitter's text is never evaluated."""

from collections.abc import Callable
from typing import Any

from airflow.sdk import BaseOperator, BaseSensorOperator, Context
from airflow.sdk.exceptions import AirflowException, AirflowFailException, AirflowSkipException
from airflow.sdk.log import mask_secret

from paddock.airflow_client import SUBMIT_DAG
from paddock.documents import require_known
from paddock.errors import Failure, Refusal, diagnose
from paddock.pipeline.settling import Settle
from paddock.pipeline.work import NO_USER, OWN_CONF_KEYS, Conclusion, Run, Skip, Wait, Work
from paddock.settings import Settings
from paddock.stages import runner
from paddock.stages.contracts import Outcome, Request
from paddock.submission.dialects import tokens_in
from paddock_airflow.connections import connections_of, hub_token, judge_key, s3_access
from paddock_airflow.triggers import StepTrigger
from quantizer.downloads import DOWNLOADS_VARIABLE


class StepOperator(BaseOperator):
    """Performs a step in the worker, defers while it waits, and returns its metrics as XCom."""

    def __init__(self, *, step_class: type[Work], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.step_class = step_class

    @property
    def step_path(self) -> str:
        return f"{self.step_class.__module__}.{self.step_class.__name__}"

    def execute(self, context: Context, event: object = None) -> Any:
        def perform(step: Work, last_try: bool) -> Conclusion:
            step.has_waited = event is not None
            step.resume(lambda: _will_settle(context))
            return step.perform(lambda request: self.run_stage(step, request), last_try=last_try)

        return self.report(context, perform)

    def report(self, context: Context, work: Callable[[Work, bool], Conclusion]) -> Any:
        """Do the work, and tell Airflow how it went."""
        run, instance = context["dag_run"], context["ti"]
        for token in tokens_in(run.conf or {}):
            mask_secret(token)
        try:
            step = self.open_step(Settings.load(), context, user_of(context))
            conclusion = work(step, instance.try_number > instance.max_tries)
        except Wait:
            self.defer(trigger=StepTrigger(self.step_path, step.subject), method_name="execute")
        except Skip as skip:
            raise AirflowSkipException(str(skip)) from None
        except (Failure, Refusal) as error:
            conclusion = Conclusion(failure=diagnose(error))

        # Airflow pushes nothing for a task that fails, nor for a pod without an XCom sidecar.
        if conclusion.metrics and (conclusion.failure or not self.do_xcom_push):
            instance.xcom_push("return_value", conclusion.metrics)
        if conclusion.failure is None:
            return conclusion.metrics or None
        raise (AirflowException if conclusion.failure.transient else AirflowFailException)(
            str(conclusion.failure)
        )

    def open_step(self, settings: Settings, context: Context, user: str) -> Work:
        return self.step_class.of_run(settings, run_of(settings, context, user), connections_of(settings))

    def run_stage(self, step: Work, request: Request) -> Outcome:
        raise TypeError(f"{step.name} runs a stage, so its task must be made by `stage()`")


class RegisterOperator(StepOperator):
    """Gives the run its submission."""


class StepSensor(StepOperator, BaseSensorOperator):
    """A step that only waits. It always defers, and has no timeout but the step's own."""


class SubprocessStageOperator(StepOperator):
    """Runs the step's stage as a subprocess of the worker."""

    _running: Work | None = None

    def run_stage(self, step: Work, request: Request) -> Outcome:
        self._running, settings = step, step.settings
        reads_s3 = "s3://" in request.model_dump_json()
        secrets, environment = s3_access(settings) if reads_s3 else ({}, {})
        secrets |= hub_token(settings) if step.reads_the_hub else {}
        secrets |= judge_key(settings) if step.asks_a_judge else {}
        environment[DOWNLOADS_VARIABLE] = str(settings.downloads)
        return runner.run_in_subprocess(
            request, step.documents, step, secrets, environment, step.is_wanted, step.timeout
        )

    def on_kill(self) -> None:
        if self._running:
            runner.stop(self._running.documents)


def user_of(context: Context) -> str:
    return context["dag_run"].triggering_user_name or NO_USER


def run_of(settings: Settings, context: Context, user: str) -> Run:
    def is_going(dag: str, run_id: str) -> bool:
        return bool(
            context["ti"].get_dr_count(
                settings.dag_prefix + dag, run_ids=[run_id], states=["queued", "running"]
            )
        )

    run = context["dag_run"]
    if run.dag_id != settings.dag_prefix + SUBMIT_DAG:  # `register` lists all that is wrong with its conf.
        require_known(run.conf or {}, [*context["dag"].params, *OWN_CONF_KEYS])
    return Run(run.run_id, user, run.conf or {}, is_scheduled=not run.triggering_user_name, is_going=is_going)


def _will_settle(context: Context) -> bool:
    instance, run_id = context["ti"], context["run_id"]
    states = instance.get_task_states(instance.dag_id, task_ids=[Settle.name], run_ids=[run_id])
    return not states.get(run_id, {}).get(Settle.name)
