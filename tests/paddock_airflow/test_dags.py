import runpy
from copy import copy
from pathlib import Path

import pytest

from paddock.airflow_client import DAG_IDS, DEACTIVATE_DAG, SCHEDULED_DAGS
from paddock.pipeline.settling import ORDER
from paddock.submission.model import GenerationParams, Submission

DAGS = Path(__file__).parents[2] / "dags"


@pytest.fixture(scope="module")
def dags(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("AIRFLOW_HOME", "PADDOCK_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield {file.stem: runpy.run_path(file)["dag"] for file in DAGS.glob("*.py")}


def test_every_dag_has_an_owner_a_tag_a_runbook_and_retries(dags):
    assert set(dags) == set(DAG_IDS)
    for name, dag in dags.items():
        assert (dag.dag_id, dag.owner) == (name, "paddock")
        assert "paddock" in dag.tags
        assert "When it fails" in dag.doc_md
        assert all(task.retries for task in dag.tasks)


def test_no_task_has_a_templated_field(dags):
    assert not any(task.template_fields for dag in dags.values() for task in dag.tasks)


def test_submit_model_runs_in_order_and_always_settles(dags):
    dag = dags["submit_model"]
    *first, one, other, last = (task.task_id for task in dag.topological_sort())
    assert (first, {one, other}, last) == (list(ORDER), {"start_score", "start_profile"}, "settle")
    assert (dag.get_task("settle").is_teardown, dag.get_task("settle").on_failure_fail_dagrun) == (True, True)


def test_the_form_has_a_labelled_described_optional_field_for_each_setting(dags):
    params = dags["submit_model"].params
    shown = [name for name in params if "const" not in params.get_param(name).schema]
    assert set(shown) == {*Submission.model_fields, *GenerationParams.model_fields} - {"generation_params"}
    for param in map(params.get_param, shown):
        assert param.schema["title"]
        assert param.description
        assert "null" in param.schema["type"]


def test_the_form_leaves_stopping_words_out_and_takes_one_end_token_or_several(dags):
    params = dags["submit_model"].params
    assert params["stopping_words"] is None
    for value in (2, [2, 7], "2, 7"):
        assert copy(params.get_param("eos_token_id")).resolve(value) == value


def test_scheduled_work_and_freeing_room_go_ahead_of_any_submission(dags):
    ordinary = dags["submit_model"].tasks
    assert {task.weight_rule for task in ordinary} == {"upstream"}
    for name in (*SCHEDULED_DAGS, DEACTIVATE_DAG, "teardown_model"):
        assert all(task.priority_weight > len(ordinary) for task in dags[name].tasks)
