"""Simulate a year of an idle installation, and measure its home beside what it would hold unpruned.

A real installation with one deployed model first runs each scheduled DAG. Each simulated day then gets as
many copies of those runs, with their rows and task logs, as the default schedules make, and the DAG
processor's logs and the processes' own at the measured rate. Pruning and rotation are the real ones.
"""

import argparse
import os
import shutil
import sqlite3
import tempfile
import time
import uuid
from contextlib import closing, redirect_stdout
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from crowd import QUICK, make_repos

from paddock.cli.reach import here
from paddock.embedded import configuration, instance
from paddock.settings import Settings
from paddock.system import logs

DAY = 86_400
TARGET_BYTES = 10**9
_TABLES = ("dag_run", "task_instance", "xcom", "log")


def size(*paths: Path) -> int:
    """Return the bytes that they take on the disk, folders included."""
    return sum(each.lstat().st_blocks * 512 for path in paths for each in (path, *path.rglob("*")))


def measure_rates(settings: Settings, port: int, seconds: float, repo: Path) -> dict[Path, float]:
    """Run an idle installation, and return the bytes a day by which each log of a process grows."""
    instance.up(settings, port)
    try:
        here(settings).submit({"model_repo": str(repo), **QUICK})
        time.sleep(120)
        files = [*settings.home.glob("logs/*.log"), *settings.home.glob("airflow/logs/dag_processor/2*/*/*")]
        before = {file: file.stat().st_size for file in files}
        time.sleep(seconds)
        return {file: (file.stat().st_size - before[file]) * DAY / seconds for file in files}
    finally:
        instance.down(settings)


class ModelRun:
    """The latest finished run of a DAG, to make copies of."""

    def __init__(self, database: sqlite3.Connection, task_logs: Path, dag_id: str) -> None:
        latest = "SELECT run_id FROM dag_run WHERE dag_id = ? AND state = 'success' SUBMIT_STEPS BY id DESC"
        (run_id,) = database.execute(latest, [dag_id]).fetchone()
        query = "SELECT * FROM {} WHERE dag_id = ? AND run_id = ?"
        self._rows = {
            table: [dict(row) for row in database.execute(query.format(table), [dag_id, run_id])]
            for table in _TABLES
        }
        self._database, self._logs = database, task_logs / f"dag_id={dag_id}"
        self._model = shutil.copytree(self._logs / f"run_id={run_id}", task_logs.parents[2] / dag_id)

    def copy_to(self, moment: datetime) -> None:
        run_id, stamp = f"scheduled__{moment.isoformat()}", f"{moment:%F %T.%f}"
        times = dict.fromkeys(("logical_date", "run_after", "start_date", "timestamp", "dttm"), stamp)
        new: dict[str, Any] = {"run_id": run_id, **times}
        for table, rows in self._rows.items():
            for row in rows:
                new["id"] = uuid.uuid4().hex if table == "task_instance" else None
                values = [new.get(column, value) for column, value in row.items()]
                added = self._database.execute(
                    f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", values
                )
                if table == "dag_run":
                    new["dag_run_id"] = added.lastrowid
        shutil.copytree(self._model, folder := self._logs / f"run_id={run_id}")
        os.utime(folder, (moment.timestamp(),) * 2)


def simulate(settings: Settings, rates: dict[Path, float], days: int) -> None:
    from paddock_airflow.pruning import prune  # Airflow reads its configuration as it is imported.

    home, task_logs, start = settings.home, settings.home / "airflow/logs", datetime.now(UTC) + timedelta(1)
    every = {
        "run_battles": int(settings.battles_every),
        "deactivate_models": int(settings.retire_every),
        "reconcile": int(settings.reconcile_every),
    }
    with closing(sqlite3.connect(home / "airflow/airflow.db")) as database:
        database.row_factory = sqlite3.Row
        runs = {dag_id: ModelRun(database, task_logs, dag_id) for dag_id in every}
        first, most, daily = size(home), 0, 0
        for day in (start + timedelta(number) for number in range(days)):
            with database:
                for dag_id, run in runs.items():
                    for second in range(0, DAY, every[dag_id]):
                        run.copy_to(day + timedelta(seconds=second))
            for file, rate in rates.items():
                is_parsers = "dag_processor" in file.parts
                log = task_logs / f"dag_processor/{day:%F}" / file.name if is_parsers else file
                log.parent.mkdir(exist_ok=True)
                with log.open("ab") as stream:
                    stream.write(b"." * int(rate))
            most = max(most, held := size(home))
            daily = daily or held - first
            for log in home.glob("logs/*.log"):
                logs.rotate(log)
            with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
                prune(settings, day + timedelta(1))
    print(
        f"A day writes {daily / 1e6:.0f} MB, so {days} days would hold {daily * days / 1e6:,.0f} MB unpruned."
    )
    print(f"The home held at most {most / 1e6:.0f} MB, and {size(home) / 1e6:.0f} MB at the end.")
    verdict = "met" if most < TARGET_BYTES else "missed"
    print(f"Ratio: {most / (daily * days):.3f}. The target of 1 GB is {verdict}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument(
        "--seconds", type=float, default=900, help="for which the real installation is watched"
    )
    parser.add_argument("--port", type=int, default=8089)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        own = {"HOME": f"{folder}/home", "MODEL_ROOTS": folder, "MEASURE": "none", "VERIFY": "false"}
        os.environ |= {f"PADDOCK_{name}": value for name, value in own.items()}
        settings, (repo,) = Settings.load(), make_repos(Path(folder), 1)
        rates = measure_rates(settings, arguments.port, arguments.seconds, repo)
        os.environ |= configuration.environment(settings, arguments.port, arguments.port)
        os.environ["AIRFLOW__LOGGING__LOGGING_LEVEL"] = "ERROR"
        simulate(settings, rates, arguments.days)


if __name__ == "__main__":
    main()
