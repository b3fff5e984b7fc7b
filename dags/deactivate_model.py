"""
### Deactivate a model

Stops a deployed model's service and frees its GPUs. Its artifact is kept.
Only its owner, or a user in `PADDOCK_ADMINS`, may do so.

#### When it fails

The record is `inactive` at once, but its GPUs stay counted until the service is really gone.
Mend the cause that the task names, such as a missing right, then clear the task or deactivate it again.
"""

from paddock.pipeline.deactivate_model import Deactivate
from paddock_airflow.form import submission_id_form
from paddock_airflow.tasks import paddock_dag, stage

with paddock_dag(
    "deactivate_model", "Stop a model's service and free its GPUs", __doc__, params=submission_id_form()
) as dag:
    stage(Deactivate)
