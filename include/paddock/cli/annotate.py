"""`annotate`."""

from typing import Annotated

import typer

from paddock.cli.output import AsJson, SubmissionId
from paddock.cli.reach import reach
from paddock.cli.records import present
from paddock.errors import Refusal


def annotate(
    submission_id: SubmissionId,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set this tag.")] = None,
    untag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Remove this tag.")] = None,
    notes: Annotated[str | None, typer.Option(help="Replace the notes. Empty text removes them.")] = None,
    as_json: AsJson = False,
) -> None:
    """Edit a submission's tags and notes."""
    if not (tag or untag) and notes is None:
        raise Refusal("Give --tag, --untag or --notes.")
    tags: dict[str, str | None] = dict.fromkeys(untag or ())
    for each in tag or ():
        name, has_value, value = each.partition("=")
        if not has_value:
            raise Refusal(f"--tag: {each[:80]} needs a value, as in run=17.")
        tags[name.strip()] = value
    present(reach().annotate(submission_id, tags=tags, notes=notes), as_json, with_stages=False)
