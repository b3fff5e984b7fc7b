"""`quantize` and `upload` as real processes, on both stores."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import boto3
import pytest

from paddock.contracts.artifacts import Manifest, Pinned
from paddock.contracts.build import QuantizeRequest, UploadRequest
from paddock.contracts.reports import OUTCOME, Outcome
from paddock.contracts.request import REQUEST
from paddock.stages.pinned import pin
from paddock.store import open_store
from paddock.store.artifacts import MANIFEST
from quantizer.sources import open_source
from tests.stand_ins.http import serving
from tests.stand_ins.hub import COMMIT, Hub
from tests.tiny_models import save_chat_model

# Runs in the stage's process. It makes shards small, and sends a signal just before a file would appear.
SITE = """
import os, sys
from quantizer.plan import make_plan
make_plan.__defaults__ = (60_000,)
pattern, number = os.environ["STOP_AT"], int(os.environ["STOP_WITH"])
def watch(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(f"/artifact/{pattern}"):
        os.kill(os.getpid(), number)
    if event == "http.client.send" and isinstance(arguments[1], bytes):
        method, _, rest = arguments[1][:500].decode("latin1").split("\\r")[0].partition(" ")
        if {"PUT": f"/{pattern} ", "POST": f"/{pattern}?uploadId"}.get(method, "never") in rest:
            os.kill(os.getpid(), number)
sys.addaudithook(watch)
"""
LARGE = "z.model"  # Sent last, and in parts.


class Place:
    def __init__(self, uri, site):
        self.store, self.site = open_store(uri), site
        self.store.prepare()
        self.artifact = self.store.at("artifact")

    def run(self, request, stop_at="nothing", stop_with=signal.SIGKILL, code=0):
        documents = self.store.at("documents")
        documents.save(REQUEST, request)
        path = f"{self.site}{os.pathsep}{os.environ['PYTHONPATH']}"
        hooks = {"PYTHONPATH": path, "STOP_AT": stop_at, "STOP_WITH": str(int(stop_with))}
        command = [sys.executable, "-m", "paddock.stages", documents.uri]
        done = subprocess.run(command, env=os.environ | hooks, capture_output=True, text=True, timeout=120)
        assert done.returncode == code, done.stdout + done.stderr
        self.output = done.stdout
        return None if code else documents.load(OUTCOME, Outcome).result

    def contents(self):
        """All that is under the artifact's prefix, finished or not, with when it was written."""
        if self.store.uri.startswith("file:"):
            path = self.artifact.path
            return {str(file.relative_to(path)): file.stat().st_mtime_ns for file in path.rglob("*")}
        s3, bucket = boto3.Session().client("s3"), self.store.uri.removeprefix("s3://")
        objects = s3.list_objects_v2(Bucket=bucket, Prefix="artifact/").get("Contents", ())
        uploads = s3.list_multipart_uploads(Bucket=bucket).get("Uploads", ())
        found = {item["Key"].removeprefix("artifact/"): item["LastModified"] for item in objects}
        return found | {f".unfinished-{upload['UploadId']}": None for upload in uploads}

    def sealed_files(self):
        files = self.artifact.load(MANIFEST, Manifest).files
        assert self.contents().keys() == {*files, MANIFEST}
        return files


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SITE)
    in_s3 = request.param == "s3"
    return Place(
        f"s3://{request.getfixturevalue('s3')}" if in_s3 else (tmp_path / "store").as_uri(), tmp_path
    )


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    folder = save_chat_model(tmp_path_factory.mktemp("sharded"), shard_size="100KB")
    (folder / LARGE).write_bytes(os.urandom(17 * 2**20))
    return folder


@pytest.fixture
def hub(sharded, tmp_path, monkeypatch):
    with serving(hub := Hub(sharded)) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield hub


def from_hub(kind, artifact, **fields):
    source = Pinned(name="team/open", version=COMMIT)
    return kind(source=source, artifact_uri=artifact.uri, keep_downloads=False, **fields)


def test_a_killed_upload_resumes_without_sending_finished_files(place, hub, sharded, tmp_path):
    request = from_hub(UploadRequest, place.artifact, scheme="none", quantized={})
    place.run(request, stop_at=LARGE, code=-signal.SIGKILL)
    before = place.contents()
    assert any(name.startswith(".unfinished-") for name in before)
    shards = list(sharded.glob("*.safetensors"))

    hub.sent.clear()
    place.run(request)
    after = place.contents()
    assert all(after[shard.name] == before[shard.name] for shard in shards)
    assert all(hub.sent[shard.name] < shard.stat().st_size / 2 for shard in shards)
    assert place.sealed_files().keys() == {file.name for file in sharded.iterdir()}
    assert not list(Path(tmp_path, "cache").rglob("*.safetensors"))

    hub.sent.clear()
    place.run(request)
    assert (hub.sent[LARGE], place.contents().keys()) == (0, after.keys())


def test_a_terminated_upload_leaves_nothing_unfinished(place, sharded):
    source = pin(open_source(str(sharded)))
    request = UploadRequest(source=source, scheme="none", artifact_uri=place.artifact.uri, quantized={})
    place.run(request, stop_at=LARGE, stop_with=signal.SIGTERM, code=1)
    assert not [name for name in place.contents() if name.startswith((".unfinished-", LARGE))]


def test_a_killed_quantize_remakes_only_what_is_unfinished_or_damaged(place, hub, sharded):
    unbroken = place.run(from_hub(QuantizeRequest, place.store.at("unbroken"), scheme="int8"))
    first, damaged, *rest, last = sorted(name for name in unbroken["files"] if name.endswith(".safetensors"))
    request = from_hub(QuantizeRequest, place.artifact, scheme="int8")
    place.artifact.write("stray", b"of another build")
    place.run(request, stop_at=last, code=-signal.SIGKILL)
    place.artifact.write(damaged, bytes(unbroken["files"][damaged]["size"]))
    before = place.contents()

    hub.sent.clear()
    assert place.run(request) == unbroken
    assert all(place.contents()[shard] == before[shard] for shard in (first, *rest))
    assert any(hub.sent[file.name] < file.stat().st_size / 2 for file in sharded.glob("*.safetensors"))
    place.run(from_hub(UploadRequest, place.artifact, scheme="int8", quantized=unbroken["files"]))
    assert place.sealed_files().keys() > unbroken["files"].keys()


@pytest.mark.parametrize("place", ["folder"], indirect=True)
def test_without_cuda_the_cpu_is_used(place, tiny, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    source, uri = pin(open_source(str(tiny))), place.artifact.uri
    result = place.run(QuantizeRequest(source=source, scheme="fp8", artifact_uri=uri, device="cuda"))
    assert (result["device"], "no CUDA" in place.output) == ("cpu", True)
