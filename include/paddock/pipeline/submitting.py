"""Submit from outside Airflow: register first, so that even a queued submission has a record."""

from paddock.airflow_client import SUBMIT_DAG, AirflowClient
from paddock.errors import Conflict, Refusal, diagnose
from paddock.pipeline import quotas
from paddock.registry import submissions, timeline
from paddock.registry.database import Registry
from paddock.registry.tables import SubmissionRow
from paddock.settings import Settings
from paddock.submission.model import Submission
from paddock.submission.names import Names
from paddock.submission.parsing import Parsed

MAX_KEY_CHARS = 200


def submit(
    registry: Registry,
    airflow: AirflowClient,
    parsed: Parsed,
    longest_service_name: int = 48,
    *,
    limits: Settings | None = None,
    idempotency_key: str | None = None,
) -> str:
    """Returns the submission's id, which is also its run's. A key that was used before gives that one's."""
    if idempotency_key is not None and not 0 < len(idempotency_key) <= MAX_KEY_CHARS:
        raise Refusal(f"The idempotency key must have 1 to {MAX_KEY_CHARS} characters.")
    user = airflow.login.username
    dag_id, names = airflow.dag_id(SUBMIT_DAG), Names.of(parsed.submission.model_repo, longest_service_name)
    airflow.call("GET", f"dags/{dag_id}")  # Spend no id while Airflow is away.
    with registry.transaction() as session:
        if idempotency_key and (earlier := submissions.of_key(session, user, idempotency_key)):
            return _if_same(earlier, parsed)
        if limits:
            quotas.require_room(session, limits, user)
        row = submissions.add(session, names, parsed, user)
        row.idempotency_key = idempotency_key
    try:
        airflow.trigger(dag_id, row.run_id, parsed.submission.model_dump(mode="json", exclude_none=True))
    except BaseException as error:  # Ctrl-C too: no run would ever settle this submission.
        with registry.transaction() as session:
            row = submissions.get(session, row.id)
            row.idempotency_key = None  # Nothing was started, so the same request may be made again.
            timeline.fail(session, row, "register", diagnose(error), actor=user)
        raise
    return row.id


def _if_same(earlier: SubmissionRow, parsed: Parsed) -> str:
    if Submission.model_validate(earlier.submission) != parsed.submission:
        raise Conflict(f"That idempotency key was used for {earlier.id}, which has other settings.")
    return earlier.id
