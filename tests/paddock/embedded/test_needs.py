import socket

import pytest

from paddock.embedded import instance, machine
from paddock.errors import Failure
from paddock.system import memory
from tests.command import Command

MIB = 2**20


@pytest.fixture
def limit(tmp_path, monkeypatch):
    """A stand-in for the kernel's files about a container."""

    def limit(membership, **files):
        (tmp_path / "cgroup").write_text(membership)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "cgroup")
        monkeypatch.setattr(memory, "CGROUPS", tmp_path)

    return limit


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": MIB}),
        ("0::/pod/container", {"pod/memory.max": MIB, "pod/container/memory.max": "max"}),
        ("4:memory:/docker/unseen\n3:cpu,cpuacct:/", {"memory/memory.limit_in_bytes": MIB}),
    ],
)
def test_a_containers_limit_is_all_the_memory_there_is(limit, membership, files):
    limit(membership, **files)
    assert memory.total() == memory.available() == MIB


def test_up_starts_nothing_with_too_little_memory_for_airflow(limit, settings):
    limit("0::/", **{"memory.max": 512 * MIB})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with pytest.raises(Failure, match=r"Airflow needs 1\.0 GiB of memory, and 0\.5 GiB is available"):
        instance.up(settings, port)
    assert not (settings.home / "logs").exists()


def test_room_for_airflow_but_for_no_model_is_warned_of(limit):
    limit("0::/", **{"memory.max": machine.AIRFLOW_BYTES})
    (warning,) = machine.shortfalls()
    assert warning.startswith("Airflow and one small model need")


def test_without_a_network_a_repo_fails_with_advice(settings, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        paddock = Command(HF_ENDPOINT=f"http://127.0.0.1:{deaf.getsockname()[1]}", HF_HOME=tmp_path)
        said = paddock.run("check", "team/model", code=1).stderr
    assert said.startswith("Failed: The Hugging Face Hub did not answer for team/model")
    assert said.rstrip().endswith("Check the network, then try again. A model in a folder needs none.")
