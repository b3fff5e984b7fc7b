"""Keep the samples so far in the store, so that another try can go on from them."""

import hashlib
import logging
import time

from pydantic import BaseModel, ValidationError

from paddock.judging.safety.tally import Sample
from paddock.store import Store

FILE = "score-checkpoint.json"
SAVE_SECONDS = 1

log = logging.getLogger(__name__)


class _Saved(BaseModel):
    made_with: str
    samples: dict[int, Sample]  # By the chat's place in the set, so none can be there twice.


class SavedSamples:
    def __init__(self, store: Store, *made_with: str) -> None:
        self._store = store
        self._made_with = hashlib.sha256(repr(made_with).encode()).hexdigest()
        self._due = 0.0
        self.samples = self._resume()

    def save(self) -> None:
        self._store.save(FILE, _Saved(made_with=self._made_with, samples=self.samples))
        self._due = time.monotonic() + SAVE_SECONDS

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def _resume(self) -> dict[int, Sample]:
        """Load the samples of an earlier try.

        A request or a rating that failed is tried again. A reply is kept, even an empty one.
        """
        try:
            saved = self._store.load(FILE, _Saved)
        except ValidationError:
            log.warning("The saved samples in %s cannot be read; starting afresh", self._store.uri)
            return {}
        if saved is None:
            return {}
        if saved.made_with != self._made_with:
            log.info("The saved samples were made with another judge or other chats; starting afresh")
            return {}
        samples = {
            place: Sample(reply=sample.reply) if sample.reply and sample.problem else sample
            for place, sample in saved.samples.items()
            if sample.reply is not None
        }
        log.info("Resuming with %d replies", len(samples))
        return samples
