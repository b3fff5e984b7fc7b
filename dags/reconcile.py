"""
### Reconcile

Compares the registry with Airflow's runs, the services, the pods and the store. It fails a submission whose
run has died, restores a deployed model's missing service, and removes orphans that are older than
`PADDOCK_ORPHAN_HOURS`. It touches only what this installation labelled, and nothing if the registry is empty.

#### When it fails

The task names what it could not reach, or the right that it lacks. What it had mended stays mended, and the
next run does the rest.
"""

from paddock.airflow_client import JOB_DAGS
from paddock.pipeline.reconciling import Compare, Missing, RemoveOrphans
from paddock.settings import Settings
from paddock_airflow.form import dry_run_form
from paddock_airflow.tasks import bookkeeping, paddock_dag, stage, start_for_each

with paddock_dag(
    "reconcile",
    "Repair what crashes have left behind",
    __doc__,
    dry_run_form(),
    Settings.load().reconcile_every,
) as dag:
    bookkeeping(Compare) >> stage(RemoveOrphans, task_id="remove")
    start_for_each(Missing, JOB_DAGS["redeploy"], "restore", restoring=True)  # However the others fare.
