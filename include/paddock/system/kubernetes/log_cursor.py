"""Read a container's log a little at a time, by the times that Kubernetes stamps on its lines."""

import re
from datetime import UTC, datetime

from pydantic import BaseModel

_STAMPED = re.compile(r"(\d{4}-\d\d-\d\dT\S+) (.*)", re.DOTALL)


class LogCursor(BaseModel, frozen=True):
    """A cursor marks the last line that was copied from a log.

    A count from the log's start would not do, since the kubelet begins a new file at every 10 MiB.
    """

    stamp: str | None = None  # Of that line.
    copied_lines: int = 0  # How many with that stamp were copied, or with no stamp yet, how many in all.

    @property
    def query(self) -> dict[str, str]:
        """The options that ask for the log from the start of the cursor's second."""
        if self.stamp is None:
            return {"timestamps": "true"}
        since = datetime.fromisoformat(self.stamp).astimezone(UTC)
        return {"timestamps": "true", "sinceTime": f"{since:%Y-%m-%dT%H:%M:%SZ}"}

    def advance(self, log: str, *, ended: bool) -> tuple[list[str], "LogCursor"]:
        """Return the lines of the answer to `query` that are new, and the cursor that follows them."""
        *whole, unfinished = log.split("\n")
        lines = [found for line in [*whole, unfinished * ended] if (found := _STAMPED.fullmatch(line))]
        stamps = [line[1] for line in lines]
        if self.stamp is None:
            start = self.copied_lines
        else:  # If the marked line is not there, the log was rotated and every line is new.
            marked = [number for number, stamp in enumerate(stamps, 1) if stamp == self.stamp]
            start = max(marked[: self.copied_lines], default=0)
        if start >= len(lines):
            return [], self
        cursor = LogCursor(stamp=stamps[-1], copied_lines=stamps.count(stamps[-1]))
        return [line[2] for line in lines[start:]], cursor
