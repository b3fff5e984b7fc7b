"""`python -m paddock.embedded.launcher`: start the installation's processes, and restart any that dies.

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

from paddock.settings import Settings
from paddock.store.folder import path_of
from paddock.system import logs
from paddock.system.clock import now
from paddock.system.keeping import KeptProcess, start
from paddock.system.processes import describe_exit, end, last_lines, python_module

POLL_SECONDS = 2
FIRST_PRUNE_SECONDS, PRUNE_SECONDS = 60, 6 * 3600
STEADY_SECONDS = 20  # A process that dies again this soon after a restart will never stay up.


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
        "services": python_module("paddock.services.supervisor", path_of(settings.services_uri)),
    }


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


def _keep(settings: Settings, name: str) -> KeptProcess:
    return KeptProcess(name, lambda: _commands(settings)[name], log_file(settings, name), own_session=True)


def main() -> str:
    """Run until a process will not stay up, and return why."""
    settings = Settings.load()
    if code := start(python_module("airflow", "db", "migrate"), log_file(settings, "migrate")).wait():
        return _report(settings, "migrate", code)

    running = {name: _keep(settings, name) for name in _commands(settings) if name != "scheduler"}
    pruning, prune_at = None, time.monotonic() + FIRST_PRUNE_SECONDS
    while True:
        # A task that cannot reach the API server loses a try, and `down` may have left it few.
        if "scheduler" not in running and _takes_tasks():
            running["scheduler"] = _keep(settings, "scheduler")
        time.sleep(POLL_SECONDS if "scheduler" in running else 0.5)
        if (pruning is None or pruning.poll() is not None) and time.monotonic() > prune_at:
            for name in ("launcher", "migrate", "pruning"):
                logs.rotate(log_file(settings, name))
            pruning = start(python_module("paddock_airflow.pruning"), log_file(settings, "pruning"))
            prune_at = time.monotonic() + PRUNE_SECONDS
        for name, kept in running.items():
            if (now() - kept.started_at).total_seconds() > STEADY_SECONDS and kept.is_running:
                kept.note_recovery()
            has_died_before = kept.last_exit is not None
            if kept.tend() and not kept.is_running:
                _end_children(name, kept.popen)
                if has_died_before:
                    return _report(settings, name, kept.popen.returncode)


if __name__ == "__main__":
    sys.exit(main())
