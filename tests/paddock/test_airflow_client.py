from paddock.airflow_client import AirflowClient, Login
from tests.stand_ins.http import serving


def test_a_request_that_met_another_writer_is_sent_again():
    answers = iter(
        [
            (200, {}, b'{"access_token": "token"}'),
            (500, {}, b'{"detail": {"reason": "Database error"}}'),
            (200, {}, b'{"dag_run_id": "run"}'),
        ]
    )
    with serving(lambda request: next(answers)) as url:
        assert AirflowClient(Login(url=url, username="me", password="")).trigger("dag", "run", {}) == "run"
