"""Send a large file to S3 in parallel parts, holding only a few in memory."""

from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TYPE_CHECKING

from paddock.store.bucket import Bucket, S3Failure
from quantizer.s3 import content_md5

if TYPE_CHECKING:
    from types_boto3_s3.type_defs import CompletedPartTypeDef as Part

PART_BYTES = 16 * 2**20
MAX_PARTS = 10_000  # S3's limit.
PARTS_AT_ONCE = 8


def part_size(size: int) -> int:
    return max(PART_BYTES, -(-size // MAX_PARTS))


def upload(bucket: Bucket, key: str, parts: Iterable[bytes], metadata: dict[str, str]) -> None:
    """Upload the parts as one object. If `parts` raises an error, they are thrown away and none appears."""
    with bucket.request("CreateMultipartUpload", key) as s3:
        own = s3.create_multipart_upload(Bucket=bucket.name, Key=key, Metadata=metadata)["UploadId"]
    try:
        sent = _send_all(bucket, key, own, parts)
        with bucket.request("CompleteMultipartUpload", key) as s3:
            s3.complete_multipart_upload(
                Bucket=bucket.name, Key=key, UploadId=own, MultipartUpload={"Parts": sent}
            )
    except BaseException:
        with suppress(S3Failure):  # The first error is the one to report.
            bucket.abort(key, own)
        raise
    # Afterwards and not before, so that a live writer who is cut off here finds the object in place.
    for other_key, other in bucket.unfinished(key):
        if other_key == key:
            bucket.abort(key, other)


def _send_all(bucket: Bucket, key: str, upload_id: str, parts: Iterable[bytes]) -> "list[Part]":
    def send(number: int, data: bytes) -> "Part":
        with bucket.request("UploadPart", key) as s3:
            answer = s3.upload_part(
                Bucket=bucket.name,
                Key=key,
                UploadId=upload_id,
                PartNumber=number,
                Body=data,
                ContentMD5=content_md5(data),
            )
        return {"PartNumber": number, "ETag": answer["ETag"]}

    sent: list[Part] = []
    flying: set[Future[Part]] = set()
    # Leaving the pool waits for the parts in flight, which could otherwise outlive an abort.
    with ThreadPoolExecutor(PARTS_AT_ONCE) as pool:
        for number, data in enumerate(parts, 1):
            flying.add(pool.submit(send, number, data))
            if len(flying) == PARTS_AT_ONCE:
                landed, flying = wait(flying, return_when=FIRST_COMPLETED)
                sent += [future.result() for future in landed]
        sent += [future.result() for future in flying]
    return sorted(sent, key=lambda part: part["PartNumber"])
