"""What Paddock asks of whatever runs its stages."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from paddock.contracts.reports import Outcome, Unwatched, Watcher
from paddock.contracts.request import Request
from paddock.store import Store


@dataclass(frozen=True)
class Order:
    """An order says whose stage is to be run, and who is told how it goes."""

    subject: str
    step: str
    watcher: Watcher = field(default_factory=Unwatched)
    run_id: str = ""
    timeout: float = math.inf
    is_wanted: Callable[[], bool] = lambda: True


@dataclass(frozen=True)
class Leftover:
    """A stage's pod or process that nobody has cleaned up yet."""

    subject: str
    step: str
    description: str
    is_long_over: bool  # If so, no task is following it, whatever the registry says.
    remove: Callable[[Watcher], None]


class Runner(Protocol):
    runs_here: bool  # Whether stages run on this machine, where their downloads outlast them.
    gpus: int  # How many are set aside for stages.

    def run(self, request: Request, order: Order) -> Outcome:
        """Run the stage to its end, with what its request needs and nothing else."""

    def stop(self, subject: str, steps: Sequence[str], watcher: Watcher) -> None:
        """End the stages of these steps. One outlives a task that was marked failed, or whose worker died."""

    def leftovers(self, failed: Iterable[tuple[str, str]], before: datetime) -> Iterator[Leftover]:
        """Yield what the `failed` subjects and steps have left, or else all that was started `before`."""


def documents_of(store: Store, subject: str, step: str) -> Store:
    """Return the place through which a step and its stage talk."""
    return store.at("stages", subject, step)
