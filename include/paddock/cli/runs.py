"""Start a run of one of Paddock's DAGs, and wait for it."""

import time
from collections.abc import Iterable
from typing import Any

from paddock.cli.airflow import connect, require_running
from paddock.cli.output import say, stderr
from paddock.errors import Failure
from paddock.registry.database import open_registry
from paddock.registry.record import read_record
from paddock.registry.tables import now
from paddock.settings import Settings


def run_to_end(settings: Settings, dag: str, conf: dict[str, Any]) -> tuple[str, bool]:
    """The run's id, and whether it succeeded."""
    airflow = connect(settings)
    dag_id = airflow.dag_id(dag)
    run_id = airflow.start(dag, conf)
    with stderr.status(f"Waiting for {dag_id}"):
        while (state := airflow.run_state(dag_id, run_id)) not in ("success", "failed"):
            require_running(settings)
            time.sleep(0.5)
    return run_id, state == "success"


def act_on(settings: Settings, dag: str, conf: dict[str, Any], steps: Iterable[str], *, wait: bool) -> None:
    """Run a DAG for the conf's submission. If it fails, so does this, with the cause that `steps` gave."""
    if not wait:
        airflow = connect(settings)
        return say(
            f"Started the run {airflow.trigger(airflow.dag_id(dag), None, conf)} of {airflow.dag_id(dag)}."
        )
    started = now()
    run_id, succeeded = run_to_end(settings, dag, conf)
    if succeeded:
        return None
    for stage in filter(None, map(read_record(open_registry(settings), conf["submission_id"]).stage, steps)):
        if stage.failure and stage.started_at >= started:
            raise Failure("platform", stage.failure.message, stage.failure.advice)
    raise Failure("platform", f"The run {run_id} of {dag} failed.", "Read its tasks' logs in Airflow.")
