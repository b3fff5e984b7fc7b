"""The check of NVIDIA's driver. Its stage runs in this process, on a file in the driver's two formats."""

import pytest

from paddock.contracts.reports import Outcome
from paddock.doctor.cluster import ClusterChecks
from paddock.doctor.findings import Findings
from paddock.runners.pods import PodRunner
from paddock.settings import Settings
from paddock.stages import driver
from paddock.store import open_store
from paddock.system.connections import AMBIENT

OLD = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 2023\nGCC version:  12.2.0 \n"
NEW = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build\n"


@pytest.mark.parametrize(
    ("text", "settings", "verdict", "words"),
    [
        (NEW, {}, "ok", "driver 580.65.06"),
        (OLD, {}, "failed", "driver 580 or later, but a node with a GPU has NVIDIA's driver 535.104.05"),
        (OLD, {"vllm_image": "own/vllm:cu12"}, "warning", "535.104.05"),
        (None, {}, "warning", "sees no driver"),
    ],
)
def test_an_old_driver_is_named(tmp_path, monkeypatch, text, settings, verdict, words):
    def run(runner, request, order):
        assert request.needs.gpus == 1
        return Outcome(seconds=0, result=driver.run(request, print).model_dump())

    monkeypatch.setattr(PodRunner, "run", run)
    monkeypatch.setattr(PodRunner, "stop", lambda *_: None)
    monkeypatch.setattr(driver, "VERSION_FILE", tmp_path / "version")
    if text:
        driver.VERSION_FILE.write_text(text)
    findings = Findings(print)
    ClusterChecks(Settings(**settings), AMBIENT, open_store(tmp_path.as_uri())).check_driver(findings)
    (found,) = findings.all
    assert ("warning" if found.is_warning else "ok" if found.ok else "failed") == verdict
    assert words in found.message
