"""There is no GPU here, so torch is made to answer as its CUDA build does."""

import pytest
import torch

from paddock.errors import Failure
from paddock.stages.devices import usable


def test_an_old_driver_fails_the_stage_and_is_named(monkeypatch):
    def init():
        raise RuntimeError(
            "The NVIDIA driver on your system is too old (found version 12040). Please update."
        )

    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "init", init)
    with pytest.raises(Failure, match=r"too old \(found version 12040\).\n.*driver 580 or later") as raised:
        usable("cuda")
    assert raised.value.diagnosis.fault == "platform"
    assert usable("cpu") == "cpu"
