"""Serve an inactive model again."""

from paddock.actions.actor import Actor
from paddock.actions.starting import started, starting
from paddock.contracts.api import RunReport, Started
from paddock.contracts.dags import JOB_DAGS
from paddock.contracts.status import Job
from paddock.pipeline.redeploy_model import Readmit, require_redeployable
from paddock.registry import jobs, timeline


def redeploy(me: Actor, id_or_name: str) -> Started:
    """Start a run that serves the model again, unless one is doing so already."""
    submission_id, dag = me.own(id_or_name).id, JOB_DAGS[Job.REDEPLOY]
    with starting(me, dag, submission_id) as start:
        held, airflow = jobs.find(start.row, Job.REDEPLOY), start.airflow
        if held and airflow.find_run(airflow.dag_id(dag), held.run_id) in ("queued", "running"):
            run = RunReport(dag=dag, run_id=held.run_id)
        else:
            require_redeployable(start.session, me.settings, start.row)
            run = start.trigger(accepted=True)
            jobs.give(start.session, start.row, Job.REDEPLOY, run.run_id)
            timeline.await_run(start.row, Readmit.name)
    return started(me, submission_id, run)
