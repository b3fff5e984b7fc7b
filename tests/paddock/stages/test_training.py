import json

import pytest

from paddock.contracts.artifacts import Training
from paddock.stages.training import training_of
from quantizer.adapters import Adapted
from quantizer.sources import Folder


def saved(folder, state):
    folder.mkdir(exist_ok=True)
    (folder / "trainer_state.json").write_text(state if isinstance(state, str) else json.dumps(state))
    return Folder(folder)


def test_the_step_and_the_last_losses_are_read(tmp_path):
    history = [{"loss": 2.5}, {"eval_loss": 2.4}, {"loss": 1.5}, {"eval_loss": 1.75}, {"train_loss": 2.0}]
    source = saved(tmp_path, {"global_step": 40, "epoch": 1.25, "log_history": history})
    assert training_of(source) == Training(step=40, epoch=1.25, loss=1.5, eval_loss=1.75)


@pytest.mark.parametrize(
    ("history", "losses"),
    [
        ([{"loss": 2.0, "eval_loss": 2.0}, {"loss": float("nan"), "eval_loss": float("inf")}], {}),
        ([{"train_loss": 2.0}], {"loss": 2.0}),
        ([{"eval_chat_loss": 3.0}, {"eval_code_loss": 1.0}, {"eval_chat_loss": 2.0}], {"eval_loss": 2.0}),
        ([None, {"loss": "low", "eval_loss": 10**400}], {}),
        (7, {}),
    ],
)
def test_only_a_loss_that_is_a_number_is_kept(tmp_path, history, losses):
    source = saved(tmp_path, {"global_step": 3, "log_history": history})
    assert training_of(source) == Training(step=3, **losses)


@pytest.mark.parametrize("state", ["", '{"global_step": 4', "[]", "{}", '{"global_step": true}'])
def test_a_damaged_state_is_no_record(tmp_path, state):
    assert training_of(saved(tmp_path, state)) is None


def test_an_adapter_never_has_the_record_of_its_base(tmp_path):
    base = saved(tmp_path / "base", {"global_step": 9000})
    assert training_of(Adapted(Folder(tmp_path), base)) is None
    assert training_of(Adapted(saved(tmp_path, {"global_step": 20}), base)) == Training(step=20)
