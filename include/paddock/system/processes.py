"""Name, describe and end processes without mistaking one for another that took its id."""

import os
import signal
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import monotonic, sleep

import psutil
from pydantic import BaseModel

_PRIVATE = (
    "AIRFLOW",
    "PGPASSWORD",
    "PADDOCK_AIRFLOW",
    "PADDOCK_REGISTRY_URL",
    "PADDOCK_TOKEN",
    "PADDOCK_WEBHOOK",
)
HUB_SECRETS = ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")
S3_SECRETS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
JUDGE_SECRETS = ("JUDGE_API_KEY",)
SECRETS = (*HUB_SECRETS, *S3_SECRETS, *JUDGE_SECRETS)


class ProcessId(BaseModel):
    pid: int
    started: float  # Seconds after boot, which setting the clock does not change.
    boot: str | None = None  # After a power cut, another process may have the same id and age.

    @classmethod
    def of(cls, pid: int) -> "ProcessId":
        return cls(pid=pid, started=psutil.Process(pid).create_time() - psutil.boot_time(), boot=_boot())

    def find(self) -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            is_same = abs(self.of(self.pid).started - self.started) < 1 and self.boot in (None, _boot())
            if is_same and is_alive(process):
                return process
        return None


@cache
def _boot() -> str | None:
    file = Path("/proc/sys/kernel/random/boot_id")
    return file.read_text().strip() if file.exists() else None


def python_module(name: str, *arguments: object) -> list[str]:
    """Return the command that runs a module in this Python.

    Its output is unbuffered, and the working folder is kept off its import path.
    """
    return [sys.executable, "-P", "-u", "-m", name, *map(str, arguments)]


def without_secrets() -> dict[str, str]:
    """Return the environment without its secrets, since stages and services run submitters' templates."""
    private = (*_PRIVATE, *SECRETS, "AWS_ACCESS_KEY_ID")
    return {name: value for name, value in os.environ.items() if not name.startswith(private)}


def masked(text: str, environment: Mapping[str, str] = os.environ) -> str:
    """Replace each of the environment's secrets in the text with stars."""
    for name in SECRETS:
        if secret := environment.get(name, "").strip():
            text = text.replace(secret, "***")
    return text


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(processes: Iterable[psutil.Process], grace: float) -> None:
    """Ask the processes to end, and kill those that have not after `grace` seconds."""
    living = list(processes)
    for number, patience in ((signal.SIGTERM, grace), (signal.SIGKILL, 5)):
        for process in living:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        deadline = monotonic() + patience
        while (living := list(filter(is_alive, living))) and monotonic() < deadline:
            sleep(0.05)


def describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed (SIGKILL), which most often means that memory ran out"
    return (
        f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
    )


def last_lines(log: Path, count: int) -> list[str]:
    try:
        with log.open(errors="replace") as stream:
            return [line.rstrip() for line in deque(stream, count)]
    except FileNotFoundError:
        return []
