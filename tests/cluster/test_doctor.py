import json

import pytest

pytestmark = pytest.mark.cluster


def test_it_names_each_thing_that_is_missing(paddock, node):
    node.revoke("paddock-airflow", "events", "list")
    node.revoke("paddock-deploy", "inferenceservices", "delete")
    node.write_templates(service="noSuchField: true")
    paddock.rest("PATCH", "dags/team.deactivate_model", {"is_paused": True})
    report = paddock.json("doctor", code=1)
    paddock.rest("PATCH", "dags/team.deactivate_model", {"is_paused": False})

    problems = {finding["check"]: finding["message"] for finding in report["findings"] if not finding["ok"]}
    assert "noSuchField" in problems.pop("services")
    assert problems == {
        "DAGs": "Paused: team.deactivate_model.",
        "Airflow's rights": "Missing: list events.",
        "deploy's rights": "Missing: delete inferenceservices.",
    }


def test_the_smoke_test_deploys_chats_with_and_removes_a_model(paddock, node):
    submission = json.dumps(
        {"model_repo": paddock.tiny, "quantization": "none", "best_of": 1, "max_output_tokens": 8}
    )
    findings = paddock.json("doctor", "--smoke", "--model", "-", stdin=submission)["findings"]
    assert [finding["check"] for finding in findings[-3:]] == [
        "smoke: deploy",
        "smoke: chat",
        "smoke: remove",
    ]
    assert findings[-2]["message"].startswith("it said")
    assert node.names("pods,inferenceservices") == []
