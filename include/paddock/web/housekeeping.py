"""What the API server does unasked: it announces changes of status, and forgets old chats."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from paddock.errors import Refusal
from paddock.registry import battles
from paddock.registry.database import open_registry
from paddock.registry.tables import now
from paddock.settings import Settings
from paddock.web import webhook

log = logging.getLogger(__name__)

ANNOUNCE_SECONDS, FORGET_SECONDS, RETRY_SECONDS = 1, 600, 30

_BATCH = 1000  # In one transaction, so that votes get their turns.


@contextmanager
def housekeeping() -> Iterator[None]:
    """Any number of processes may do it at once."""
    stop = threading.Event()
    try:
        settings = Settings.load()
    except Refusal as refusal:  # It must not keep Airflow from starting.
        log.error("Paddock's settings were refused: %s", refusal)
    else:
        _repeat(lambda: webhook.announce(settings), ANNOUNCE_SECONDS if settings.webhook_url else None, stop)
        if settings.chat_retention_days:
            _repeat(lambda: forget_old_chats(settings), FORGET_SECONDS, stop)
    try:
        yield
    finally:
        stop.set()


def forget_old_chats(settings: Settings) -> None:
    if settings.chat_retention_days is None:
        return
    before, forgotten = now() - timedelta(days=settings.chat_retention_days), _BATCH
    while forgotten == _BATCH:
        with open_registry(settings).transaction() as session:
            forgotten = battles.forget_chats(session, before, _BATCH)


def _repeat(chore: Callable[[], None], seconds: float | None, stop: threading.Event) -> None:
    """With no `seconds`, until it has succeeded once."""

    def run() -> None:
        pause: float | None = 0
        while pause is not None and not stop.wait(pause):
            try:
                chore()
                pause = seconds
            except Exception as error:
                log.warning("Paddock's housekeeping will be tried again: %s", error)
                pause = RETRY_SECONDS

    threading.Thread(target=run, name="paddock-housekeeping", daemon=True).start()
