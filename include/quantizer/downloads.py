"""The files of a source that are on this machine, and for how long they stay."""

import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path

DOWNLOADS_VARIABLE = "QUANTIZER_DOWNLOADS"  # It names a folder to download into, in place of the Hub's cache.
S3_KEYS_VARIABLE = "QUANTIZER_S3_KEYS"  # It names a file in which another process renews the keys to S3.


class Downloading:
    """A source with a folder of its own, which is made on first use and goes when the source does."""

    @cached_property
    def downloads(self) -> Path:
        folder = tempfile.mkdtemp(prefix="downloads-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)


def folder_of(downloads: Path, repo: str, commit: str) -> Path:
    """Return the folder that holds what was downloaded of one commit of one repo, and nothing else."""
    return downloads / f"{repo.replace('/', '--')}@{commit}"


def release(source: object, file: str) -> None:
    """Free the disk that a fetched file takes, unless it is in a user's folder or the shared Hub cache."""
    if isinstance(source, Downloading):
        (source.downloads / file).unlink(missing_ok=True)


def read_range(path: Path, offset: int, length: int) -> bytes:
    if offset >= path.stat().st_size:
        return b""
    with path.open("rb") as stream:
        stream.seek(offset)
        return stream.read(length)
