"""Submit from outside Airflow: register first, so that even a queued submission has a record."""

from paddock.airflow_client import SUBMIT_DAG, AirflowClient
from paddock.errors import diagnose
from paddock.registry import submissions, timeline
from paddock.registry.database import Registry
from paddock.submission.names import Names
from paddock.submission.parsing import Parsed


def submit(registry: Registry, airflow: AirflowClient, parsed: Parsed, longest_service_name: int = 48) -> str:
    """Returns the submission's id, which is also its run's."""
    user = airflow.login.username
    dag_id, names = airflow.dag_id(SUBMIT_DAG), Names.of(parsed.submission.model_repo, longest_service_name)
    airflow.call("GET", f"dags/{dag_id}")  # Spend no id while Airflow is away.
    with registry.transaction() as session:
        row = submissions.add(session, names, parsed, user)
    try:
        airflow.trigger(dag_id, row.run_id, parsed.submission.model_dump(mode="json", exclude_none=True))
    except BaseException as error:  # Ctrl-C too: no run would ever settle this submission.
        with registry.transaction() as session:
            timeline.fail(session, submissions.get(session, row.id), "register", diagnose(error), actor=user)
        raise
    return row.id
