"""`submit`, `resubmit` and `deactivate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, FileOrRepo, SubmissionId, Wait, say, warn
from paddock.cli.records import show
from paddock.errors import Failure, Refusal

if TYPE_CHECKING:
    from paddock.settings import Settings
    from paddock.submission.parsing import Parsed


def submit(submission: FileOrRepo, wait: Wait = False, as_json: AsJson = False) -> None:
    """Submit a model: inspect, quantize, deploy and stress-check it."""
    from paddock.cli.arguments import read_submission
    from paddock.settings import Settings

    settings = Settings.load()
    _start(settings, read_submission(submission, _model_roots(settings)), wait, as_json)


def resubmit(submission_id: SubmissionId, wait: Wait = False, as_json: AsJson = False) -> None:
    """Submit the same settings again, as the next version."""
    from paddock.registry import submissions
    from paddock.registry.database import open_registry
    from paddock.settings import Settings
    from paddock.submission.parsing import parse_submission

    settings = Settings.load()
    with open_registry(settings).reading() as session:
        document = submissions.get(session, submission_id).submission
    if document is None:
        raise Refusal(f"{submission_id} was refused, so its settings were not kept. Submit a corrected one.")
    _start(settings, parse_submission(document, _model_roots(settings)), wait, as_json)


def deactivate(
    submission_id: SubmissionId,
    wait: Annotated[bool, typer.Option("--wait", help="Locally it always waits.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop a deployed model's service and free its slot. Its artifact is kept, for `resubmit` to reuse."""
    from paddock.local.configuration import USERNAME
    from paddock.pipeline.settling import Deactivate
    from paddock.settings import Settings
    from paddock.stages.runner import run_in_subprocess

    step = Deactivate(Settings.load(), submission_id, actor=USERNAME)
    if failure := step.perform(lambda request: run_in_subprocess(request, step.documents, step)).failure:
        raise Failure.of(failure)
    show(submission_id, as_json=as_json)


def _model_roots(settings: "Settings") -> list[str]:
    """Those that the run will be held to: the running installation's, whatever this shell has set."""
    from paddock.local.instance import running

    return (running(settings) or settings).model_roots


def _start(settings: "Settings", parsed: "Parsed", wait: bool, as_json: bool) -> None:
    from paddock.local.instance import connect
    from paddock.pipeline import submitting
    from paddock.registry.database import open_registry

    warn(parsed.warnings)
    submission_id = submitting.submit(open_registry(settings), connect(settings), parsed)
    say(
        f"Submitted {submission_id}"
        + ("" if wait or as_json else f"; follow it with `paddock show {submission_id} --wait`")
    )
    show(submission_id, wait, as_json)
