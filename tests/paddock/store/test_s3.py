"""What only S3 has. Answers that SeaweedFS never gives are put in by boto3's hooks."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import boto3
import pytest
from botocore.config import Config

from paddock.contracts.artifacts import Manifest, Pinned
from paddock.errors import Failure, diagnose, is_expected
from paddock.store import multipart, open_store
from paddock.store.artifacts import seal
from tests.paddock.store.files import add_file


@pytest.fixture
def client(s3):
    return boto3.Session().client("s3")


@pytest.fixture
def store(s3, client):
    store = open_store(f"s3://{s3}/x_v1", lambda: client)
    store.prepare()
    return store


@pytest.fixture
def large(tmp_path):
    (tmp_path / "large").write_bytes(os.urandom(multipart.PART_BYTES + 1))
    return tmp_path / "large"


def unfinished(client, bucket):
    return [upload["Key"] for upload in client.list_multipart_uploads(Bucket=bucket).get("Uploads", ())]


def answer(client, operation, status, **body):
    reply = SimpleNamespace(status_code=status), body | {"ResponseMetadata": {"HTTPStatusCode": status}}
    client.meta.events.register(f"before-call.s3.{operation}", lambda **_: reply)


def failure_of(action):
    with pytest.raises(Failure) as raised:
        action()
    assert is_expected(raised.value)
    assert diagnose(raised.value).fault == "platform"
    assert os.environ.get("AWS_SECRET_ACCESS_KEY", "no secret") not in str(raised.value)
    return diagnose(raised.value)


def test_boto3_is_not_imported_for_a_folder():
    code = "import sys, paddock.stages.upload, paddock.cli.app; sys.exit('botocore' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_client_is_asked_for_once_and_late(s3, client):
    calls = []
    store = open_store(f"s3://{s3}/a", lambda: calls.append(1) or client).at("b")
    assert (store.uri, calls) == (f"s3://{s3}/a/b", [])
    store.prepare()
    store.at("c").write("key", b"")
    assert calls == [1]


def test_a_bucket_that_exists_needs_no_right_to_create_it(store, s3, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "reader")
    open_store(store.uri).prepare()
    assert "s3:CreateBucket" in failure_of(open_store(f"s3://{s3}-other").prepare).advice
    assert "s3:PutObject" in failure_of(lambda: open_store(store.uri).write("key", b"")).advice


def test_the_loser_of_a_race_to_create_the_bucket_goes_on(s3, client):
    client.meta.events.register("before-call.s3.CreateBucket", lambda **_: open_store(f"s3://{s3}").prepare())
    open_store(f"s3://{s3}", lambda: client).prepare()


@pytest.mark.parametrize(("region", "is_named"), [("us-east-1", False), ("eu-west-2", True)])
def test_a_bucket_is_created_in_the_clients_region(s3, region, is_named):
    client, bodies = boto3.Session().client("s3", region_name=region), []
    client.meta.events.register(
        "before-send.s3.CreateBucket", lambda request, **_: bodies.append(request.body)
    )
    open_store(f"s3://{s3}", lambda: client).prepare()
    assert (region.encode() in (bodies[0] or b"")) == is_named


def test_a_client_that_was_handed_in_sends_md5_and_no_newer_checksum(store, client, large):
    sent = []
    for operation in ("PutObject", "UploadPart", "DeleteObjects"):
        client.meta.events.register(f"before-send.s3.{operation}", lambda request, **_: sent.append(request))
    store.write("small", b"1")
    store.put("large", large)
    store.clear()
    assert len(sent) == 4
    for request in sent:
        assert "Content-MD5" in request.headers
        assert not [
            name for name in request.headers if "checksum" in name.lower() or "trailer" in name.lower()
        ]


def test_clearing_goes_past_a_page_and_aborts_only_its_own_uploads(store, client, s3):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: store.write(str(number), b""), range(1010)))
    for key in ("x_v1/deep/shard", "x_v10/shard"):
        client.create_multipart_upload(Bucket=s3, Key=key)
    assert len(store.sizes()) == 1010
    store.clear()
    assert (store.sizes(), unfinished(client, s3)) == ({}, ["x_v10/shard"])


@pytest.mark.parametrize("end", ["", "/", "//"])
def test_a_whole_bucket_is_never_cleared(s3, end):
    with pytest.raises(ValueError, match="whole bucket"):
        open_store(f"s3://{s3}{end}").clear()


@pytest.mark.parametrize(("code", "transient"), [("AccessDenied", False), ("InternalError", True)])
def test_a_key_that_was_not_deleted_is_a_failure(store, client, code, transient):
    store.write("key", b"")
    answer(client, "DeleteObjects", 200, Errors=[{"Key": "x_v1/key", "Code": code}])
    failure = failure_of(store.clear)
    assert ("x_v1/key" in failure.message, failure.transient) == (True, transient)


def test_a_denied_read_is_not_taken_for_a_missing_key(store, client):
    answer(client, "GetObject", 403, Error={"Code": "AccessDenied"})
    assert "s3:ListBucket" in failure_of(lambda: store.load("absent", Pinned)).advice


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "the bucket does not exist"),
        ({"AWS_SECRET_ACCESS_KEY": "mistyped"}, "does not accept the credentials"),
        ({"AWS_ACCESS_KEY_ID": "mistyped"}, "does not accept the credentials"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SHARED_CREDENTIALS_FILE": os.devnull}, "there are no credentials"),
    ],
)
def test_a_wrong_setting_is_named_and_not_retried(s3, monkeypatch, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    failure = failure_of(lambda: open_store(f"s3://{s3}/a").load("key", Pinned))
    assert failure.message.startswith(f"GetObject on s3://{s3}/a/key failed")
    assert (cause in failure.message, failure.transient) == (True, False)


def test_an_endpoint_that_is_down_may_come_back(s3, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        failure = failure_of(open_store(f"s3://{s3}").prepare)
    assert ("did not answer" in failure.message, failure.transient) == (True, True)


def test_a_part_that_is_damaged_on_its_way_is_refused(store, s3, large):
    client = boto3.Session().client("s3", config=Config(retries={"max_attempts": 0}))
    store = open_store(store.uri, lambda: client)

    def damage(params, **_):
        params["Body"] = bytes(byte ^ 1 for byte in params["Body"][:1]) + params["Body"][1:]

    client.meta.events.register("provide-client-params.s3.UploadPart", damage)
    assert "UploadPart" in failure_of(lambda: store.put("key", large)).message
    assert (store.sizes(), unfinished(client, s3)) == ({}, [])


def test_a_file_that_changed_since_it_was_hashed_is_not_stored(store, client, s3, large):
    assert "changed" in failure_of(lambda: store.put("key", large, sha256="0" * 64)).message
    assert (store.sizes(), unfinished(client, s3)) == ({}, [])


def test_a_stale_upload_of_the_key_is_aborted(store, client, s3, large):
    for key in ("x_v1/key", "x_v1/key2"):
        client.create_multipart_upload(Bucket=s3, Key=key)
    store.put("key", large)
    assert unfinished(client, s3) == ["x_v1/key2"]


def test_two_writers_of_the_same_file_both_succeed(store, client, large):
    def overtake(**_):
        add_file(open_store(store.uri), "key", large)

    client.meta.events.register("before-call.s3.CompleteMultipartUpload", overtake)
    assert add_file(store, "key", large) == store.entry("key")


def test_sealing_downloads_nothing(store, client, large):
    files = {"key": add_file(store, "key", large)}
    answer(client, "GetObject", 403)
    seal(store, Manifest(source=Pinned(name="a/b", version="1"), scheme="none", files=files))


@pytest.mark.parametrize("size", [10_000 * multipart.PART_BYTES + 1, 5 * 2**40])
def test_parts_grow_to_stay_within_the_limit(size):
    assert multipart.part_size(size) * 10_000 >= size
