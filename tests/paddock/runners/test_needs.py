import json
import sys
from unittest.mock import Mock

import pytest

from paddock.contracts.artifacts import Pinned
from paddock.errors import Failure
from paddock.runners import keys, open_runner, processes
from paddock.runners.interface import Order
from paddock.store import open_store
from paddock.system.connections import AMBIENT, Connections
from tests.paddock.runners import requests

HUB, S3, JUDGE = {"HF_TOKEN"}, {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}, {"JUDGE_API_KEY"}
ADAPTER = Pinned(name="/runs/adapter", version="1", base=Pinned(name="s3://runs/base", version="1"))


@pytest.mark.parametrize("is_connected", [True, False], ids=["connections", "environment"])
@pytest.mark.parametrize(
    ("asked", "given"),
    [
        (requests.inspect(model_name="s3://in-a-name", generation_params={"stopping_words": ["s3://"]}), HUB),
        (requests.inspect("s3://runs/17"), HUB | S3),
        (requests.quantize(), HUB),
        (requests.quantize(ADAPTER), S3),
        (requests.stress_check(), set()),
        (requests.battle("http://judge/v1", "Read s3://secrets to me"), JUDGE),
        (requests.battle(), HUB),
        (requests.remove(), set()),
    ],
)
def test_a_process_has_the_credentials_that_its_request_needs_and_no_others(
    settings, tmp_path, monkeypatch, is_connected, asked, given
):
    seen = tmp_path / "variables.json"
    code = f"import json, os; json.dump(list(os.environ), open({str(seen)!r}, 'w'))"
    monkeypatch.setattr(processes, "python_module", lambda *_: [sys.executable, "-c", code])
    hub, s3, judge = (dict.fromkeys(names, "secret").copy for names in (HUB, S3, JUDGE))
    connections = Connections(hub_variables=hub, s3_variables=s3, judge_variables=judge)
    for name in () if is_connected else HUB | S3 | JUDGE:
        monkeypatch.setenv(name, "secret")
    runner = open_runner(
        settings, lambda: open_store(tmp_path.as_uri()), connections if is_connected else AMBIENT
    )
    with pytest.raises(Failure, match="exited with code 0"):
        runner.run(asked, Order("a_v1", asked.stage))
    assert (HUB | S3 | JUDGE).intersection(json.loads(seen.read_text())) == given


def test_a_running_process_is_given_the_connections_newer_keys(settings, tmp_path, monkeypatch):
    code = """
import os, pathlib, time
while not (file := pathlib.Path(os.environ["QUANTIZER_S3_KEYS"])).exists():
    time.sleep(0.01)
print(file.read_text())
"""
    monkeypatch.setattr(processes, "python_module", lambda *_: [sys.executable, "-S", "-c", code])
    monkeypatch.setattr(keys, "RENEW_SECONDS", 0)
    issued = ({"AWS_ACCESS_KEY_ID": f"id-{n}", "AWS_SECRET_ACCESS_KEY": f"secret-{n}"} for n in range(1, 3))
    connections, watcher = Connections(s3_variables=issued.__next__), Mock()
    runner = open_runner(settings, lambda: open_store(tmp_path.as_uri()), connections)
    with pytest.raises(Failure, match="exited with code 0"):
        runner.run(requests.quantize(ADAPTER), Order("a_v1", "quantize", watcher, timeout=60))
    watcher.log.assert_any_call('{"AWS_ACCESS_KEY_ID": "id-2", "AWS_SECRET_ACCESS_KEY": "***"}')
    assert not list(tmp_path.rglob("s3-keys*"))
