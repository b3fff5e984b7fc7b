"""Validate a submission and inspect its model, without starting anything."""

import importlib
import threading
from collections.abc import Mapping
from typing import Any, cast

from paddock.actions.actor import Actor
from paddock.actions.submit import parse
from paddock.contracts.api import Checked
from paddock.contracts.build import Inspection, InspectRequest
from paddock.errors import Failure, Overran
from paddock.pipeline.core import apart
from paddock.pipeline.submit_model.build import inspect_request
from paddock.system.connections import Connections

PATIENCE_SECONDS = 60  # For room.

_ROOM = threading.Semaphore(2)  # Each imports transformers.


def check(me: Actor, document: Mapping[str, Any], *, offline: bool = False) -> Checked:
    """Validate a submission, and inspect its model unless `offline`.

    A server inspects the model only if it could run stages itself. A command always can.
    """
    parsed = parse(me, document)
    if offline or not (me.caller.is_local or me.services.run_here):
        return Checked(
            submission=parsed.submission.with_stopping_words(), warnings=parsed.warnings, model=None
        )
    if me.settings.serves_on_gpus:  # The model is sized by these settings.
        me.settings.prepare()
    request = inspect_request(me.settings, parsed.submission)
    model = _inspect_here(request) if me.caller.is_local else _inspect_apart(request, me.connections)
    return Checked(
        submission=model.fill(parsed.submission), warnings=parsed.warnings + model.warnings, model=model
    )


def _inspect_here(request: InspectRequest) -> Inspection:
    """Inspect the model in this process, with its user's Hugging Face cache and login."""
    inspect = importlib.import_module("paddock.stages.inspect")  # Airflow's side has no transformers.
    return cast(Inspection, inspect.run(request, lambda *_, **__: None))


def _inspect_apart(request: InspectRequest, connections: Connections) -> Inspection:
    """Inspect the model in a process of its own, since a chat template is its submitter's program."""
    if not _ROOM.acquire(timeout=PATIENCE_SECONDS):
        raise Failure("platform", "Too many models are being checked.", "Try again.", transient=True)
    try:
        return Inspection.model_validate(apart.run_apart(request, connections))
    except Overran:  # Or two models that never finish would keep everyone else from checking.
        message = f"The model was not inspected within {apart.SECONDS:g} s."
        raise Failure("platform", message, "Submit it without the check: its run has longer.") from None
    finally:
        _ROOM.release()
