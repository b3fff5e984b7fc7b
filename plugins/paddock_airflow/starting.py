"""Operators that start a run of another of Paddock's DAGs, and do not wait for it."""

from collections.abc import Sequence
from typing import Any

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowSkipException

from paddock.pipeline.step import submission_of_run
from paddock.settings import Settings


class StartMeasuring(TriggerDagRunOperator):
    """For the submission of its own run."""

    template_fields: Sequence[str] = ()

    def __init__(self, *, job: str, **kwargs: Any) -> None:
        super().__init__(logical_date=None, skip_when_already_exists=True, **kwargs)
        self.job = job

    def execute(self, context: Context) -> Any:
        settings, run = Settings.load(), context["dag_run"]
        if self.job not in settings.measure:
            raise AirflowSkipException(f"PADDOCK_MEASURE leaves out the {self.job}.")
        submission_id = submission_of_run(settings, run.run_id, run.triggering_user_name or "airflow")
        self.trigger_run_id, self.conf = submission_id, {"submission_id": submission_id}
        return super().execute(context)
