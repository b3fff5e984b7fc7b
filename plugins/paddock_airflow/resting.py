"""Spare the embedded scheduler the runs in which no task can start.

Airflow weighs every task of up to 20 running runs in each loop, at some 8 ms a run. Its settings can make
that cheaper only by making every task start later. Paddock's DAGs are chains, but for the scheduled ones. So
while a run has a task under way, it is looked at once a minute, and again as soon as that task has ended.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from airflow.utils.state import TaskInstanceState
from sqlalchemy import event, exists, or_
from sqlalchemy.orm import ORMExecuteState, Session

from paddock.contracts.dags import DAG_IDS, SCHEDULED_DAGS

REST = timedelta(minutes=1)

_UNDER_WAY = [TaskInstanceState(name) for name in ("scheduled", "queued", "running", "deferred")]


def let_waiting_runs_rest(dag_prefix: str) -> None:
    """Add a condition to the query by which the scheduler chooses its runs. Airflow has no hook for it."""
    choose = DagRun.get_running_dag_runs_to_examine
    is_awake = or_(
        DagRun.dag_id.not_in([dag_prefix + name for name in DAG_IDS if name not in SCHEDULED_DAGS]),
        DagRun.last_scheduling_decision.is_(None),
        ~exists().where(
            TaskInstance.dag_id == DagRun.dag_id,
            TaskInstance.run_id == DagRun.run_id,
            TaskInstance.state.in_(_UNDER_WAY),
        ),
    )

    def narrow(query: ORMExecuteState) -> None:
        is_rested = DagRun.last_scheduling_decision < datetime.now(UTC) - REST
        query.statement = query.statement.where(or_(is_awake, is_rested))  # type: ignore[attr-defined]

    def choose_awake(session: Session) -> Any:
        event.listen(session, "do_orm_execute", narrow)
        try:
            return choose(session=session)
        finally:
            event.remove(session, "do_orm_execute", narrow)

    DagRun.get_running_dag_runs_to_examine = staticmethod(choose_awake)  # type: ignore[method-assign]
