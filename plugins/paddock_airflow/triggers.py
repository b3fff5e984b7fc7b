"""Waiting, in the triggerer, where it holds no worker."""

import asyncio
from collections.abc import AsyncIterator
from pkgutil import resolve_name
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent

from paddock.settings import Settings

FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.25, 2.0


class StepTrigger(BaseTrigger):
    """Fires when a step's wait is over, for better or worse. The task then finds out which."""

    def __init__(self, step_class: str, submission_id: str) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.step_class = step_class
        self.submission_id = submission_id

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.StepTrigger", {"step_class": self.step_class, "submission_id": self.submission_id}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        pause = FIRST_POLL_SECONDS
        while not await asyncio.to_thread(self._poll):
            await asyncio.sleep(pause)
            pause = min(pause * 1.02, LONGEST_POLL_SECONDS)
        yield TriggerEvent({"submission_id": self.submission_id})

    def _poll(self) -> bool:
        try:
            return bool(resolve_name(self.step_class)(Settings.load(), self.submission_id).poll())
        except Exception:
            self.log.exception("Polling failed; the task will try for itself")
            return True
