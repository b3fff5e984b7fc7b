"""Accept a deactivation, a redeploy, a teardown or a promotion, and start the run that carries it out.

Each takes hold in the registry before its caller is answered, so one that it rules out is refused, and a run
that is slow to start changes nothing. The run is triggered inside the transaction: if Airflow refuses, the
registry stays as it was. Each function returns the run's id.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from paddock.airflow_client import DEACTIVATE_DAG, JOB_DAGS, PROMOTE_DAG, AirflowClient
from paddock.pipeline.promoting import Promote
from paddock.pipeline.redeploying import Readmit
from paddock.pipeline.settling import Deactivate
from paddock.pipeline.tearing_down import RemoveServices
from paddock.registry import jobs, submissions, timeline
from paddock.registry.database import open_registry
from paddock.registry.status import Job
from paddock.registry.tables import JobRow, SubmissionRow
from paddock.settings import Settings

Accept = Callable[[Settings, AirflowClient, str], str]


def deactivate(settings: Settings, airflow: AirflowClient, submission_id: str) -> str:
    with _accepting(settings, airflow, DEACTIVATE_DAG, submission_id) as (session, row, dag_id):
        if Deactivate.take_hold(session, row, airflow.login.username):
            timeline.await_run(row, Deactivate.name)
        return airflow.trigger(dag_id, None, {"submission_id": row.id, "finishing": True})


def teardown(settings: Settings, airflow: AirflowClient, submission_id: str) -> str:
    with _accepting(settings, airflow, JOB_DAGS[Job.TEARDOWN], submission_id) as (session, row, dag_id):
        if RemoveServices.take_hold(session, row, airflow.login.username):
            timeline.await_run(row, RemoveServices.name)
        return airflow.trigger(dag_id, None, {"submission_id": row.id})


def redeploy(settings: Settings, airflow: AirflowClient, submission_id: str) -> str:
    with _accepting(settings, airflow, JOB_DAGS[Job.REDEPLOY], submission_id) as (session, row, dag_id):
        held = jobs.find(row, Job.REDEPLOY)
        if held and airflow.find_run(dag_id, held.run_id) in ("queued", "running"):
            return held.run_id
        Readmit.require_possible(session, settings, row)
        run_id = airflow.trigger(dag_id, None, {"submission_id": row.id, "accepted": True})
        jobs.drop(session, row, Job.REDEPLOY)
        row.jobs.append(JobRow(kind=Job.REDEPLOY, run_id=run_id))
        timeline.await_run(row, Readmit.name)
        return run_id


def promote(settings: Settings, airflow: AirflowClient, submission_id: str, name: str, action: str) -> str:
    """Only a cluster needs this, since there the name is a Service, which only a pod may change."""
    with _accepting(settings, airflow, PROMOTE_DAG, submission_id) as (session, row, dag_id):
        Promote.take_hold(session, row, name, action, airflow.login.username)
        timeline.await_run(row, Promote.name)
        return airflow.trigger(dag_id, None, {"submission_id": row.id, "name": name, "action": action})


@contextmanager
def _accepting(
    settings: Settings, airflow: AirflowClient, dag: str, submission_id: str
) -> Iterator[tuple[Session, SubmissionRow, str]]:
    # This also shows that Airflow answers, before other writers are made to wait for it.
    airflow.require_unpaused(dag_id := airflow.dag_id(dag))
    with open_registry(settings).transaction() as session:
        yield session, submissions.get(session, submission_id), dag_id
