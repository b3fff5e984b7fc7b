"""
### Reconcile

Compares the registry with Airflow's runs, the services, the pods and the store. It fails a submission whose
run has died, restores a deployed model's missing service and a name's address, takes up a teardown that was
cut short, and removes orphans that are older than `PADDOCK_ORPHAN_HOURS`. It touches only what this
installation labelled, and nothing if the registry is empty. A service that the registry has never heard of is
only reported, unless the run is told to remove it.

#### When it fails

The task names what it could not reach, or the right that it lacks. What it had mended stays mended, and the
next run does the rest.
"""

from airflow.sdk import TriggerRule

from paddock.contracts.dags import JOB_DAGS, PROMOTE_DAG
from paddock.contracts.status import Job
from paddock.pipeline.deactivate_models.steps import Overdue
from paddock.pipeline.reconcile.steps import Compare, Misrouted, Missing, RemoveOrphans
from paddock.settings import Settings
from paddock_airflow.form import reconcile_form
from paddock_airflow.tasks import bookkeeping, paddock_dag, stage, start_for_each

with paddock_dag(
    "reconcile",
    "Repair what crashes have left behind",
    __doc__,
    reconcile_form(),
    Settings.load().reconcile_every,
) as dag:
    starts = [
        start_for_each(Missing, JOB_DAGS[Job.REDEPLOY], "restore", restoring=True),
        start_for_each(Misrouted, PROMOTE_DAG, "reroute", action="repair", name=""),
        start_for_each(Overdue, JOB_DAGS[Job.TEARDOWN], "tear_down"),
    ]
    for start in starts:
        start.trigger_rule = TriggerRule.ALL_DONE  # However `compare` fares.
    bookkeeping(Compare) >> [stage(RemoveOrphans, task_id="remove"), *starts]
