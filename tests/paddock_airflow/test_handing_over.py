"""The operators and the hook, on a real registry. Airflow's task runner and REST API are stand-ins."""

import runpy
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from paddock.actions.callers import Caller, Forbidden, Role
from paddock.contracts.status import StageState, Status
from paddock.errors import Diagnosis
from paddock.registry import submissions, timeline
from tests.paddock.web.site import Site

BROKEN = Diagnosis(fault="submitter", message="It is broken.", advice="Mend it.")


@pytest.fixture
def task(settings, tmp_path, monkeypatch):
    """Runs one try of a task of a scheduled DAG, or of one that `user` has triggered."""
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from airflow.sdk.exceptions import TaskDeferred

    import paddock_airflow
    from paddock_airflow import hook, task_airflow

    site = Site(settings)
    airflow = site.airflow.host.airflow(Caller("any", Role.ADMIN, "any"))
    monkeypatch.setattr(task_airflow, "TaskAirflow", lambda context: airflow)

    def task(submission=None, *, user=None, max_tries=0, map_index=-1, **options):
        kind = paddock_airflow.SubmitModelOperator if submission else paddock_airflow.RunTournamentOperator
        operator = kind(task_id="submit", **{"submission": submission} if submission else {}, **options)
        names = {"dag_id": "nightly", "run_id": "r", "task_id": "submit", "map_index": map_index}
        run = SimpleNamespace(run_after=datetime(2026, 1, 1, tzinfo=UTC), triggering_user_name=user)
        context = {"ti": Mock(**names, max_tries=max_tries), "dag_run": run, "task": operator}
        context["dag"] = SimpleNamespace(fileloc=tmp_path / "nightly.py")
        monkeypatch.setattr(hook, "get_current_context", lambda: context)
        try:
            return operator.execute(context)
        except TaskDeferred as deferred:
            return deferred.trigger

    task.site = site
    return task


def change(site, submission_id, how):
    with site.registry.transaction() as session:
        how(session, submissions.get(session, submission_id))


def fail(session, row):
    timeline.finish(timeline.begin(row, "inspect"), StageState.FAILED, None, BROKEN)
    timeline.fail(session, row, "inspect", BROKEN, "airflow")


def test_importing_the_package_imports_neither_airflow_nor_paddock():
    code = "import sys, paddock_airflow; assert not {'airflow', 'paddock'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_retry_makes_no_second_submission_and_fails_with_paddocks_cause_and_advice(task):
    from airflow.sdk.exceptions import AirflowFailException

    first, again = (task({"model_repo": "a/b"}, retries=1, max_tries=1) for _ in range(2))
    assert (first.name, again.name, first.is_over(), len(task.site.airflow.runs)) == (
        "a-b_v1",
        "a-b_v1",
        False,
        1,
    )
    change(task.site, "a-b_v1", fail)
    assert first.is_over()
    with pytest.raises(AirflowFailException, match=r"a-b_v1 failed at inspect: It is broken\.\nMend it\."):
        task("a/b", retries=1, max_tries=1)
    assert task("a/b", map_index=1).name == "a-b_v2"


def test_a_cleared_task_submits_anew_only_if_the_first_failed_or_its_model_has_changed(
    task, models, tmp_path
):
    (folder := models / tmp_path.name).mkdir()
    first = task(folder).name
    assert task(folder, max_tries=1).name == first
    assert task({"model_repo": folder, "best_of": 1}, max_tries=2).name != first
    (folder / "model.safetensors").write_text("trained again")
    assert task(folder, max_tries=3).name == task(folder, max_tries=3).name != first

    change(task.site, task("a/b", map_index=1).name, fail)
    assert (
        task("a/b", map_index=1, max_tries=1).name == task("a/b", map_index=1, max_tries=2).name == "a-b_v2"
    )


def test_measured_waits_for_the_score_and_fails_if_there_is_none(task):
    from airflow.sdk.exceptions import AirflowFailException

    def go_live(session, row):
        submissions.move(session, row, Status.PENDING, Status.DEPLOYED, actor="airflow", reason="")
        timeline.finish(timeline.begin(row, "go_live"), StageState.SUCCESS, {"measure": ["score"]})

    assert task("a/b", wait_for=None)["status"] == "pending"
    change(task.site, "a-b_v1", go_live)
    assert (task("a/b")["status"], task("a/b", wait_for="measured").is_over()) == ("deployed", False)
    change(
        task.site,
        "a-b_v1",
        lambda _, row: timeline.finish(timeline.begin(row, "score"), "failed", None, BROKEN),
    )
    with pytest.raises(AirflowFailException, match="is deployed, but its score failed: It is broken"):
        task("a/b", wait_for="measured")


