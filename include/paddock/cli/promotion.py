"""`promote`, `pin` and `unpin`."""

from contextlib import suppress
from typing import Annotated

import typer

from paddock.cli.lifecycle import conclude
from paddock.cli.output import AsJson, SubmissionId, say
from paddock.cli.reach import reach
from paddock.cli.records import present
from paddock.errors import NotFound, Refusal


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

    Every command then takes the name for an id.
    """
    if bool(submission_id) + rollback + remove != 1:
        raise Refusal("Give one of an ID, --rollback and --remove.")
    paddock, before = reach(), None
    with suppress(NotFound):
        before = paddock.get(name).submission_id
    move = paddock.roll_back if rollback else paddock.remove_name
    started = paddock.promote(submission_id, name) if submission_id else move(name)
    conclude(paddock, started, True, as_json)
    if before and (remove or before != started.submission_id):
        say(f"{before} no longer has the name, and stays pinned until `paddock unpin` frees it.")


def pin(submission_id: SubmissionId, as_json: AsJson = False) -> None:
    """Keep a model from being retired or torn down on a schedule."""
    present(reach().pin(submission_id, True), as_json)


def unpin(submission_id: SubmissionId, as_json: AsJson = False) -> None:
    """Let a model be retired again."""
    present(reach().pin(submission_id, False), as_json)
