"""A temporary home for the files that a source downloads."""

import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path


class Downloading:
    """A source with a folder of its own, which is made on first use and goes when the source does."""

    @cached_property
    def downloads(self) -> Path:
        folder = tempfile.mkdtemp(prefix="downloads-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)


def release(source: object, file: str) -> None:
    """Free the disk that a fetched file takes, unless it is in a user's folder or the shared Hub cache."""
    if isinstance(source, Downloading):
        (source.downloads / file).unlink(missing_ok=True)
