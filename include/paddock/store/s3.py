"""An object store in S3, or in any server that speaks its protocol."""

import hashlib
import io
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from paddock.contracts.artifacts import FileEntry
from paddock.errors import Failure
from paddock.store import multipart
from paddock.store.base import Store, checked
from paddock.store.bucket import Bucket, S3Failure, tolerating
from quantizer.s3 import content_md5, default_client, refused, split
from quantizer.s3_waiting import Download

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client
    from types_boto3_s3.type_defs import ListObjectsV2OutputTypeDef

_SHA256 = "sha256"  # In an object's metadata. An ETag will not do: under SSE-KMS it is no digest.


class S3Store(Store):
    rewrite_seconds = 2.0  # Cloudflare R2 takes one write a second to a key.

    def __init__(self, bucket: Bucket, prefix: str) -> None:
        self._bucket = bucket
        self._prefix = prefix

    @classmethod
    def of(cls, uri: str, connect: "Callable[[], S3Client] | None" = None) -> "S3Store":
        bucket, prefix = split(uri)
        if not bucket:
            raise ValueError(f"{uri} names no bucket")
        return cls(Bucket(bucket, connect or default_client), prefix)

    @property
    def uri(self) -> str:
        return f"s3://{self._bucket.name}/{self._prefix}".removesuffix("/")

    def at(self, *parts: str) -> "S3Store":
        return S3Store(self._bucket, self._prefix + "".join(f"{checked(part)}/" for part in parts))

    def prepare(self) -> None:
        self._bucket.prepare(self._prefix)

    def open(self, key: str) -> BinaryIO:
        path = self._path(key)
        with tolerating("NoSuchKey"), self._bucket.request("GetObject", path) as s3:
            return io.BufferedReader(_Stream(self._bucket, path, Download(s3, self._bucket.name, path)))
        raise FileNotFoundError(f"There is no {key} in {self.uri}")

    def write(self, key: str, data: bytes, *, durable: bool = True) -> None:
        self._put_object(key, data, {})

    def put(self, key: str, file: Path, *, move: bool = False, sha256: str | None = None) -> None:
        size = file.stat().st_size
        part_size = multipart.part_size(size)
        parts, metadata = _read_parts(file, part_size, sha256), {_SHA256: sha256} if sha256 else {}
        if size <= part_size:
            self._put_object(key, b"".join(parts), metadata)
        else:
            try:
                multipart.upload(self._bucket, self._path(key), parts, metadata)
            except S3Failure as failure:  # Another writer of the same bytes may have finished first.
                if failure.code != "NoSuchUpload" or not sha256 or self._head(key)[1] != sha256:
                    raise
        if move:
            file.unlink()

    def entry(self, key: str) -> FileEntry | None:
        """Return the object's size and checksum, from its metadata where that has them.

        The metadata can be trusted: `put` stores a checksum only with bytes that match it, and the server
        checks each part of them.
        """
        size, sha256 = self._head(key)
        return FileEntry(size=size, sha256=sha256) if sha256 else super().entry(key)

    def sizes(self) -> dict[str, int]:
        found = {key.removeprefix(self._prefix): size for key, size in self._list(Delimiter="/").items()}
        return {name: size for name, size in found.items() if name}  # Consoles store a folder as an object.

    def folders(self) -> list[str]:
        with tolerating("NoSuchBucket"):
            found = [
                item["Prefix"]
                for page in self._pages(Delimiter="/")
                for item in page.get("CommonPrefixes", ())
            ]
            return [prefix.removeprefix(self._prefix).rstrip("/") for prefix in found]
        return []

    def changed_at(self, key: str | None = None) -> datetime | None:
        with tolerating("NoSuchBucket"):
            if key is None and any(self._bucket.unfinished(self._prefix)):
                times = [datetime.fromtimestamp(0, UTC)]  # Parts are something, though no listing shows them.
            else:
                times = []
            objects = [item for page in self._pages() for item in page.get("Contents", ())]
            times += [
                item["LastModified"] for item in objects if key is None or item["Key"] == self._path(key)
            ]
            return max(times, default=None)
        return None

    def sweep(self) -> None:
        for key, upload in self._bucket.unfinished(self._prefix):
            self._bucket.abort(key, upload)

    def clear(self) -> None:
        if not self._prefix:
            raise ValueError(f"{self.uri} is a whole bucket, which is never cleared; name a prefix")
        with tolerating("NoSuchBucket"):
            self.sweep()
            keys = list(self._list())
            for start in range(0, len(keys), 1000):  # S3's limit for a batch.
                self._delete(keys[start : start + 1000])

    def _path(self, key: str) -> str:
        return self._prefix + checked(key)

    def _put_object(self, key: str, data: bytes, metadata: dict[str, str]) -> None:
        path = self._path(key)
        with self._bucket.request("PutObject", path) as s3:
            s3.put_object(
                Bucket=self._bucket.name, Key=path, Body=data, ContentMD5=content_md5(data), Metadata=metadata
            )

    def _head(self, key: str) -> tuple[int, str | None]:
        path = self._path(key)
        with tolerating("404", "NoSuchKey"), self._bucket.request("HeadObject", path) as s3:
            head = s3.head_object(Bucket=self._bucket.name, Key=path)
            metadata = {name.lower(): value for name, value in head["Metadata"].items()}
            return head["ContentLength"], metadata.get(_SHA256)
        return 0, None

    def _list(self, **options: Any) -> dict[str, int]:
        return {
            item["Key"]: item["Size"] for page in self._pages(**options) for item in page.get("Contents", ())
        }

    def _pages(self, **options: Any) -> "list[ListObjectsV2OutputTypeDef]":
        with self._bucket.request("ListObjectsV2", self._prefix) as s3:
            paginator = s3.get_paginator("list_objects_v2")
            return list(paginator.paginate(Bucket=self._bucket.name, Prefix=self._prefix, **options))

    def _delete(self, keys: list[str]) -> None:
        with self._bucket.request("DeleteObjects", self._prefix) as s3:
            answer = s3.delete_objects(
                Bucket=self._bucket.name, Delete={"Objects": [{"Key": key} for key in keys], "Quiet": True}
            )
            for error in answer.get("Errors", ()):  # They come with a 200.
                if (code := error.get("Code", "")) != "NoSuchKey":
                    uri = f"s3://{self._bucket.name}/{error.get('Key', self._prefix)}"
                    raise refused("DeleteObjects", uri, code, 200)


class _Stream(io.RawIOBase):
    def __init__(self, bucket: Bucket, key: str, body: Download) -> None:
        self._bucket, self._key, self._body = bucket, key, body

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._bucket.request("GetObject", self._key):
            data = self._body.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._body.close()
        super().close()


def _read_parts(file: Path, size: int, sha256: str | None) -> Iterator[bytes]:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while part := stream.read(size):
            digest.update(part)
            yield part
    if sha256 and digest.hexdigest() != sha256:
        raise Failure("platform", f"{file} changed while it was sent.", "Resubmit once it is fully written.")
