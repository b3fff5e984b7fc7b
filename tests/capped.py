"""Run a command in a process that has little memory and CPU time to spend."""

import os
import resource
import threading
from concurrent.futures import ProcessPoolExecutor

import psutil
from typer.testing import CliRunner

from paddock.cli.app import app
from tests.command import forks

MEMORY_BYTES = 512 * 2**20  # Beyond what the process has once it has started.
CPU_SECONDS = 30
FILE = "FILE"


def run_capped(arguments, start, filling, count):
    """FILE is a pipe that gives `start`, then `filling` `count` times, or for ever if that is None."""
    with ProcessPoolExecutor(1, forks) as process:
        return process.submit(_run, arguments, start, filling, count, dict(os.environ)).result()


def _run(arguments, start, filling, count, environment):
    os.environ.update(environment)
    reading, writing = os.pipe()
    threading.Thread(target=_feed, args=(writing, start, filling, count), daemon=True).start()
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + MEMORY_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    done = CliRunner().invoke(app, [f"/dev/fd/{reading}" if each == FILE else each for each in arguments])
    return done.exit_code, done.stderr or repr(done.exception)


def _feed(descriptor, start, filling, count):
    with os.fdopen(descriptor, "w", encoding="utf-8") as pipe:
        pipe.write(start + filling * (count or 0))
        while count is None:
            pipe.write(filling * 4096)
