"""The object store: artifacts, and the documents through which stages are run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from paddock.store.base import Store
from paddock.store.folder import FolderStore, path_of

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

__all__ = ["Store", "open_store"]


def open_store(uri: str, s3: "Callable[[], S3Client] | None" = None) -> Store:
    """Open a file:// or s3:// URI. `s3` is called once, at the first request, in place of boto3's chain."""
    if not uri.startswith("s3://"):
        return FolderStore(path_of(uri))
    from paddock.store.s3 import S3Store  # boto3 is slow to import.

    return S3Store.of(uri, s3)
