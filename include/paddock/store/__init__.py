"""The object store: artifacts, and the documents through which stages are run."""

from paddock.store.base import Store
from paddock.store.folder import FolderStore, path_of

__all__ = ["Store", "open_store"]


def open_store(uri: str) -> Store:
    return FolderStore(path_of(uri))
