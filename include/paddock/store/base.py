"""The interface of an object store, which a folder and S3 both implement."""

from abc import ABC, abstractmethod
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from paddock.contracts.artifacts import FileEntry

Document = TypeVar("Document", bound=BaseModel)


class Store(ABC):
    """A store holds the objects under one prefix. An object appears whole or not at all."""

    rewrite_seconds = 0.25  # How long a writer that keeps replacing one object should leave between writes.

    @property
    @abstractmethod
    def uri(self) -> str: ...

    @abstractmethod
    def at(self, *parts: str) -> "Store":
        """Return the store under a longer prefix. Parts are whole names, so `x_v1` never matches `x_v10`."""

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """Open an object for reading. Raise `FileNotFoundError` if there is no such object."""

    @abstractmethod
    def write(self, key: str, data: bytes, *, durable: bool = True) -> None:
        """Store bytes as an object. Once this returns, a `durable` object outlasts a power cut."""

    @abstractmethod
    def put(self, key: str, file: Path, *, move: bool = False, sha256: str | None = None) -> None:
        """Store a file as an object.

        A store may keep the file's `sha256`, to answer `entry` without reading the object.
        """

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Return the size of every object directly under the prefix."""

    @abstractmethod
    def clear(self) -> None:
        """Delete everything under the prefix."""

    def prepare(self) -> None:  # noqa: B027
        """Create the folder or the bucket, if it is absent."""

    def sweep(self) -> None:  # noqa: B027
        """Remove what killed writers left under the prefix."""

    def folders(self) -> list[str]:
        """List the folders directly under the prefix, by the names that `at` takes."""
        raise NotImplementedError

    def changed_at(self, key: str | None = None) -> datetime | None:
        """Return when the object, or anything under the prefix, was last written.

        None if there is nothing.
        """
        raise NotImplementedError

    def entry(self, key: str) -> FileEntry | None:
        """Return the size and checksum of the stored object, or None if there is none."""
        try:
            with self.open(key) as stream:
                return FileEntry.of(stream)
        except FileNotFoundError:
            return None

    def save(self, key: str, document: BaseModel, *, durable: bool = True) -> None:
        self.write(key, document.model_dump_json(indent=2).encode(), durable=durable)

    def load(self, key: str, kind: type[Document]) -> Document | None:
        """Read a JSON document.

        Return None if it is absent, or is not valid JSON, as a power cut may leave one that was not durable.
        """
        try:
            with self.open(key) as stream:
                return kind.model_validate_json(stream.read())
        except FileNotFoundError:
            return None
        except ValidationError as error:
            if error.errors()[0]["type"] != "json_invalid":
                raise
            return None


def checked(name: str) -> str:
    if name in ("", ".", "..") or "/" in name:
        raise ValueError(f"{name!r} is not a name in the store")
    return name
