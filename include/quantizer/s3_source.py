"""A model under an S3 prefix, such as a training job's checkpoint."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from quantizer.downloads import Downloading
from quantizer.errors import S3Error, UnusableModel
from quantizer.listing import TEMPLATE_FOLDER, is_of_model
from quantizer.s3 import default_client, s3_errors, split
from quantizer.s3_waiting import Download

RANGE_BYTES = 8 * 2**20
RANGES_AT_ONCE = 8


class S3Prefix(Downloading):
    """Every read is held to the ETag that was listed, so two saves are never mixed."""

    keeps_downloads = False

    def __init__(self, uri: str) -> None:
        self.name = uri.rstrip("/")
        self._bucket, self._prefix = split(uri)
        with self._request("ListObjectsV2"):
            self._client = default_client()
            self._objects = self._list("")
        if not self._objects:
            raise UnusableModel(
                f"There are no files directly under {self.name}/.",
                "Name the prefix that holds config.json and the weights.",
            )
        self.version = hashlib.sha256(repr((self.name, self._objects)).encode()).hexdigest()[:40]
        with self._request("ListObjectsV2"):
            self._objects |= self._list(TEMPLATE_FOLDER)
        self.files = frozenset(self._objects)

    def read(self, file: str, offset: int, length: int) -> bytes:
        size, etag = self._objects[file]
        end = min(offset + length, size)
        if offset >= end:
            return b""
        with self._request("GetObject", file):
            download = Download(self._client, self._bucket, self._prefix + file, offset, end, etag)
            with closing(download):
                return download.read()

    def size(self, file: str) -> int:
        return self._objects[file][0]

    def fetch(self, file: str) -> Path:
        size, _ = self._objects[file]
        path = self.downloads / file
        if not path.exists():
            unfinished = self.downloads / ".unfinished"
            unfinished.write_bytes(b"")
            with ThreadPoolExecutor(RANGES_AT_ONCE) as pool:
                list(pool.map(partial(self._copy_range, file, unfinished), range(0, size, RANGE_BYTES)))
            unfinished.rename(path)
        return path

    def _list(self, folder: str) -> dict[str, tuple[int, str]]:
        """Return the size and the ETag of each of the model's files that lies directly in a folder."""
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=self._prefix + folder, Delimiter="/"
        )
        listed = {
            item["Key"].removeprefix(self._prefix): (item["Size"], item["ETag"])
            for page in pages
            for item in page.get("Contents", ())
        }
        return {
            file: listed[file] for file in sorted(listed) if file not in ("", ".", "..") and is_of_model(file)
        }

    def _copy_range(self, file: str, target: Path, offset: int) -> None:
        with target.open("r+b") as stream:
            stream.seek(offset)
            stream.write(self.read(file, offset, RANGE_BYTES))

    @contextmanager
    def _request(self, operation: str, file: str = "") -> Iterator[None]:
        try:
            with s3_errors(operation, f"{self.name}/{file}"):
                yield
        except S3Error as error:
            if error.code == "NoSuchBucket":
                raise UnusableModel(f"The bucket of {self.name} does not exist.", "Check its name.") from None
            if error.code in ("PreconditionFailed", "NoSuchKey", "InvalidRange"):
                raise self._changed(file) from None
            raise

    def _changed(self, file: str) -> UnusableModel:
        return UnusableModel(
            f"{self.name}/{file} changed while it was read.", "Try again once the model is fully written."
        )
