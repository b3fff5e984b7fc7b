"""`deactivate`, `redeploy` and `teardown`."""

from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, SubmissionId, say
from paddock.cli.records import present, show
from paddock.cli.remote import remote, whole
from paddock.errors import Failure
from paddock.registry.status import Status

if TYPE_CHECKING:
    from paddock.pipeline.step import Step
    from paddock.settings import Settings

_Wait = Annotated[bool, typer.Option("--wait", help="Return only once it is done.")]


def deactivate(submission_id: SubmissionId, wait: _Wait = False, as_json: AsJson = False) -> None:
    """Stop a deployed model's service and free its room. Its artifact is kept, for `redeploy`."""
    from paddock.settings import Settings

    if client := remote():
        return present(whole(client.deactivate(submission_id, wait=wait)), as_json)
    stop_service(Settings.load(), submission_id, wait=wait)
    return show(submission_id, as_json=as_json)


def redeploy(submission_id: SubmissionId, wait: _Wait = False, as_json: AsJson = False) -> None:
    """Serve an inactive model again, from the artifact that was kept."""
    from paddock.airflow_client import JOB_DAGS
    from paddock.cli.runs import act_on
    from paddock.pipeline import accepting
    from paddock.pipeline.redeploying import EndRedeploy, Readmit
    from paddock.settings import Settings

    if client := remote():
        return present(whole(client.redeploy(submission_id, wait=wait)), as_json)
    settings = Settings.load()
    row = as_its_task(Readmit, settings, {"submission_id": submission_id}).row
    steps = (*EndRedeploy.stops, EndRedeploy.name)
    act_on(settings, JOB_DAGS["redeploy"], accepting.redeploy, row.id, steps, wait=wait)
    return _show_once(settings, row.id, Status.DEPLOYED if wait else None, as_json)


def teardown(submission_id: SubmissionId, wait: _Wait = False, as_json: AsJson = False) -> None:
    """Remove a model's service and, unless another submission uses them, its files. Its record stays."""
    from paddock.airflow_client import JOB_DAGS
    from paddock.cli.runs import act_on
    from paddock.pipeline import accepting
    from paddock.pipeline.tearing_down import TEARDOWN, RemoveServices
    from paddock.settings import Settings

    if client := remote():
        return present(whole(client.teardown(submission_id, wait=wait)), as_json)
    settings = Settings.load()
    row = as_its_task(RemoveServices, settings, {"submission_id": submission_id}).row
    if row.status == Status.TORNDOWN:
        say(f"{row.id} has been torn down already.")
    else:
        act_on(settings, JOB_DAGS["teardown"], accepting.teardown, row.id, TEARDOWN, wait=wait)
    return _show_once(settings, row.id, Status.TORNDOWN if wait else None, as_json)


def stop_service(settings: "Settings", submission_id: str, *, wait: bool) -> None:
    from paddock.airflow_client import DEACTIVATE_DAG
    from paddock.cli.airflow import is_embedded
    from paddock.cli.runs import act_on
    from paddock.pipeline import accepting
    from paddock.pipeline.settling import Deactivate

    step = as_its_task(Deactivate, settings, {"submission_id": submission_id})
    if is_embedded(settings):
        perform_here(step)  # This works while Paddock is down, too.
    else:
        act_on(settings, DEACTIVATE_DAG, accepting.deactivate, step.subject, [step.name], wait=wait)


def as_its_task(kind: "type[Step]", settings: "Settings", conf: dict[str, str]) -> "Step":
    """The step as Airflow would open it, so that what its task would refuse is refused at once."""
    from paddock.cli.airflow import user_of
    from paddock.pipeline.step import Run

    return kind.of_run(settings, Run("", user_of(settings), conf))


def perform_here(step: "Step") -> None:
    from paddock.stages.runner import run_in_subprocess

    if failure := step.perform(lambda request: run_in_subprocess(request, step.documents, step)).failure:
        raise Failure.of(failure)


def _show_once(settings: "Settings", submission_id: str, wanted: Status | None, as_json: bool) -> None:
    """A run succeeds with nothing to do if another holds the job, or has overtaken it."""
    from paddock.registry.database import open_registry
    from paddock.registry.record import read_record

    status = read_record(open_registry(settings), submission_id).status
    if wanted and status != wanted:
        message = f"{submission_id} is {status}: another run is doing this already, or has overtaken it."
        raise Failure("platform", message, "Follow it with `paddock show`.")
    show(submission_id, as_json=as_json)
