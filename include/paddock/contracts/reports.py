"""The reports that a stage sends to its runner: log lines, progress and the outcome."""

from typing import Any, Protocol

from pydantic import BaseModel

from paddock.errors import Diagnosis

PROGRESS, OUTCOME = "progress.json", "outcome.json"
EXIT_DISK_FULL = 74  # The exit code of a stage that had no room to write its outcome.


class Progress(BaseModel):
    note: str
    done: int | None = None
    total: int | None = None


class Reporter(Protocol):
    def __call__(self, note: str, done: int | None = None, total: int | None = None) -> None: ...


class Outcome(BaseModel):
    seconds: float  # The stage's own work, without the start of its process.
    result: dict[str, Any] | None = None
    failure: Diagnosis | None = None


class Watcher(Protocol):
    """A watcher receives a stage's log lines and progress, whether the stage is a process or a pod."""

    def log(self, *lines: str, routine: bool = False) -> None: ...

    def progress(self, progress: Progress) -> None: ...


class Unwatched:
    def log(self, *lines: str, routine: bool = False) -> None: ...

    def progress(self, progress: Progress) -> None: ...
