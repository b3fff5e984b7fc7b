"""`show`, `list` and `logs`."""

from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import EXIT_FAILED, AsJson, SubmissionId, Wait, emit
from paddock.cli.remote import refuse_remote, remote, whole
from paddock.registry.status import Status

if TYPE_CHECKING:
    from paddock.registry.record import Record

SERVICE_LOG_LINES = 200


def show(submission_id: SubmissionId, wait: Wait = False, as_json: AsJson = False) -> None:
    """Show a submission's record."""
    from paddock.cli.watch import display, watch
    from paddock.registry.database import open_registry
    from paddock.registry.record import read_record
    from paddock.settings import Settings

    settings = Settings.load()
    if client := remote():
        record = (
            display(map(whole, client.follow(submission_id))) if wait else whole(client.get(submission_id))
        )
    else:
        record = (
            watch(settings, submission_id) if wait else read_record(open_registry(settings), submission_id)
        )
    present(record, as_json, with_stages=not wait)
    if wait and record.status == Status.FAILED:
        raise typer.Exit(EXIT_FAILED)


def present(record: "Record", as_json: bool, *, with_stages: bool = True) -> None:
    from paddock.cli.views import record_view

    emit(as_json, record, record_view(record, with_stages=with_stages))


def list_(
    status: Annotated[Status | None, typer.Option(help="Only those in this status.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the submissions, newest first."""
    from paddock.cli.views import list_view
    from paddock.registry import submissions
    from paddock.registry.database import open_registry
    from paddock.registry.record import Record
    from paddock.settings import Settings

    if client := remote():
        records = [*map(whole, client.models(status=status))]
    else:
        with open_registry(Settings.load()).reading() as session:
            records = [Record.of(row) for row in submissions.newest_first(session, status)]
    empty = f"Nothing is {status}." if status else "No submissions yet. Start with `paddock submit REPO`."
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
    from paddock.registry import aliases, timeline
    from paddock.registry.database import open_registry
    from paddock.services import open_services
    from paddock.settings import Settings
    from paddock.web.bodies import LogLine

    settings = Settings.load()
    if service:
        refuse_remote("--service")
        with open_registry(settings).reading() as session:
            name = aliases.resolve(session, submission_id).service_name
        texts = open_services(settings.services_uri).log(name, SERVICE_LOG_LINES)
        emit(as_json, [{"text": text} for text in texts], "\n".join(texts) or "It has no service.")
        return
    if client := remote():
        lines = list(client.logs(submission_id, everything=everything))
    else:
        with open_registry(settings).reading() as session:
            stored = timeline.read_log(session, aliases.resolve(session, submission_id).id)
        lines = [LogLine.model_validate(line) for line in stored if everything or not line.routine]
    texts = [f"{line.time.astimezone():%F %T} {line.stage:<12} {line.text}" for line in lines]
    emit(as_json, lines, "\n".join(texts) or "Its run has not started yet.")
