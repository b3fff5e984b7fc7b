"""`show`, `list` and `logs`."""

from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import EXIT_FAILED, AsJson, SubmissionId, Wait, emit
from paddock.cli.reach import only_here, reach
from paddock.contracts.status import Status

if TYPE_CHECKING:
    from paddock import client
    from paddock.contracts.record import Record


def show(submission_id: SubmissionId, wait: Wait = False, as_json: AsJson = False) -> None:
    """Show a submission's record."""
    from paddock.cli.watch import watch

    record = watch(reach(), submission_id) if wait else reach().get(submission_id)
    present(record, as_json, with_stages=not wait)
    if wait and record.status == Status.FAILED:
        raise typer.Exit(EXIT_FAILED)


def present(record: "Record | client.Record", as_json: bool, *, with_stages: bool = True) -> None:
    from paddock.cli.views import record_view, typed

    emit(as_json, shown := typed(record), record_view(shown, with_stages=with_stages))


def list_(
    status: Annotated[Status | None, typer.Option(help="Only those in this status.")] = None,
    group: Annotated[str | None, typer.Option(help="Only those in this ranking group.")] = None,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=VALUE]", help="Only those with this tag.")
    ] = None,
    search: Annotated[
        str | None, typer.Option(help="A part of the id, name, repo, owner, tags or notes.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the submissions, newest first."""
    from paddock.cli.views import list_view, typed

    records = [*map(typed, reach().models(status=status, group=group, search=search, tags=tag or ()))]
    empty = f"Nothing is {status}." if status else "No submissions yet. Start with `paddock submit REPO`."
    empty = "No submission matches." if group or tag or search else empty
    emit(as_json, records, list_view(records) if records else empty)


def logs(
    submission_id: SubmissionId,
    service: Annotated[bool, typer.Option("--service", help="The running service's log instead.")] = False,
    as_json: AsJson = False,
    everything: Annotated[
        bool, typer.Option("--all", help="With the events and manifests of pods that ended well.")
    ] = False,
) -> None:
    """Print a submission's own log."""
    if service:
        texts = only_here("--service").service_log(submission_id)
        emit(as_json, [{"text": text} for text in texts], "\n".join(texts) or "It has no service.")
        return
    lines = list(reach().logs(submission_id, everything=everything))
    texts = [f"{line.time.astimezone():%F %T} {line.stage:<12} {line.text}" for line in lines]
    emit(as_json, lines, "\n".join(texts) or "Its run has not started yet.")
