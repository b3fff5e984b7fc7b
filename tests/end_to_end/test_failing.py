import json
import sqlite3
import time
from contextlib import closing

from tests.end_to_end.installation import run_path, stages, until
from tests.tiny_models import edit_weights


def assert_failed(paddock, record, stage, fault):
    assert (record["status"], record["failure"]["stage"], record["failure"]["fault"]) == (
        "failed",
        stage,
        fault,
    )
    assert record["failure"]["advice"]
    assert stages(record)[stage] == "failed"
    assert record["predict_url"] is None
    assert not paddock.processes(f"/{record['service_name']}/")
    assert paddock.final_state(record) == "failed"


def assert_the_scheduler_leaves_it_alone(paddock, record):
    """The scheduler loops about once a second."""
    looks = set()
    for _ in range(6):
        looks.add(paddock.of_run(record)["last_scheduling_decision"])
        time.sleep(1)
    assert len(looks) <= 2


def test_an_invalid_conf_fails_with_every_cause(paddock):
    conf = {"model_repo": "team/typo", "quantisation": "fp8", "generation_params": {"top_p": 7}}
    record = paddock.wait(paddock.trigger(conf), code=1)
    assert_failed(paddock, record, "register", "submitter")
    assert "did you mean quantization?" in record["failure"]["message"]
    assert "generation_params.top_p" in record["failure"]["message"]


def test_a_service_that_dies_fails_the_wait_with_its_last_lines(paddock, copy):
    """Its artifact loses a tensor as it starts, since `inspect` would refuse a model that lacked one."""
    record = paddock.submit({"model_repo": str(copy), "quantization": "none", "best_of": 1})
    (service,) = until(lambda: paddock.serving(record), pause=0.5)
    service.suspend()
    artifact = paddock.home / "store/artifacts" / paddock.record(record["submission_id"])["artifact"]
    edit_weights(artifact, lambda weights: weights.pop("model.norm.weight"))
    service.resume()
    record = paddock.wait(record["submission_id"], code=1)
    assert_failed(paddock, record, "wait_ready", "submitter")
    assert "model.norm.weight" in record["failure"]["message"]
    assert "service | " in paddock.run("logs", record["submission_id"]).stdout


def test_empty_replies_fail_the_stress_check_and_its_figures_are_kept(paddock, copy):
    edit_weights(copy, lambda weights: weights["lm_head.weight"].zero_())  # It says only <s>.
    record = paddock.submit(
        {"model_repo": str(copy), "quantization": "none", "temperature": 0}, "--wait", code=1
    )
    assert_failed(paddock, record, "stress_check", "submitter")
    figures = paddock.xcom(record, "stress_check")
    assert (figures["failed"], figures["verdict"]) == (3, "fail")


def test_a_run_marked_failed_is_cleaned_up_and_resumes_when_cleared(paddock, tiny):
    record = paddock.submit(
        {
            "model_repo": str(tiny),
            "quantization": "none",
            "best_of": 1,
            "stopping_words": [],
            "max_output_tokens": 500,
        }
    )
    service = until(lambda: paddock.serving(record))[0]
    until(lambda: paddock.of_run(record, "/taskInstances/wait_ready")["state"] == "success")
    service.suspend()  # So that the run cannot finish first.
    until(lambda: paddock.of_run(record, "/taskInstances/stress_check")["state"] == "running")
    assert_the_scheduler_leaves_it_alone(paddock, record)
    paddock.rest("PATCH", run_path(record), {"state": "failed"})
    record = paddock.wait(record["submission_id"], code=1)
    assert_failed(paddock, record, "stress_check", "platform")
    until(lambda: not paddock.processes("paddock.stages"))

    # Cleared alone, the task would run with no `settle` after it.
    alone = {
        "dag_run_id": record["run_id"],
        "task_ids": ["stress_check"],
        "only_failed": False,
        "dry_run": False,
    }
    paddock.rest("POST", "dags/submit_model/clearTaskInstances", alone)
    assert paddock.final_state(record) == "failed"
    assert paddock.record(record["submission_id"]) == record

    paddock.rest("POST", "dags/submit_model/clearTaskInstances", alone | {"include_downstream": True})
    until(lambda: paddock.record(record["submission_id"])["status"] != "failed")
    record = paddock.wait(record["submission_id"])
    assert [event["status"] for event in record["events"]] == ["pending", "failed", "pending", "deployed"]
    assert paddock.final_state(record) == "success"


def defer_as_an_older_release_did(paddock, record):
    """Gives its `admit` a trigger that names the step by its old path, and waits for it to defer again."""
    stored = {"step_class": "paddock.pipeline.launching.Admit", "submission_id": record["submission_id"]}
    # The next trigger overwrites this one's log, so the task is held back until that has been read.
    paddock.rest("PATCH", "dags/submit_model", {"is_paused": True})
    with closing(sqlite3.connect(paddock.home / "airflow/airflow.db", timeout=60)) as database, database:
        old = database.execute(
            "INSERT INTO trigger (id, classpath, kwargs, created_date) VALUES (9000, ?, ?, datetime())",
            ["paddock_airflow.triggers.StepTrigger", json.dumps(stored)],
        ).lastrowid
        change = "UPDATE task_instance SET trigger_id = ? WHERE run_id = ? AND task_id = 'admit'"
        database.execute(change, [old, record["run_id"]])
    try:
        until(lambda: "launching" in json.dumps(paddock.of_run(record, "/taskInstances/admit/logs/1")))
    finally:
        paddock.rest("PATCH", "dags/submit_model", {"is_paused": False})

    def deferred_anew():
        task = paddock.of_run(record, "/taskInstances/admit")
        return task["state"] == "deferred" and task["trigger"]["id"] != old and task

    assert until(deferred_anew)["try_number"] == 1


def test_two_at_once_build_one_artifact_and_one_waits_deferred_for_a_slot(paddock, copy):
    ids = [
        paddock.submit({"model_repo": str(copy), "quantization": "none", "best_of": 1})["submission_id"]
        for _ in range(2)
    ]

    def one_live_and_one_waiting():
        records = sorted((paddock.record(each) for each in ids), key=lambda record: record["status"])
        return records[0]["status"] == "deployed" and stages(records[1]).get("admit") == "waiting" and records

    live, waiting = until(one_live_and_one_waiting)
    assert paddock.of_run(waiting, "/taskInstances/admit")["state"] == "deferred"
    assert_the_scheduler_leaves_it_alone(paddock, waiting)
    defer_as_an_older_release_did(paddock, waiting)
    assert sorted(stages(record)["quantize"] for record in (live, waiting)) == ["skipped", "success"]

    assert paddock.json("deactivate", live["submission_id"])["status"] == "inactive"
    assert not paddock.processes(f"/{live['service_name']}/")
    assert paddock.wait(waiting["submission_id"])["artifact"] == live["artifact"]
