"""docker-compose.yaml, validated by Compose and then run as processes."""

import pytest

from tests.servers.compose import Stack, configuration

pytestmark = pytest.mark.slow


def test_as_it_stands_it_opens_only_loopback_and_holds_no_password(tmp_path):
    services = configuration(tmp_path)["services"].values()
    assert [port["host_ip"] for service in services for port in service.get("ports", [])] == ["127.0.0.1"] * 2
    names = {name for service in services for name in service.get("environment", {})}
    assert not [name for name in names if name.endswith(("PASSWORD", "_SECRET", "_KEY"))]


def test_in_local_mode_it_serves_a_checkpoint_from_its_s3_server(tmp_path, tiny):
    stack = Stack(tmp_path, "PADDOCK_MODEL_ROOTS=s3://training\nPADDOCK_STRESS_REQUESTS=1")
    with stack.running():
        stack.s3().create_bucket(Bucket="training")
        for file in tiny.iterdir():
            stack.s3().upload_file(str(file), "training", f"step-100/{file.name}")
        assert stack.json("doctor")["ok"]
        record = stack.submit({"model_repo": "s3://training/step-100/", "best_of": 1}, "--wait")
        assert stack.json("chat", record["submission_id"], "--message", "Hello")["model_output"]
        assert stack.json("deactivate", record["submission_id"], "--wait")["predict_url"] is None
