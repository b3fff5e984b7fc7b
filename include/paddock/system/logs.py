"""Keep the log of a long-lived process from growing for ever."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 8 * 2**20


def rotate(log: Path) -> None:
    """Move the lines of a log that is full to `NAME.1`. Its writer must have opened it for appending."""
    with suppress(OSError):  # It is absent, or the disk is full. Neither is a reason to stop its process.
        if log.stat().st_size > MAX_BYTES:
            shutil.copyfile(log, log.with_name(f"{log.name}.1"))
            os.truncate(log, 0)
