"""Write a stage's progress to the store, without ever holding the stage up or failing it."""

import logging
import threading
from typing import Self

from paddock.contracts.reports import PROGRESS, Progress
from paddock.errors import Failure
from paddock.store import Store

log = logging.getLogger(__name__)

LAST_WRITE_SECONDS = 2  # For so long a stage that is over waits for a write that has begun.


class ProgressWriter:
    """This reporter writes the latest progress from a thread of its own, as often as the store allows."""

    def __init__(self, documents: Store) -> None:
        self._documents = documents
        self._latest = Progress(note="starting")
        self._changed, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._write, daemon=True)

    def __call__(self, note: str, done: int | None = None, total: int | None = None) -> None:
        self._latest = Progress(note=note, done=done, total=total)
        self._changed.set()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._changed.set()
        self._thread.join(LAST_WRITE_SECONDS)

    def _write(self) -> None:
        while not self._closed.is_set() and self._changed.wait() and not self._closed.is_set():
            self._changed.clear()
            try:
                self._documents.save(PROGRESS, self._latest, durable=False)
            except (Failure, OSError) as error:
                log.debug("The progress was not written: %s", error)
                self._changed.set()
            self._closed.wait(self._documents.rewrite_seconds)
