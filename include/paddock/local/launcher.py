"""`python -m paddock.local.launcher`: start the installation's processes, and restart any that dies.

`airflow standalone` would open log servers on every interface. `paddock down` ends all of these.
"""

import subprocess
import sys
import time
from pathlib import Path

from paddock.processes import describe_exit, last_lines
from paddock.settings import Settings
from paddock.store.folder import path_of

RESTART_SECONDS = 2
STEADY_SECONDS = 20  # A process that dies sooner than this, twice running, will never stay up.

_AIRFLOW = [sys.executable, "-P", "-m", "airflow"]


def log_file(settings: Settings, name: str) -> Path:
    folder = settings.home / "logs"
    folder.mkdir(exist_ok=True)
    return folder / f"{name}.log"


def _commands(settings: Settings) -> dict[str, list[str]]:
    return {
        "api-server": [*_AIRFLOW, "api-server"],
        "scheduler": [*_AIRFLOW, "scheduler", "--skip-serve-logs"],
        "triggerer": [*_AIRFLOW, "triggerer", "--skip-serve-logs"],
        "dag-processor": [*_AIRFLOW, "dag-processor"],
        "services": [
            sys.executable,
            "-P",
            "-m",
            "paddock.serving.supervisor",
            str(path_of(settings.services_uri)),
        ],
    }


def _start(settings: Settings, name: str, command: list[str]) -> subprocess.Popen[bytes]:
    with log_file(settings, name).open("ab") as log:
        return subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT, start_new_session=True)


def _report(settings: Settings, name: str, code: int) -> str:
    log = log_file(settings, name)
    return "\n".join([f"{name} {describe_exit(code)}. {log} ends:", *last_lines(log, 10)])


def main() -> str:
    settings = Settings.load()
    if code := _start(settings, "migrate", [*_AIRFLOW, "db", "migrate"]).wait():
        return _report(settings, "migrate", code)

    commands = _commands(settings)
    running = {name: _start(settings, name, command) for name, command in commands.items()}
    restarted: dict[str, float] = {}
    while True:
        time.sleep(RESTART_SECONDS)
        for name, process in running.items():
            if (ended := process.poll()) is None:
                continue
            if name in restarted and time.monotonic() - restarted[name] < STEADY_SECONDS:
                return _report(settings, name, ended)
            print(f"{name} {describe_exit(ended)}; starting it again", flush=True)
            running[name], restarted[name] = _start(settings, name, commands[name]), time.monotonic()


if __name__ == "__main__":
    sys.exit(main())
