"""What Paddock asks of an object store."""

from abc import ABC, abstractmethod
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from paddock.contracts.artifacts import FileEntry

Document = TypeVar("Document", bound=BaseModel)


class Store(ABC):
    """The objects under one prefix. An object appears whole or not at all."""

    @property
    @abstractmethod
    def uri(self) -> str: ...

    @abstractmethod
    def at(self, *parts: str) -> "Store":
        """The store under a longer prefix. Parts are whole names, so `x_v1` never matches `x_v10`."""

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """Raises `FileNotFoundError` if there is no such object."""

    @abstractmethod
    def write(self, key: str, data: bytes, *, durable: bool = True) -> None:
        """Once it returns, a `durable` object outlasts a power cut."""

    @abstractmethod
    def put(self, key: str, file: Path, *, move: bool = False, sha256: str | None = None) -> None:
        """Given the file's `sha256`, a store may keep it, to answer `entry` without reading the object."""

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The size of every object directly under the prefix."""

    @abstractmethod
    def clear(self) -> None:
        """Delete everything under the prefix."""

    def prepare(self) -> None:  # noqa: B027
        """Create what holds the objects, if it is absent."""

    def sweep(self) -> None:  # noqa: B027
        """Remove what killed writers left under the prefix."""

    def folders(self) -> list[str]:
        """The names that `at` takes to something."""
        raise NotImplementedError

    def changed_at(self, key: str | None = None) -> datetime | None:
        """When the object, or anything under the prefix, was last written. None if nothing is there."""
        raise NotImplementedError

    def entry(self, key: str) -> FileEntry | None:
        """The size and checksum of the object as it is stored, if there is one."""
        try:
            with self.open(key) as stream:
                return FileEntry.of(stream)
        except FileNotFoundError:
            return None

    def save(self, key: str, document: BaseModel, *, durable: bool = True) -> None:
        self.write(key, document.model_dump_json(indent=2).encode(), durable=durable)

    def load(self, key: str, kind: type[Document]) -> Document | None:
        """Return None if the document is absent, or is what a power cut left of one that was not durable."""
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
