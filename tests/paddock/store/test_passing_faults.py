"""Faults of an S3 server that pass, from a stand-in for one that holds a single object."""

import hashlib
import os
import re
import threading
import time
from itertools import pairwise
from types import SimpleNamespace

import boto3
import pytest

from paddock.contracts.reports import PROGRESS, Progress
from paddock.errors import Failure
from paddock.runners import keys
from paddock.stages.progress import ProgressWriter
from paddock.store import open_store
from paddock.store.folder import FolderStore
from quantizer.errors import S3Error, UnusableModel
from quantizer.sources import open_source
from tests.stand_ins.http import serving

KEY = "model.safetensors"


class Flaky:
    """It answers with each of `faults` first: a status, "cut" to send half of the body, or a function."""

    def __init__(self):
        self.data, self.faults, self.requests = os.urandom(100_000), [], []

    def __call__(self, request):
        self.requests.append(request)
        etag = f'"{hashlib.md5(self.data).hexdigest()}"'
        if "list-type" in request.path:
            item = f"<Contents><Key>a/{KEY}</Key><Size>{len(self.data)}</Size><ETag>{etag}</ETag></Contents>"
            return 200, {}, f"<R>{'' if 'templates' in request.path else item}</R>".encode()
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, int):
            return fault, {}, b""
        if callable(fault):
            fault()
            return 503, {}, b""
        status, headers, body = 200, {"ETag": etag}, self.data
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", "")):
            first, last = int(span[1]), int(span[2] or len(body) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
            status, body = 206, body[first : last + 1]
        return status, headers | {"Content-Length": len(body)}, body[: len(body) // 2 if fault else None]


@pytest.fixture
def server(monkeypatch):
    server = Flaky()
    server.waits = []
    for module in ("botocore.endpoint", "quantizer.s3_waiting"):
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(sleep=server.waits.append))
    with serving(server) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "first")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        yield server


@pytest.fixture(params=["the store", "the store, by a connection's client", "a model's prefix"])
def read(request, server):
    if request.param == "a model's prefix":
        source = open_source("s3://bucket/a")
        return lambda: source.read(KEY, 0, 100_000)
    connect = (lambda: boto3.Session().client("s3")) if "connection" in request.param else None
    return lambda: open_store("s3://bucket/a", connect).open(KEY).read()


@pytest.mark.parametrize("faults", [[503] * 8, [429, 500, 502], ["cut", "cut", 503, "cut"]], ids=str)
def test_a_read_outlasts_them(server, read, faults):
    server.faults = list(faults)
    assert (read(), server.faults) == (server.data, [])


def test_a_server_that_stays_busy_is_given_a_minute(server, read):
    server.faults = [503] * 100
    with pytest.raises((Failure, S3Error), match="could not finish it"):
        read()
    assert 55 < sum(server.waits) < 75


def test_a_refusal_is_not_asked_again(server, read):
    server.faults = [403]
    with pytest.raises((Failure, S3Error), match="access is denied"):
        read()
    assert server.waits == []


def test_an_object_that_is_replaced_during_a_cut_download_is_not_spliced(server, read):
    server.faults = ["cut", lambda: setattr(server, "data", os.urandom(100_000))]
    with pytest.raises((Failure, UnusableModel), match=r"PreconditionFailed|changed while it was read"):
        read()


def test_only_an_endpoint_that_has_answered_is_waited_for(server, monkeypatch):
    with serving(server) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        known = open_store("s3://bucket/a")
        known.open(KEY).read()
    for store, least, most in ((open_store("s3://bucket/a"), 0, 5), (known, 55, 75)):
        with pytest.raises(Failure, match="did not answer"):
            store.open(KEY)
        assert least < sum(server.waits) < most


def test_a_stage_signs_with_the_keys_that_its_runner_renews(server, tmp_path, monkeypatch):
    def role(name):
        return {"AWS_ACCESS_KEY_ID": name, "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": f"{name}!"}

    monkeypatch.setattr(keys, "RENEW_SECONDS", 0)
    fetched = iter([role("first"), role("second")])  # The third try raises an error.
    lent = keys.LentKeys(role("first"), fetched.__next__, tmp_path)
    for name, value in lent.variables.items():
        monkeypatch.setenv(name, value)
    store, seen = open_store("s3://bucket/a"), []
    for _ in range(3):
        lent.renew()
        store.open(KEY).read()
        headers = server.requests[-1].headers
        signer = re.search(r"Credential=(\w+)", headers["Authorization"])[1]
        seen.append((signer, headers["X-Amz-Security-Token"], any(tmp_path.iterdir())))
    assert seen == [("first", "first!", False), ("second", "second!", True), ("second", "second!", True)]
    assert lent.mask("first! second!") == "*** ***"


def test_progress_keeps_to_the_stores_rate_and_a_refused_write_is_made_again(tmp_path):
    times, is_written = [], threading.Event()

    class Limited(FolderStore):
        rewrite_seconds = 0.05

        def save(self, key, document, **options):
            times.append(time.monotonic())
            if len(times) < 3:
                raise Failure("platform", "It answered 429.", "Wait.", transient=True)
            super().save(key, document, **options)
            if document.done == 999:
                is_written.set()

    store = Limited(tmp_path)
    with ProgressWriter(store) as progress:
        for done in range(1000):
            progress(f"note {done}", done)
        assert is_written.wait(30)
    assert store.load(PROGRESS, Progress) == Progress(note="note 999", done=999)
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.05
    assert open_store("s3://bucket").rewrite_seconds > 1
