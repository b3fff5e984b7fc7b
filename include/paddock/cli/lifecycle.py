"""`deactivate`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, SubmissionId, say, stderr
from paddock.cli.records import show
from paddock.errors import Failure

if TYPE_CHECKING:
    from paddock.settings import Settings


def deactivate(
    submission_id: SubmissionId,
    wait: Annotated[
        bool, typer.Option("--wait", help="Return once it is gone, as `up`'s always does.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Stop a deployed model's service and free its room. Its artifact is kept, for `resubmit` to reuse."""
    from paddock.settings import Settings

    stop_service(Settings.load(), submission_id, wait=wait)
    show(submission_id, as_json=as_json)


def stop_service(settings: "Settings", submission_id: str, *, wait: bool) -> None:
    from paddock.cli.airflow import is_embedded
    from paddock.local.configuration import USERNAME
    from paddock.pipeline.settling import Deactivate
    from paddock.stages.runner import run_in_subprocess

    if not is_embedded(settings):
        return _through_airflow(settings, submission_id, wait)
    step = Deactivate(settings, submission_id, actor=USERNAME)  # This works while Paddock is down, too.
    if failure := step.perform(lambda request: run_in_subprocess(request, step.documents, step)).failure:
        raise Failure.of(failure)
    return None


def _through_airflow(settings: "Settings", submission_id: str, wait: bool) -> None:
    from paddock.airflow_client import DEACTIVATE_DAG
    from paddock.cli.airflow import connect
    from paddock.errors import Diagnosis
    from paddock.pipeline.settling import Deactivate
    from paddock.pipeline.step import Run
    from paddock.registry import timeline

    airflow, conf = connect(settings), {"submission_id": submission_id}
    step = Deactivate.of_run(settings, Run("", airflow.login.username, conf))  # Refuses as its task would.
    step.require_possible(step.row)
    dag_id = airflow.dag_id(DEACTIVATE_DAG)
    run_id = airflow.trigger(dag_id, None, conf)
    if not wait:
        return say(f"Asked for it in the run {run_id} of {dag_id}.")
    with stderr.status("Waiting for the service to go"):
        while (state := airflow.run_state(dag_id, run_id)) not in ("success", "failed"):
            time.sleep(1)
    if state == "success":
        return None
    if (stage := timeline.find(step.row, step.name)) and stage.failure:
        raise Failure.of(Diagnosis.model_validate(stage.failure))
    raise Failure("platform", f"The run {run_id} of {dag_id} failed.", "Read its task's log in Airflow.")
