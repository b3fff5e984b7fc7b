"""`submit` and `resubmit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.lifecycle import deactivate
from paddock.cli.output import AsJson, FileOrRepo, SubmissionId, Wait, say, warn
from paddock.cli.records import show
from paddock.cli.remote import remote
from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock.settings import Settings
    from paddock.submission.parsing import Parsed

__all__ = ["deactivate", "resubmit", "submit"]

_Key = Annotated[
    str | None, typer.Option(help="Given again, it finds the same submission and starts nothing.")
]


def submit(
    submission: FileOrRepo, wait: Wait = False, as_json: AsJson = False, idempotency_key: _Key = None
) -> None:
    """Submit a model: inspect, quantize, deploy and stress-check it."""
    from paddock.cli.arguments import document_of, read_submission
    from paddock.settings import Settings

    if client := remote():
        record = client.submit(document_of(submission), idempotency_key=idempotency_key)
        warn(record.warnings)
        return _announce(record.submission_id, wait, as_json)
    settings = Settings.load()
    parsed = read_submission(submission, _model_roots(settings))
    return _announce(_start(settings, parsed, idempotency_key), wait, as_json)


def resubmit(
    submission_id: SubmissionId, wait: Wait = False, as_json: AsJson = False, idempotency_key: _Key = None
) -> None:
    """Submit the same settings again, as the next version."""
    from paddock.registry import aliases
    from paddock.registry.database import open_registry
    from paddock.settings import Settings
    from paddock.submission.parsing import parse_submission

    if client := remote():
        return _announce(
            client.resubmit(submission_id, idempotency_key=idempotency_key).submission_id, wait, as_json
        )
    settings = Settings.load()
    with open_registry(settings).reading() as session:
        document = aliases.resolve(session, submission_id).submission
    if document is None:
        raise Refusal(f"{submission_id} was refused, so its settings were not kept. Submit a corrected one.")
    parsed = parse_submission(document, _model_roots(settings))
    return _announce(_start(settings, parsed, idempotency_key), wait, as_json)


def _model_roots(settings: "Settings") -> list[str]:
    """Those that the run will be held to: the running installation's, whatever this shell has set."""
    from paddock.local.instance import running

    return (running(settings) or settings).model_roots


def _start(settings: "Settings", parsed: "Parsed", idempotency_key: str | None) -> str:
    from paddock.cli.airflow import connect
    from paddock.pipeline import submitting
    from paddock.registry.database import open_registry

    warn(parsed.warnings)
    registry, airflow = open_registry(settings), connect(settings)
    return submitting.submit(
        registry,
        airflow,
        parsed,
        settings.longest_service_name,
        limits=settings,
        idempotency_key=idempotency_key,
    )


def _announce(submission_id: str, wait: bool, as_json: bool) -> None:
    say(
        f"Submitted {submission_id}"
        + ("" if wait or as_json else f"; follow it with `paddock show {submission_id} --wait`")
    )
    show(submission_id, wait, as_json)
