"""Run `inspect` on a submission before anything starts. It has a process of its own, as in a run."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, Field

from paddock.errors import Failure, Overran
from paddock.pipeline.building import inspect_request
from paddock.reports import Unwatched
from paddock.settings import Settings
from paddock.stages.contracts import Inspection
from paddock.stages.runner import run_in_subprocess
from paddock.store.folder import FolderStore
from paddock.submission.model import Submission
from paddock.submission.parsing import Parsed
from quantizer.downloads import DOWNLOADS_VARIABLE

PATIENCE_SECONDS = 60  # For room.
CHECK_SECONDS = 120

_ROOM = threading.Semaphore(2)  # Each imports transformers.


class Checked(BaseModel):
    submission: Submission
    warnings: list[str]
    model: Inspection | None = Field(description="Null on a cluster, where only a run's pod can inspect.")


def check(settings: Settings, parsed: Parsed, hub_token: Callable[[], dict[str, str]]) -> Checked:
    if settings.on_cluster:
        return Checked(
            submission=parsed.submission.with_stopping_words(), warnings=parsed.warnings, model=None
        )
    if not _ROOM.acquire(timeout=PATIENCE_SECONDS):
        raise Failure("platform", "Too many models are being checked.", "Try again.", transient=True)
    try:
        with tempfile.TemporaryDirectory() as folder:
            request = inspect_request(settings, parsed.submission)
            documents = FolderStore(Path(folder, "check"))
            environment = {DOWNLOADS_VARIABLE: str(Path(folder, "downloads"))}
            outcome = run_in_subprocess(
                request, documents, Unwatched(), hub_token(), environment, timeout=CHECK_SECONDS
            )
    except Overran:  # Or two models that never finish would keep everyone else from checking.
        message = f"The model was not inspected within {CHECK_SECONDS:g} s."
        raise Failure("platform", message, "Submit it without the check: its run has longer.") from None
    finally:
        _ROOM.release()
    if outcome.failure:
        raise Failure.of(outcome.failure)
    model = Inspection.model_validate(outcome.result)
    filled = model.fill(parsed.submission)
    return Checked(submission=filled, warnings=parsed.warnings + model.warnings, model=model)
