"""A client that suits any S3-compatible server, and its errors in plain words.

Importing boto3 is slow, so this module is imported only once an s3:// URI is opened.
"""

import base64
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config

from quantizer.downloads import S3_KEYS_VARIABLE
from quantizer.errors import S3Error
from quantizer.s3_keys import RenewedKeys
from quantizer.s3_waiting import PASSING_STATUSES, make_patient

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

_NETWORK = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
)
_BAD_KEYS = {"InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken"}
_WRONG_REGION = {"PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException"}
_PASSING = {
    "BadDigest",
    "IncompleteBody",
    "InternalError",
    "NoSuchUpload",
    "OperationAborted",
    "PreconditionFailed",  # An object was replaced in the middle of its download.
    "RequestTimeout",
    "ServiceUnavailable",
    "SlowDown",
}
_ACTIONS = {  # The IAM action that allows an operation, where their names differ.
    "CompleteMultipartUpload": "PutObject",
    "CreateMultipartUpload": "PutObject",
    "DeleteObjects": "DeleteObject",
    "HeadObject": "GetObject",
    "ListMultipartUploads": "ListBucketMultipartUploads",
    "ListObjectsV2": "ListBucket",
    "UploadPart": "PutObject",
}
_KEYS = "the aws connection, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


def split(uri: str) -> tuple[str, str]:
    """The bucket and the prefix, which is empty or ends in a slash, so that `x_v1` never matches `x_v10`."""
    bucket, _, path = uri.removeprefix("s3://").rstrip("/").partition("/")
    return bucket, f"{path}/" if path else ""


def default_client() -> "S3Client":
    """A client from boto3's default chain: the environment, its config files, or a workload identity."""
    config = Config(
        connect_timeout=10,
        max_pool_connections=16,
        retries={"mode": "standard"},
        s3={"payload_signing_enabled": False},  # The signature covers Content-MD5, which covers the data.
    )
    session = botocore.session.get_session()
    if keys := os.environ.get(S3_KEYS_VARIABLE):
        session.get_component("credential_provider").insert_before("env", RenewedKeys(Path(keys)))
    try:
        return make_patient(boto3.Session(botocore_session=session).client("s3", config=config))
    except ValueError:
        raise S3Error("The S3 endpoint is not a URL.", "Correct AWS_ENDPOINT_URL.") from None


def make_portable(client: "S3Client") -> "S3Client":
    """Have a client send Content-MD5 only. Several servers reject boto3's CRC32 and aws-chunked bodies."""
    client.meta.config.request_checksum_calculation = "when_required"  # type: ignore[attr-defined]
    client.meta.events.register("before-call.s3.DeleteObjects", _use_md5, unique_id="portable-delete")
    return client


def content_md5(data: bytes) -> str:
    return base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()


def _use_md5(params: dict[str, Any], context: dict[str, Any], **_: object) -> None:
    params["headers"]["Content-MD5"] = content_md5(params["body"])
    context.pop("checksum", None)


@contextmanager
def s3_errors(operation: str, uri: str) -> Iterator[None]:
    """Raise `S3Error` in place of boto3's errors, whose own text can quote a credential."""
    try:
        yield
    except exceptions.ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        raise refused(operation, uri, code, status) from None
    except exceptions.BotoCoreError as error:
        cause, advice, transient = _unanswered(error)
        message = f"{operation} on {uri} failed: {cause} ({type(error).__name__})."
        raise S3Error(message, advice, transient=transient) from None


def refused(operation: str, uri: str, code: str, status: int) -> S3Error:
    transient = False
    if code in _BAD_KEYS or status == 401:
        cause, advice = "the server does not accept the credentials", f"Correct them in {_KEYS}."
    elif code == "RequestTimeTooSkewed":
        cause, advice = "the clocks here and on the server disagree", "Set them right."
    elif code == "AccessDenied" or status == 403:
        cause, advice = "access is denied", f"Allow these credentials s3:{_ACTIONS.get(operation, operation)}"
        reads = operation in ("GetObject", "HeadObject")
        advice += ", and s3:ListBucket, without which a missing key is denied too." if reads else "."
    elif code == "NoSuchBucket":
        cause, advice = "the bucket does not exist", "Check its name and the endpoint, or create it."
    elif code in _WRONG_REGION:
        cause, advice = "the region is wrong", "Name the bucket's in the connection or AWS_DEFAULT_REGION."
    elif code in _PASSING or status in PASSING_STATUSES:
        cause, transient = "the server could not finish it", True
        advice = "Try again. If it goes on, check the server's health and free space."
    else:
        cause, advice = "the server refused it", "Check the URI and the endpoint, and read the server's log."
    message = f"{operation} on {uri} failed: {cause} ({code or status})."
    return S3Error(message, advice, code=code, transient=transient)


def _unanswered(error: exceptions.BotoCoreError) -> tuple[str, str, bool]:
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return "there are no credentials", f"Set them in {_KEYS}, or attach a workload identity.", False
    if isinstance(error, exceptions.CredentialRetrievalError):
        return "the credentials could not be fetched", "Check the workload identity, then try again.", True
    if isinstance(error, exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "the endpoint's certificate is not trusted", "Name its authority in AWS_CA_BUNDLE.", False
    if isinstance(error, _NETWORK):
        return "the endpoint did not answer", "Check its URL and the network, then try again.", True
    return "the request could not be made", "Check the bucket's name and the AWS settings.", False