def test_anyones_run_of_a_dag_submits_for_another_and_may_change_no_more_than_they(task, tmp_path):
    from paddock_airflow import PaddockHook

    (tmp_path / "chats.jsonl").write_text('{"prompt": "Hi"}')
    gate = {"chats": "chats.jsonl", "checks": ["valid_json"]}
    record = task({"model_repo": "a/b", "on_behalf_of": "bob", "gate": gate}, user="ada", wait_for=None)
    assert (record["developer_uid"], record["events"][0]["actor"]) == ("bob", "ada")
    assert record["gate"]["chats"].startswith("sha256:")
    with pytest.raises(Forbidden, match="belongs to bob"):
        PaddockHook().get_conn().teardown(record["submission_id"])
    with pytest.raises(Forbidden, match="PADDOCK_ADMINS"):
        PaddockHook().get_conn().create_key("app")


def test_the_manuals_dag_unpins_only_the_earlier_models_that_no_app_is_sent_to(task):
    from paddock_airflow import PaddockHook

    task("a/b", wait_for=None)  # It gives the hook a task to be in.
    paddock = PaddockHook().get_conn()
    past, current, challenger, new = ids = [task.site.add(status=Status.DEPLOYED) for _ in range(4)]
    for each in ids:
        paddock.annotate(each, tags={"nightly": each})
    paddock.promote(past, "nightly")
    paddock.promote(current, "nightly")
    paddock.promote(challenger, "nightly", share=10)

    runpy.run_path(Path(__file__).parents[2] / "examples/nightly.py")["ship"].function({"submission_id": new})
    assert [paddock.get(each).pinned for each in ids] == [False, True, True, True]
    assert list(paddock.get(new).aliases) == ["nightly"]


def test_a_retry_finds_its_tournament_and_a_cancelled_one_fails_the_task(task, tiny):
    from airflow.sdk.exceptions import AirflowFailException

    from paddock_airflow import RunTournamentOperator

    tournament = {
        "models": [tiny],
        "vary": {"top_k": [1, 2]},
        "chats": ["Hi", "Ho"],
        "checks": ["valid_json"],
    }
    first, again = (task(tournament=tournament) for _ in range(2))
    assert (first.name, first.is_over(), len(first.paddock.tournament(first.name).standings)) == (
        again.name,
        False,
        2,
    )
    assert task(tournament=tournament | {"keep": 1}, max_tries=1).name != first.name
    first.paddock.cancel_tournament(first.name)
    with pytest.raises(AirflowFailException, match="was cancelled"):
        RunTournamentOperator(task_id="t", tournament=tournament).execute({}, {"name": first.name})


@pytest.mark.parametrize(
    ("connection", "url"),
    [
        ('{"conn_type": "http", "host": "https://example.com/air/paddock/"}', "https://example.com/air"),
        (
            '{"conn_type": "http", "host": "example.com", "schema": "https", "port": 8}',
            "https://example.com:8",
        ),
        ("https://me:word@example.com/air", "https://example.com/air"),
        ("http://me:word@example.com:8080", "http://example.com:8080"),
    ],
)
def test_a_connection_is_read_however_it_was_written(task, monkeypatch, connection, url):
    from paddock_airflow import PaddockHook

    monkeypatch.setenv("AIRFLOW_CONN_OTHER", connection)
    assert PaddockHook("other").url == url


def test_a_run_of_a_copied_dag_counts_as_going(task, settings):
    from paddock_airflow.operators import run_of

    def run_in(dag_id):
        run = Mock(dag_id=dag_id, run_id="r", conf={})
        instance = Mock(get_dr_count=lambda dag_id, run_ids, states: (dag_id, run_ids) == ("our_copy", ["r"]))
        return run_of(settings, {"dag_run": run, "dag": Mock(), "ti": instance}, "admin")

    assert not run_in("reconcile").is_going("submit_model", "r")
    run_in("our_copy")
    assert [run_in("reconcile").is_going("submit_model", run_id) for run_id in ("r", "other")] == [
        True,
        False,
    ]
