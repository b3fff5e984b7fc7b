import gc
import tempfile

import boto3
import pytest

from quantizer.checkpoint import Checkpoint
from quantizer.convert import quantize, write_weights
from quantizer.downloads import release
from quantizer.errors import UnusableModel
from quantizer.plan import make_plan
from quantizer.schemes import SCHEMES
from quantizer.sources import open_source
from quantizer.tokenizer import fetch_tokenizer
from tests.command import Command
from tests.stand_ins.http import serving
from tests.stand_ins.hub import Hub
from tests.tiny_models import save_chat_model


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    return save_chat_model(tmp_path_factory.mktemp("sharded"), shard_size="100KB")


@pytest.fixture
def client(s3):
    return boto3.Session().client("s3")


@pytest.fixture
def uri(s3, client, sharded):
    client.create_bucket(Bucket=s3)
    for key in ("step-1/optimizer/state.pt", "step-10/other.json"):
        client.put_object(Bucket=s3, Key=key, Body=b"{}")
    for file in sharded.iterdir():
        client.put_object(Bucket=s3, Key=f"step-1/{file.name}", Body=file.read_bytes())
    return f"s3://{s3}/step-1"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_prefix_is_inspected_without_its_weights(uri, sharded, monkeypatch):
    monkeypatch.setattr("quantizer.s3_source.RANGE_BYTES", 10_000)
    source = open_source(f"{uri}/")
    assert (source.name, source.files) == (uri, contents(sharded).keys())
    assert Checkpoint.read(source).parameters == 201_024
    assert fetch_tokenizer(source).chat_template
    assert not list(source.downloads.glob("*.safetensors"))


def test_the_command_makes_of_a_prefix_what_it_makes_of_a_folder(uri, sharded, tmp_path):
    quantize(str(sharded), tmp_path / "folder", "fp8")
    (tmp_path / "tmp").mkdir()
    Command(TMPDIR=tmp_path / "tmp").run("quantize", uri, tmp_path / "s3")
    assert contents(tmp_path / "s3") == contents(tmp_path / "folder")
    assert not list((tmp_path / "tmp").glob("downloads-*"))


def test_the_source_is_read_by_range_and_never_put_on_disk(uri, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    checkpoint, counts = Checkpoint.read(open_source(uri)), set()

    def count(*_):
        counts.add(len(list(tmp_path.glob("downloads-*/*.safetensors"))))

    list(write_weights(checkpoint, make_plan(checkpoint, SCHEMES["fp8"]), tmp_path, progress=count))
    assert counts == {0}
    del checkpoint
    gc.collect()
    assert not list(tmp_path.glob("downloads-*"))


def test_a_file_that_is_saved_again_is_noticed(uri, s3, client, sharded):
    source = open_source(uri)
    assert open_source(uri).version == source.version
    client.put_object(Bucket=s3, Key="step-1/config.json", Body=contents(sharded)["config.json"][::-1])
    assert open_source(uri).version != source.version
    with pytest.raises(UnusableModel, match="changed while it was read"):
        source.fetch("config.json")


def test_a_template_in_its_subfolder_is_found(uri, s3, client):
    client.put_object(Bucket=s3, Key="step-1/additional_chat_templates/default.jinja", Body=b"the named one")
    assert fetch_tokenizer(open_source(uri)).chat_template == "the named one"


def test_a_mistyped_prefix_or_bucket_is_named(uri, s3):
    with pytest.raises(UnusableModel, match="no files directly under"):
        open_source(f"s3://{s3}/step")
    with pytest.raises(UnusableModel, match="does not exist"):
        open_source(f"s3://{s3}-other/step-1")


def test_a_folder_and_the_hubs_cache_are_never_deleted_from(sharded, tmp_path, monkeypatch):
    release(open_source(str(sharded), keep_downloads=False), "config.json")
    assert (sharded / "config.json").exists()
    with serving(Hub(sharded)) as url:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        cached = open_source("team/open").fetch("config.json")
        source = open_source("team/open", keep_downloads=False)
        fetched = [source.fetch(file) for file in ("config.json", "tokenizer.json")]
    assert fetched[0].samefile(cached)
    for file in fetched:
        release(source, file.name)
    assert [file.exists() for file in (cached, *fetched)] == [True, False, False]
