"""Real servers on loopback, started by the scripts beside this file."""

import random
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from os import environ
from pathlib import Path

import pytest
from filelock import FileLock

from paddock.services.local import is_port_free

HERE = Path(__file__).parent
TOOLS = Path(
    environ.get("TOOLS") or Path(environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "test-cluster")
)


def free_ports(count):
    """The first of a run of ports, between those of local services and those of outgoing connections."""
    while True:
        first = random.SystemRandom().randrange(26_000, 32_000)
        if all(map(is_port_free, range(first, first + count))):
            return first


def require_micromamba():
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba, to install servers from conda-forge")


def tool(package, program):
    """A program from conda-forge, installed where the scripts keep theirs."""
    require_micromamba()
    folder = TOOLS / package.partition("=")[0]
    TOOLS.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):  # Another run of pytest may be installing it.
        if not (folder / "bin" / program).exists():
            subprocess.run(["micromamba", "create", "-yqp", folder, "-c", "conda-forge", package], check=True)
    return folder / "bin" / program


@contextmanager
def running(server, **settings):
    """Yields the variables that the server's script exports, with its STATE folder and first PORT."""
    require_micromamba()
    state = tempfile.mkdtemp(prefix="paddock-")  # Short, since it holds sockets.
    place = {"STATE": state, "PORT": str(free_ports(8))}
    try:
        exports = subprocess.check_output(
            [HERE / f"{server}-up.sh", state], env=environ | place | settings, text=True
        )
        yield place | dict(word.split("=", 1) for word in shlex.split(exports)[1:])
    finally:
        subprocess.run([HERE / "down.sh", state], check=True)
    shutil.rmtree(state)
