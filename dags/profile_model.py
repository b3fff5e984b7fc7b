"""
### Profile a model

Measures a deployed model's latency and throughput at 1, 3, 5, 6 and 10 clients. Going live starts it; trigger
it to profile a model again. It deploys a second copy, `<service>-profiler`, so that live traffic is not
disturbed. Where there is no room for one it measures the live service, and the record says so.

#### When it fails

The model stays deployed, and keeps any profile it had. `remove` takes the profiler away however the run went.

| failed task | what to do |
|---|---|
| `deploy`, `wait_ready` | read the profiler's last lines and events in `paddock logs ID` |
| `profile` | read the service's log; if it was only slow, raise `PADDOCK_PROFILE_TIMEOUT` |
| `remove` alone | grant the right that it names and clear it: the profiler still holds its GPUs |
"""

from airflow.sdk import chain

from paddock.pipeline.profile_model import DeployProfiler, Profile, RemoveProfiler, WaitProfiler
from paddock_airflow.form import submission_id_form
from paddock_airflow.tasks import paddock_dag, sensor, stage

with paddock_dag(
    "profile_model", "Measure a model's latency and throughput", __doc__, params=submission_id_form()
) as dag:
    chain(
        stage(DeployProfiler, task_id="deploy").as_setup(),
        sensor(WaitProfiler, task_id="wait_ready").as_setup(),
        stage(Profile),
        stage(RemoveProfiler, task_id="remove").as_teardown(on_failure_fail_dagrun=True),
    )
