"""Time from trigger to `deployed` outside the stages' own work, beside a DAG of the same shape with none.

The stages' own work is the time inside each stage's function, and the service's time to load. All else
is overhead: scheduling, starting tasks and stage processes, the deferral, and the registry.
"""

import argparse
import os
import re
import shutil
import statistics
import tempfile
import time
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from paddock.client.airflow import AirflowClient
from paddock.contracts.dags import SUBMIT_DAG, SUBMIT_STEPS
from paddock.embedded import configuration, instance
from paddock.registry import submissions
from paddock.registry.database import open_registry
from paddock.registry.records import record_of
from paddock.services import open_services
from paddock.settings import Settings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TARGET_SECONDS = 25

Breakdown = dict[str, tuple[float, float]]  # For each task: seconds of its own work, and of overhead.


def run_dag(airflow: AirflowClient, dag_id: str, conf: dict[str, str]) -> tuple[str, datetime]:
    triggered = datetime.now(UTC)
    run_id = airflow.trigger(dag_id, None, conf)
    while (state := airflow.run_state(dag_id, run_id)) != "success":
        if state == "failed":
            raise SystemExit(f"The run {run_id} of {dag_id} failed.")
        time.sleep(2)
    return run_id, triggered


def time_bare(airflow: AirflowClient) -> float:
    run_id, triggered = run_dag(airflow, "bare", {})
    last = airflow.call("GET", f"dags/bare/dagRuns/{run_id}/taskInstances/task_8")
    return (datetime.fromisoformat(last["end_date"]) - triggered).total_seconds()


def time_submission(settings: Settings, airflow: AirflowClient) -> Breakdown:
    shutil.rmtree(settings.home / "store" / "artifacts", ignore_errors=True)  # So that no stage is skipped.
    run_id, triggered = run_dag(airflow, SUBMIT_DAG, {"model_repo": MODEL})
    with open_registry(settings).reading() as session:
        row = submissions.of_run(session, run_id)
        assert row is not None
        record = record_of(row)
    services = open_services(settings.services_uri)
    (loading,) = re.findall(r"Loaded after ([\d.]+) s", "\n".join(services.log(record.service_name, 100)))
    services.remove(record.service_name)

    # Each task is charged from the end of the one before, so the rows add up to the whole.
    stages = [stage for name in SUBMIT_STEPS if (stage := record.stage(name))]
    ends = [triggered.timestamp(), *(stage.started_at.timestamp() + (stage.seconds or 0) for stage in stages)]
    work = [float(loading) if stage.name == "wait_ready" else stage.work_seconds or 0 for stage in stages]
    return {
        stage.name: (own, end - start - own)
        for stage, own, (start, end) in zip(stages, work, pairwise(ends), strict=True)
    }


def report(runs: list[Breakdown], bare: list[float]) -> None:
    print(f"{'median of ' + str(len(runs)):<14}{'own work, s':>12}{'overhead, s':>13}")
    for name in SUBMIT_STEPS:
        work, overhead = map(statistics.median, zip(*(run[name] for run in runs), strict=True))
        print(f"{name:<14}{work:>12.1f}{overhead:>13.1f}")
    totals = [sum(overhead for _, overhead in run.values()) for run in runs]
    for label, seconds in (("Paddock's overhead", totals), ("The bare DAG", bare)):
        print(f"{label}: {statistics.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})")
    ratio = statistics.median(totals) / statistics.median(bare)
    verdict = "met" if max(totals) <= TARGET_SECONDS else "missed"
    print(f"Ratio: {ratio:.2f}. The target of {TARGET_SECONDS} s is {verdict}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--port", type=int, default=8089)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"PADDOCK_MEASURE": "none", "PADDOCK_BATTLES_PER_RUN": "0"}  # They follow `deployed`.
        os.environ |= {"PADDOCK_HOME": home, "PADDOCK_MAX_SERVICES": str(arguments.runs + 1)}
        settings = Settings.load()
        shutil.copy(Path(__file__).with_name("bare_dag.py"), configuration.own_dags(settings))
        airflow = AirflowClient(instance.up(settings, arguments.port))
        try:
            pairs = [
                (time_submission(settings, airflow), time_bare(airflow)) for _ in range(arguments.runs + 1)
            ]
        finally:
            instance.down(settings)
    del pairs[0]  # It downloaded the model and warmed Airflow.
    report([run for run, _ in pairs], [bare for _, bare in pairs])


if __name__ == "__main__":
    main()
