import os

import pytest

from paddock.contracts.artifacts import Manifest, Pinned
from paddock.errors import Failure
from paddock.store import open_store
from paddock.store.artifacts import MANIFEST, address, is_whole, seal
from tests.paddock.store.files import add_file

SOURCE = Pinned(name="a/b", version="1")


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    name = "a store, 100%"
    in_s3 = request.param == "s3"
    store = open_store(
        f"s3://{request.getfixturevalue('s3')}/{name}" if in_s3 else (tmp_path / name).as_uri()
    )
    store.prepare()
    return store


@pytest.fixture
def manifest(store, tmp_path):
    (tmp_path / "weights").write_bytes(b"1234")
    return Manifest(
        source=SOURCE, scheme="fp8", files={"weights": add_file(store, "weights", tmp_path / "weights")}
    )


def test_an_object_is_read_as_it_was_written(store):
    store.save("source.json", SOURCE)
    store.prepare()
    assert open_store(store.uri).load("source.json", Pinned) == SOURCE


def test_what_is_absent_is_not_found(store):
    assert (store.load("absent", Pinned), store.entry("absent"), store.at("x").sizes()) == (None, None, {})
    store.at("x").clear()
    with pytest.raises(FileNotFoundError):
        store.open("absent")


def test_sizes_are_of_the_top_level_and_clearing_goes_below_it(store):
    store.write("top", b"1")
    store.at("deep", "er").write("key", b"12")
    assert store.sizes() == {"top": 1}
    store.clear()
    assert store.sizes() == store.at("deep", "er").sizes() == {}


@pytest.mark.parametrize("move", [False, True])
@pytest.mark.parametrize("size", [0, 5, 16 * 2**20, 40 * 2**20 + 1])
def test_a_file_arrives_whole(store, tmp_path, size, move):
    file, data = tmp_path / "file", os.urandom(size)
    file.write_bytes(data)
    entry = add_file(store, "key", file, move=move)
    with store.open("key") as stream:
        assert stream.read() == data
    assert (store.entry("key"), store.sizes(), file.exists()) == (entry, {"key": size}, not move)


def test_clearing_v1_leaves_v10(store):
    for name in ("x_v1", "x_v10"):
        store.at(name).write("key", b"data")
    store.at("x_v1").clear()
    assert (store.at("x_v1").sizes(), open_store(store.at("x_v10").uri).sizes()) == ({}, {"key": 4})


@pytest.mark.parametrize("name", ["", "..", "a/b"])
def test_a_prefix_cannot_be_empty_or_climb(store, name):
    with pytest.raises(ValueError, match="not a name"):
        store.at(name)


def test_an_artifact_exists_once_it_is_sealed(store, manifest):
    assert not is_whole(store)
    seal(store, manifest)
    assert is_whole(store)
    store.write("weights", b"12")
    assert not is_whole(store)


def test_a_file_that_changed_in_the_store_is_not_sealed(store, manifest):
    store.write("weights", b"4321")
    with pytest.raises(Failure, match="does not match its checksum"):
        seal(store, manifest)
    assert MANIFEST not in store.sizes()


def test_the_address_follows_the_commit_and_the_scheme():
    later = Pinned(name="a/b", version="2")
    assert (
        len({address(source, scheme) for source in (SOURCE, later) for scheme in ("fp8", "int8", "none")})
        == 6
    )


@pytest.mark.parametrize("left", [b"", bytes(40), b'{"name": "a/'])
def test_what_a_power_cut_left_of_a_document_counts_as_absent(store, left):
    store.write("note.json", left)
    assert store.load("note.json", Pinned) is None


def test_a_file_and_the_folders_that_lead_to_it_are_on_the_disk_when_a_write_returns(tmp_path, monkeypatch):
    synced, store = [], open_store(tmp_path.as_uri()).at("a", "b")
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    store.save("kept.json", SOURCE)
    store.save("progress.json", SOURCE, durable=False)
    assert synced == [(tmp_path / name).stat().st_ino for name in ("a/b/kept.json", "a/b", "a", ".")]
