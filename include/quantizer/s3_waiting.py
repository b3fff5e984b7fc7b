"""Outlast the faults of an S3 server that pass: a busy minute, a restart, or a download that breaks off."""

import io
import time
from typing import TYPE_CHECKING, Any

from botocore import exceptions
from urllib3.exceptions import HTTPError

if TYPE_CHECKING:
    from botocore.response import StreamingBody
    from types_boto3_s3 import S3Client

PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
PAUSES = (0.2, 0.5, 1, 2, 4, 8, 15, 30)  # Seconds after each failed attempt: a minute in all.

_LOST = (exceptions.ConnectionError, exceptions.HTTPClientError)
_CUT = (*_LOST, exceptions.IncompleteReadError, HTTPError)


def make_patient(client: "S3Client") -> "S3Client":
    """Have a client keep trying for a minute, unless its owner has set the number of attempts.

    By itself, boto3 gives up within a second. An endpoint that has never answered is most likely mistyped,
    so that is still reported at once.
    """
    has_answered = False

    def pause(attempts: int, response: Any, caught_exception: Exception | None, **_: object) -> float | None:
        nonlocal has_answered
        if response is None:
            may_pass = has_answered and isinstance(caught_exception, _LOST)
        else:
            has_answered, may_pass = True, response[0].status_code in PASSING_STATUSES
        return PAUSES[attempts - 1] if may_pass and attempts <= len(PAUSES) else None

    if "total_max_attempts" not in client.meta.config.retries:  # type: ignore[attr-defined]
        client.meta.events.register_last("needs-retry.s3", pause, unique_id="patient")  # type: ignore[arg-type]
    return client


class Download:
    """A download of an object's bytes from `start` to `end`, which asks for the rest if it breaks off.

    It is held to one `etag`, or else to the first that it meets, so two versions are never mixed.
    """

    def __init__(
        self,
        client: "S3Client",
        bucket: str,
        key: str,
        start: int = 0,
        end: int | None = None,
        etag: str = "",
    ) -> None:
        self._client, self._place = client, {"Bucket": bucket, "Key": key}
        self._position, self._end, self._etag = start, end, etag
        self._body = self._open()

    def read(self, size: int | None = None) -> bytes:
        pauses = iter(PAUSES)
        while True:
            try:
                data = self._body.read(size)
            except _CUT as error:
                if (pause := next(pauses, None)) is None:
                    raise exceptions.ResponseStreamingError(error=error) from error
                self.close()
                time.sleep(pause)
                self._body = self._open()
            else:
                self._position += len(data)
                return data

    def close(self) -> None:
        self._body.close()

    def _open(self) -> "StreamingBody | io.BytesIO":
        asked: dict[str, Any] = dict(self._place)
        if self._etag and (self._position or self._end):
            last = "" if self._end is None else self._end - 1
            asked |= {"Range": f"bytes={self._position}-{last}", "IfMatch": self._etag}
        answer = self._client.get_object(**asked)
        self._etag = self._etag if "Range" in asked else answer["ETag"]
        if answer["ETag"].strip('"') != self._etag.strip('"'):  # Not every server honours If-Match.
            raise exceptions.ClientError({"Error": {"Code": "PreconditionFailed"}}, "GetObject")
        if "Range" in asked and "ContentRange" not in answer:  # Nor a range.
            return io.BytesIO(answer["Body"].read()[self._position : self._end])
        return answer["Body"]
