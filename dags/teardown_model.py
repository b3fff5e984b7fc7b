"""
### Tear a model down

In any status: stops its stages, removes its service and profiler, and deletes its files unless another
submission uses them. It is `torndown` only once `confirm` has seen all of that gone. Its record, log and
battles stay.

#### When it fails

The model stays `tearing_down`. After a passing fault, `deactivate_models` starts this again. After a 403 it
does not: grant the permission that the task names, then run `paddock teardown ID`.
"""

from airflow.sdk import chain

from paddock.pipeline.teardown_model import Confirm, DeleteFiles, RemoveServices
from paddock_airflow.form import submission_id_form
from paddock_airflow.tasks import bookkeeping, paddock_dag, stage

with paddock_dag(
    "teardown_model", "Remove all that is left of a submission", __doc__, submission_id_form()
) as dag:
    chain(stage(RemoveServices, task_id="remove"), bookkeeping(DeleteFiles), bookkeeping(Confirm))
