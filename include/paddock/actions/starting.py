"""How an action hands its slow part to a run of a DAG.

An action takes hold in the registry before its caller is answered, so one that it rules out is refused, and a
run that is slow to start changes nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from paddock.actions.actor import Actor
from paddock.client.airflow import AirflowClient
from paddock.contracts.api import RunReport, Started
from paddock.contracts.status import Job
from paddock.errors import Failure
from paddock.pipeline.core.dag_run import NO_USER, DagRun
from paddock.pipeline.core.step import Step
from paddock.pipeline.core.subject import Subject
from paddock.registry import jobs, submissions, timeline
from paddock.registry.records import read_record
from paddock.registry.tables.submissions import SubmissionRow


@dataclass
class Starting:
    """This is a transaction of `triggering` in which the run is for one submission."""

    session: Session
    row: SubmissionRow
    airflow: AirflowClient
    dag: str

    def trigger(self, **conf: object) -> RunReport:
        run_id = self.airflow.trigger(
            self.airflow.dag_id(self.dag), None, {"submission_id": self.row.id, **conf}
        )
        return RunReport(dag=self.dag, run_id=run_id)

    def run_with(self, job: Job) -> RunReport | None:
        """Return the run that holds the job, if that run is still going."""
        held, dag_id = jobs.find(self.row, job), self.airflow.dag_id(self.dag)
        if held and self.airflow.find_run(dag_id, held.run_id) in ("queued", "running"):
            return RunReport(dag=self.dag, run_id=held.run_id)
        return None

    def trigger_with(self, job: Job, first_step: str) -> RunReport:
        """Trigger a run that holds the job from now on."""
        run = self.trigger(accepted=True)
        jobs.give(self.session, self.row, job, run.run_id)
        timeline.await_run(self.row, first_step)
        return run


@contextmanager
def triggering(me: Actor, *dags: str) -> Iterator[tuple[Session, AirflowClient]]:
    """Open a transaction in which a run is triggered. If Airflow refuses, nothing changes."""
    airflow = me.airflow()
    for dag in dags:  # This also shows that Airflow answers, before writers wait for it.
        airflow.require_unpaused(airflow.dag_id(dag))
    with me.registry.transaction() as session:
        yield session, airflow


@contextmanager
def starting(me: Actor, dag: str, submission_id: str) -> Iterator[Starting]:
    with triggering(me, dag) as (session, airflow):
        yield Starting(session, submissions.get(session, submission_id), airflow, dag)


def started(me: Actor, submission_id: str, run: RunReport | None = None) -> Started:
    return Started(**dict(read_record(me.registry, submission_id)), run=run)


def perform_here(me: Actor, step: type[Step[Subject]], submission_id: str, **conf: object) -> Started:
    """Do a DAG's only step in this process, with no run."""
    is_scheduled = me.caller.name == NO_USER and me.caller.is_admin  # A team's DAG, through the hook.
    run = DagRun("", me.caller.name, {"submission_id": submission_id, **conf}, is_scheduled)
    if failure := step.of_run(me.settings, run).perform().failure:
        raise Failure.of(failure)
    return started(me, submission_id)
