"""Start a run of one of Paddock's DAGs, and wait for it."""

import time
from collections.abc import Iterable

from paddock.airflow_client import AirflowClient
from paddock.cli.airflow import connect, require_running
from paddock.cli.output import say, stderr
from paddock.errors import Failure
from paddock.pipeline.accepting import Accept
from paddock.registry.database import open_registry
from paddock.registry.record import read_record
from paddock.registry.tables import now
from paddock.settings import Settings


def has_succeeded(settings: Settings, airflow: AirflowClient, dag: str, run_id: str) -> bool:
    """Wait for the run's end."""
    dag_id = airflow.dag_id(dag)
    with stderr.status(f"Waiting for {dag_id}"):
        while (state := airflow.run_state(dag_id, run_id)) not in ("success", "failed"):
            require_running(settings)
            time.sleep(0.5)
    return state == "success"


def act_on(
    settings: Settings, dag: str, accept: Accept, submission_id: str, steps: Iterable[str], *, wait: bool
) -> None:
    """Have an action accepted. If its run fails, so does this, with the cause that `steps` gave."""
    airflow, started = connect(settings), now()
    run_id = accept(settings, airflow, submission_id)
    if not wait:
        return say(f"Started the run {run_id} of {airflow.dag_id(dag)}.")
    if has_succeeded(settings, airflow, dag, run_id):
        return None
    for stage in filter(None, map(read_record(open_registry(settings), submission_id).stage, steps)):
        if stage.failure and stage.started_at >= started:
            raise Failure("platform", stage.failure.message, stage.failure.advice)
    raise Failure("platform", f"The run {run_id} of {dag} failed.", "Read its tasks' logs in Airflow.")
