"""`promote`, `pin` and `unpin`."""

from functools import partial
from typing import Annotated

import typer

from paddock.cli.lifecycle import as_its_task, perform_here
from paddock.cli.output import AsJson, SubmissionId, say
from paddock.cli.records import present, show
from paddock.cli.remote import remote, whole
from paddock.errors import Refusal


def promote(
    name: Annotated[str, typer.Option("--as", metavar="NAME", help="The stable name, such as production.")],
    submission_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A deployed model.")] = None,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Point it at the model that it named before.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the name away.")] = False,
    as_json: AsJson = False,
) -> None:
    """Pin a deployed model and point a stable name at it.

    `chat`, `show`, `logs` and `resubmit` take the name for an id.
    """
    from paddock.airflow_client import PROMOTE_DAG
    from paddock.cli.runs import act_on
    from paddock.pipeline import accepting
    from paddock.pipeline.promoting import Promote
    from paddock.registry import aliases
    from paddock.registry.database import open_registry
    from paddock.registry.tables import AliasRow
    from paddock.settings import Settings

    if bool(submission_id) + rollback + remove != 1:
        raise Refusal("Give one of an ID, --rollback and --remove.")
    if client := remote():
        move = client.roll_back if rollback else client.remove_name
        return present(whole(client.promote(submission_id, name) if submission_id else move(name)), as_json)
    settings = Settings.load()
    with open_registry(settings).reading() as session:
        before = session.get(AliasRow, name)
        target = submission_id or (
            aliases.previous(session, name) if rollback else aliases.get(session, name).submission_id
        )
    conf = {
        "submission_id": target,
        "name": name,
        "action": "rollback" if rollback else "remove" if remove else "promote",
    }
    step = as_its_task(Promote, settings, conf)
    if settings.on_cluster:
        accept = partial(accepting.promote, name=name, action=conf["action"])
        act_on(settings, PROMOTE_DAG, accept, step.subject, [step.name], wait=True)
    else:
        perform_here(step)
    if before and (remove or before.submission_id != target):
        say(
            f"{before.submission_id} no longer has the name, and stays pinned until `paddock unpin` frees it."
        )
    return show(target, as_json=as_json)


def pin(submission_id: SubmissionId, as_json: AsJson = False) -> None:
    """Keep a model from being retired or torn down on a schedule."""
    _set_pin(submission_id, True, as_json)


def unpin(submission_id: SubmissionId, as_json: AsJson = False) -> None:
    """Let a model be retired again."""
    _set_pin(submission_id, False, as_json)


def _set_pin(submission_id: str, pinned: bool, as_json: bool) -> None:
    from paddock.pipeline.promoting import Promote
    from paddock.registry import aliases
    from paddock.settings import Settings

    if client := remote():
        return present(whole(client.pin(submission_id, pinned)), as_json)
    step = as_its_task(Promote, Settings.load(), {"submission_id": submission_id})
    with step.changing() as (session, row):
        aliases.set_pin(session, row, pinned, step.run.user)
    return show(submission_id, as_json=as_json)
