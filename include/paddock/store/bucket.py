"""One S3 bucket: its client, its creation, and its unfinished uploads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from paddock.errors import Failure
from paddock.system.retrying import retrying
from quantizer.errors import S3Error
from quantizer.s3 import make_portable, s3_errors
from quantizer.s3_waiting import make_patient

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

_NO_LOCATION = (None, "us-east-1", "aws-global", "auto")  # Regions that CreateBucket must not be told.
_RACE_PAUSES = (0.2, 1, 3)


class S3Failure(Failure):
    def __init__(self, error: S3Error) -> None:
        super().__init__("platform", error.cause, error.advice, transient=error.transient)
        self.code = error.code


@contextmanager
def tolerating(*codes: str) -> Iterator[None]:
    try:
        yield
    except S3Failure as failure:
        if failure.code not in codes:
            raise


class Bucket:
    def __init__(self, name: str, connect: "Callable[[], S3Client]") -> None:
        self.name = name
        self._connect = connect

    @cached_property
    def _client(self) -> "S3Client":
        return make_patient(make_portable(self._connect()))

    @contextmanager
    def request(self, operation: str, key: str = "") -> "Iterator[S3Client]":
        """Yield the client for one operation, and turn its errors into failures that name the operation."""
        try:
            with s3_errors(operation, f"s3://{self.name}/{key}"):
                yield self._client
        except S3Error as error:
            raise S3Failure(error) from None

    def prepare(self, prefix: str) -> None:
        def is_race(error: BaseException) -> bool:  # Another creator is half-way.
            return isinstance(error, S3Failure) and error.code == "OperationAborted"

        retrying(_RACE_PAUSES, is_race)(self._create_if_absent, prefix)

    def unfinished(self, prefix: str) -> list[tuple[str, str]]:
        """Return the key and id of each multipart upload that was neither completed nor aborted."""
        with self.request("ListMultipartUploads", prefix) as s3:
            pages = s3.get_paginator("list_multipart_uploads").paginate(Bucket=self.name, Prefix=prefix)
            uploads = [upload for page in pages for upload in page.get("Uploads", ())]
        return [(upload["Key"], upload["UploadId"]) for upload in uploads if upload["Key"].startswith(prefix)]

    def abort(self, key: str, upload: str) -> None:
        with tolerating("NoSuchUpload"), self.request("AbortMultipartUpload", key) as s3:
            s3.abort_multipart_upload(Bucket=self.name, Key=key, UploadId=upload)

    def _create_if_absent(self, prefix: str) -> None:
        if self._exists(prefix):
            return
        try:
            with self.request("CreateBucket") as s3:
                region = s3.meta.region_name
                place: dict[str, Any] = {"CreateBucketConfiguration": {"LocationConstraint": region}}
                s3.create_bucket(Bucket=self.name, **({} if region in _NO_LOCATION else place))
        except S3Failure:
            if not self._exists(prefix):  # Servers differ in how they tell the loser of a race.
                raise

    def _exists(self, prefix: str) -> bool:
        # HeadBucket's refusals give no reason, and a policy that is held to a prefix denies it.
        with tolerating("NoSuchBucket"), self.request("ListObjectsV2", prefix) as s3:
            s3.list_objects_v2(Bucket=self.name, Prefix=prefix, MaxKeys=1)
            return True
        return False
