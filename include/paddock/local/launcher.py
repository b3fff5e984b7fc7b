"""`python -m paddock.local.launcher`: start the installation's processes, and restart any that dies.

`airflow standalone` would open log servers on every interface. `paddock down` ends all of these.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

from paddock import logs
from paddock.processes import describe_exit, end, last_lines, python_module
from paddock.settings import Settings
from paddock.store.folder import path_of

RESTART_SECONDS = 2
FIRST_PRUNE_SECONDS, PRUNE_SECONDS = 60, 6 * 3600
STEADY_SECONDS = 20  # A process that dies sooner than this, twice running, will never stay up.


def log_file(settings: Settings, name: str) -> Path:
    folder = settings.home / "logs"
    folder.mkdir(exist_ok=True)
    return folder / f"{name}.log"


def _commands(settings: Settings) -> dict[str, list[str]]:
    tasks_port = urlsplit(os.environ["AIRFLOW__CORE__EXECUTION_API_SERVER_URL"]).port
    return {
        # Airflow writes its audit log on its event loop. On SQLite, a task's write in the same process may
        # hold the lock and need that loop to commit, so that both fail. So tasks have their own server.
        "api-server": python_module("airflow", "api-server", "--apps", "core"),
        "execution-server": python_module(
            "airflow", "api-server", "--apps", "execution", "--port", tasks_port
        ),
        "scheduler": python_module("airflow", "scheduler", "--skip-serve-logs"),
        "triggerer": python_module("airflow", "triggerer", "--skip-serve-logs"),
        "dag-processor": python_module("airflow", "dag-processor"),
        "services": python_module("paddock.serving.supervisor", path_of(settings.services_uri)),
    }


def _start(settings: Settings, name: str, command: list[str]) -> subprocess.Popen[bytes]:
    with log_file(settings, name).open("ab") as log:
        return subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT, start_new_session=True)


def _report(settings: Settings, name: str, code: int) -> str:
    log = log_file(settings, name)
    return "\n".join([f"{name} {describe_exit(code)}. {log} ends:", *last_lines(log, 10)])


def _end_children(name: str, dead: subprocess.Popen[bytes]) -> None:
    """End what a dead process left in its session, such as a scheduler's workers."""
    if name == "services":  # They go on answering until the next supervisor replaces them.
        return
    orphans = []
    for process in psutil.process_iter():
        with suppress(OSError):
            if os.getsid(process.pid) == dead.pid:
                orphans.append(process)
    end(orphans, grace=8)


def _takes_tasks() -> bool:
    url = os.environ["AIRFLOW__CORE__EXECUTION_API_SERVER_URL"]
    try:
        return httpx.get(f"{url}health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def main() -> str:
    settings = Settings.load()
    if code := _start(settings, "migrate", python_module("airflow", "db", "migrate")).wait():
        return _report(settings, "migrate", code)

    commands = _commands(settings)
    running = {name: _start(settings, name, commands[name]) for name in commands if name != "scheduler"}
    restarted: dict[str, float] = {}
    pruning, pruned = None, time.monotonic() - PRUNE_SECONDS + FIRST_PRUNE_SECONDS
    while True:
        # A task that cannot reach the API server loses a try, and `down` may have left it few.
        if "scheduler" not in running and _takes_tasks():
            running["scheduler"] = _start(settings, "scheduler", commands["scheduler"])
        time.sleep(RESTART_SECONDS if "scheduler" in running else 0.5)
        for log in settings.home.glob("logs/*.log"):
            logs.rotate(log)
        if (pruning is None or pruning.poll() is not None) and time.monotonic() - pruned > PRUNE_SECONDS:
            pruning, pruned = (
                _start(settings, "pruning", python_module("paddock_airflow.pruning")),
                time.monotonic(),
            )
        for name, process in running.items():
            if (ended := process.poll()) is None:
                continue
            _end_children(name, process)
            if name in restarted and time.monotonic() - restarted[name] < STEADY_SECONDS:
                return _report(settings, name, ended)
            print(f"{name} {describe_exit(ended)}; starting it again", flush=True)
            running[name], restarted[name] = _start(settings, name, commands[name]), time.monotonic()


if __name__ == "__main__":
    sys.exit(main())
