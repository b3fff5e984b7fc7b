"""What Paddock asks of an object store."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import BaseModel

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
    def write(self, key: str, data: bytes) -> None: ...

    @abstractmethod
    def put(self, key: str, file: Path, *, move: bool = False) -> None: ...

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The size of every object directly under the prefix."""

    @abstractmethod
    def clear(self) -> None:
        """Delete everything under the prefix."""

    def save(self, key: str, document: BaseModel) -> None:
        self.write(key, document.model_dump_json(indent=2).encode())

    def load(self, key: str, kind: type[Document]) -> Document | None:
        try:
            with self.open(key) as stream:
                return kind.model_validate_json(stream.read())
        except FileNotFoundError:
            return None
