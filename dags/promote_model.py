"""
### Promote a model

Pins a deployed model and points a stable name at it. On a cluster the name is a Kubernetes Service, so apps
keep one address. `paddock promote` starts it, and works out which submission a rollback goes back to.

#### When it fails

The name still points where it did, and the model may be left pinned. Mend the cause and promote it again.
"""

from paddock.pipeline.promoting import Promote
from paddock_airflow.form import promotion_form
from paddock_airflow.tasks import paddock_dag, stage

with paddock_dag(
    "promote_model", "Point a stable name at a deployed model", __doc__, promotion_form()
) as dag:
    stage(Promote)
