"""An object store in a folder."""

import os
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

from paddock.store.base import Store, checked

_UNFINISHED = ".unfinished-"


def path_of(uri: str) -> Path:
    parts = urlsplit(uri)
    if parts.scheme != "file":
        raise ValueError(f"{uri} is not a file:// URI")
    return Path(unquote(parts.path))


class FolderStore(Store):
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def uri(self) -> str:
        return self.path.as_uri()

    def at(self, *parts: str) -> "FolderStore":
        return FolderStore(self.path.joinpath(*map(checked, parts)))

    def prepare(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def open(self, key: str) -> BinaryIO:
        return (self.path / checked(key)).open("rb")

    def write(self, key: str, data: bytes, *, durable: bool = True) -> None:
        self._create(key, lambda target: target.write_bytes(data), durable=durable)

    def put(self, key: str, file: Path, *, move: bool = False, sha256: str | None = None) -> None:
        self._create(key, lambda target: shutil.move(file, target) if move else shutil.copyfile(file, target))

    def sizes(self) -> dict[str, int]:
        files = (file for file in self.path.glob("*") if not file.name.startswith(_UNFINISHED))
        return {file.name: file.stat().st_size for file in files if file.is_file()}

    def folders(self) -> list[str]:
        return sorted(each.name for each in self.path.glob("*") if each.is_dir())

    def changed_at(self, key: str | None = None) -> datetime | None:
        times = []
        for file in [self.path / checked(key)] if key else [self.path, *self.path.rglob("*")]:
            with suppress(FileNotFoundError):
                times.append(file.stat().st_mtime)
        return datetime.fromtimestamp(max(times), UTC) if times else None

    def sweep(self) -> None:
        for file in self.path.glob(f"{_UNFINISHED}*"):
            file.unlink(missing_ok=True)

    def clear(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path)

    def _create(self, key: str, fill: Callable[[Path], object], *, durable: bool = True) -> None:
        changed = [self.path, *(each.parent for each in (self.path, *self.path.parents) if not each.exists())]
        self.path.mkdir(parents=True, exist_ok=True)
        unfinished = self.path / f"{_UNFINISHED}{uuid.uuid4().hex}"
        try:
            fill(unfinished)
            if not unfinished.exists():  # Swept by a writer of the same files, who finished first.
                fill(unfinished)
            if durable:
                _sync(unfinished)
            unfinished.replace(self.path / checked(key))
        finally:
            unfinished.unlink(missing_ok=True)
        for folder in changed if durable else ():
            _sync(folder)


def _sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
