"""Measure the CPU that an installation uses while 25 submissions wait for room, beside its use when idle.

It also times a submission from the moment that room is freed to `deployed`, and checks that the submissions
start oldest first. The model is tiny, and its service's own CPU time is left out.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import psutil
from crowd import QUICK, make_repos

from paddock.cli.reach import here
from paddock.client.airflow import connect
from paddock.contracts.dags import DEACTIVATE_DAG
from paddock.contracts.record import Record
from paddock.embedded import instance
from paddock.registry.database import open_registry
from paddock.registry.records import read_record
from paddock.settings import Settings
from paddock.settings.embedded import require_running

WAITING, TARGET = 25, 0.3


def cpu_seconds(settings: Settings) -> Counter[str]:
    """Return the CPU time of each of the launcher's children, with that of its descendants."""
    launcher = require_running(settings).launcher.find()
    assert launcher is not None
    used: Counter[str] = Counter()
    for part in launcher.children():
        with suppress(psutil.Error):
            name = " ".join(part.cmdline()).rpartition(" -m ")[2].removeprefix("airflow ")[:30]
            family = [part] if "supervisor" in name else [part, *part.children(recursive=True)]
            used[f"{name} ({part.pid})"] = round(1000 * sum(sum(each.cpu_times()[:4]) for each in family))
    used["launcher"] = round(1000 * sum(launcher.cpu_times()[:2]))
    return used


def share_of_a_core(settings: Settings, label: str, seconds: float) -> float:
    before = cpu_seconds(settings)
    time.sleep(seconds)
    shares = {name: used / 1000 / seconds for name, used in (cpu_seconds(settings) - before).most_common()}
    print(f"{label}: {sum(shares.values()):.0%} of a core")
    print(*(f"  {share:>4.0%}  {name}" for name, share in shares.items()), sep="\n")
    return sum(shares.values())


def until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(1)


def is_queued(record: Record) -> bool:
    return (admit := record.stage("admit")) is not None and admit.state == "waiting"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="for each of the two measures")
    parser.add_argument("--port", type=int, default=8089)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        own = {"HOME": f"{folder}/home", "MODEL_ROOTS": folder, "MAX_SERVICES": 1, "STRESS_REQUESTS": 1}
        own |= {"MEASURE": "none", "VERIFY": "false"}
        os.environ |= {f"PADDOCK_{name}": str(value) for name, value in own.items()}
        settings, (repo,) = Settings.load(), make_repos(Path(folder), 1)
        document = {"model_repo": str(repo), **QUICK}
        instance.up(settings, arguments.port)
        try:
            airflow, registry = connect(settings), open_registry(settings)
            time.sleep(90)  # Until the first scheduled runs are over.
            idle = share_of_a_core(settings, "Idle", arguments.seconds)

            ids = [here(settings).submit(document).submission_id for _ in range(WAITING + 1)]
            until(lambda: sum(is_queued(read_record(registry, name)) for name in ids) == WAITING)
            until(lambda: any(read_record(registry, name).status == "deployed" for name in ids))
            starts = [read_record(registry, name).stages[0].started_at for name in ids]
            late = sum(older > younger for older, younger in combinations(starts, 2))
            print(f"Pairs that started out of order: {late} of {len(ids) * WAITING // 2}")
            time.sleep(60)
            waiting = share_of_a_core(settings, f"{WAITING} waiting", arguments.seconds)

            for _ in range(3):
                records = [read_record(registry, name) for name in ids]
                (live,) = (each.submission_id for each in records if each.status == "deployed")
                first = next(each.submission_id for each in records if each.status == "pending")
                began = time.monotonic()
                airflow.start(DEACTIVATE_DAG, {"submission_id": live})
                until(lambda first=first: read_record(registry, first).status == "deployed")  # type: ignore[misc]
                print(f"From deactivating {live} to {first} deployed: {time.monotonic() - began:.0f} s")
        finally:
            instance.down(settings)
    verdict = "met" if waiting < TARGET else "missed"
    print(f"Ratio to idle: {waiting / idle:.1f}. The target of {TARGET:.0%} is {verdict}.")


if __name__ == "__main__":
    main()
