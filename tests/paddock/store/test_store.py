import pytest

from paddock.errors import Failure
from paddock.store import open_store
from paddock.store.artifacts import MANIFEST, Manifest, Pinned, add_file, address, is_whole, seal

SOURCE = Pinned(name="a/b", version="1")


@pytest.fixture
def store(tmp_path):
    return open_store((tmp_path / "a store, 100%").as_uri())


@pytest.fixture
def manifest(store, tmp_path):
    (tmp_path / "weights").write_bytes(b"1234")
    return Manifest(
        source=SOURCE, scheme="fp8", files={"weights": add_file(store, "weights", tmp_path / "weights")}
    )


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
