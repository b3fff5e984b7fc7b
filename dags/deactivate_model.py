"""
### Deactivate a model

Stops a deployed model's service and frees its GPUs. Its artifact is kept.
Only its owner, or a user in `PADDOCK_ADMINS`, may do so.

#### When it fails

The record is `inactive` at once, but its GPUs stay counted until the service is really gone.
Mend the cause that the task names, such as a missing right, then clear the task or deactivate it again.
"""

from datetime import timedelta

from airflow.sdk import DAG, Param

from paddock.pipeline.settling import Deactivate
from paddock_airflow.tasks import dag_id, stage

with DAG(
    dag_id=dag_id("deactivate_model"),
    description="Stop a model's service and free its GPUs",
    doc_md=__doc__,
    schedule=None,
    params={"submission_id": Param(type="string", title="Submission", description="Its id.")},
    tags=["paddock"],
    default_args={"owner": "paddock", "retries": 2, "retry_delay": timedelta(seconds=10)},
) as dag:
    stage(Deactivate)
