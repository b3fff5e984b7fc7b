"""`show`, `list` and `logs`."""

from typing import Annotated

import typer

from paddock.cli.output import EXIT_FAILED, AsJson, SubmissionId, Wait, emit
from paddock.registry.status import Status

SERVICE_LOG_LINES = 200


def show(submission_id: SubmissionId, wait: Wait = False, as_json: AsJson = False) -> None:
    """Show a submission's record."""
    from paddock.cli.views import record_view
    from paddock.cli.watch import watch
    from paddock.registry.database import open_registry
    from paddock.registry.record import read_record
    from paddock.settings import Settings

    settings = Settings.load()
    record = watch(settings, submission_id) if wait else read_record(open_registry(settings), submission_id)
    emit(as_json, record, record_view(record, with_stages=not wait))
    if wait and record.status == Status.FAILED:
        raise typer.Exit(EXIT_FAILED)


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
    from paddock.registry import submissions, timeline
    from paddock.registry.database import open_registry
    from paddock.serving.backends import open_services
    from paddock.settings import Settings

    settings = Settings.load()
    with open_registry(settings).reading() as session:
        row = submissions.get(session, submission_id)
        lines = [line for line in timeline.read_log(session, row.id) if everything or not line.routine]
    if service:
        texts = open_services(settings.services_uri).log(row.service_name, SERVICE_LOG_LINES)
        emit(as_json, [{"text": text} for text in texts], "\n".join(texts) or "It has no service.")
        return
    emit(
        as_json,
        [{"time": line.time, "stage": line.stage, "text": line.text} for line in lines],
        "\n".join(f"{line.time.astimezone():%F %T} {line.stage:<12} {line.text}" for line in lines)
        or "Its run has not started yet.",
    )
