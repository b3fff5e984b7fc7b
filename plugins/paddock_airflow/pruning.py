"""`python -m paddock_airflow.pruning`: delete the old, finished runs of Paddock's DAGs, with their task logs.

Only the embedded installation runs it. Submissions' records and logs are in the registry, and stay.
"""

import shutil
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pendulum
from airflow.configuration import conf
from airflow.models.dagrun import DagRun
from airflow.utils.db_cleanup import run_cleanup
from airflow.utils.session import create_session
from airflow.utils.state import State
from sqlalchemy import func, select

from paddock.contracts.dags import DAG_IDS, SCHEDULED_DAGS
from paddock.settings import Settings

SCHEDULED_RUNS_LAST = timedelta(days=7)
OTHER_RUNS_LAST = timedelta(days=90)  # Until then a failed task can be cleared.
_TABLES = ["dag_run", "log"]  # Airflow adds those that depend on them.
_BATCH = 1000  # Rows in one transaction, so that tasks get their turns.


def prune(settings: Settings, now: datetime) -> None:
    logs, cutoffs = Path(conf.get("logging", "base_log_folder")), _cutoffs(settings, now)
    for cutoff, dag_ids in cutoffs.items():
        run_cleanup(
            clean_before_timestamp=pendulum.instance(cutoff),
            table_names=_TABLES,
            dag_ids=dag_ids,
            confirm=False,
            skip_archive=True,
            batch_size=_BATCH,
        )
        for dag_id in dag_ids:
            with create_session() as session:
                kept = {
                    f"run_id={each}"
                    for each in session.scalars(select(DagRun.run_id).filter_by(dag_id=dag_id))
                }
            for folder in (logs / f"dag_id={dag_id}").glob("run_id=*"):
                if folder.name not in kept and folder.stat().st_mtime < cutoff.timestamp():
                    shutil.rmtree(folder, ignore_errors=True)
    for day in Path(conf.get("logging", "dag_processor_child_process_log_directory")).glob("????-??-??"):
        if day.name < f"{now - SCHEDULED_RUNS_LAST:%F}":
            shutil.rmtree(day, ignore_errors=True)


def _cutoffs(settings: Settings, now: datetime) -> dict[datetime, list[str]]:
    """Return the DAGs by the time before which their runs go.

    Airflow's cleanup goes by age alone, so each DAG's stops short of its oldest unfinished run.
    """
    began = func.min(DagRun.run_after)  # Clearing a run renews its start, but not that of its earlier tasks.
    unfinished = select(DagRun.dag_id, began).where(DagRun.state.in_(State.unfinished_dr_states))
    with create_session() as session:
        oldest = dict(session.execute(unfinished.group_by(DagRun.dag_id)).all())
    cutoffs = defaultdict(list)
    for name in DAG_IDS:
        dag_id, cutoff = (
            settings.dag_prefix + name,
            now - (SCHEDULED_RUNS_LAST if name in SCHEDULED_DAGS else OTHER_RUNS_LAST),
        )
        cutoffs[min(cutoff, oldest.get(dag_id) or cutoff)].append(dag_id)
    return cutoffs


if __name__ == "__main__":
    prune(Settings.load(), datetime.now(UTC))
