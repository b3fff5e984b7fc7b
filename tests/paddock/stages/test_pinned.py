"""What is put right in a repo reaches its artifact, and gives that a new address."""

import pytest
from transformers import AutoModelForCausalLM

from paddock.contracts.build import QuantizeRequest, UploadRequest
from paddock.errors import Failure
from paddock.serving.engines.weights import load_model
from paddock.stages import quantize, upload
from paddock.stages.pinned import pin, pin_model, read_pinned
from paddock.store.artifacts import address
from quantizer.adapters import read_model
from quantizer.sources import Folder
from quantizer.tokenizer import load_tokenizer
from tests.tiny_models import edit_weights


def pinned(folder):
    return pin_model(read_model(Folder(folder)))


def name_a_template(folder, text="the named one"):
    (folder / "additional_chat_templates").mkdir(exist_ok=True)
    (folder / "additional_chat_templates/default.jinja").write_text(text)


def compile_names(folder):
    edit_weights(
        folder, lambda found: found.update({f"_orig_mod.{name}": found.pop(name) for name in [*found]})
    )


def test_a_sound_repo_keeps_its_address(tiny):
    assert pinned(tiny).model_dump() == {"name": str(tiny), "version": Folder(tiny).version}


@pytest.mark.parametrize("spoil", [name_a_template, compile_names])
def test_a_mended_repo_gets_another(copy, spoil):
    spoil(copy)
    assert address(pinned(copy), "none") != address(pin(Folder(copy)), "none")


def test_the_artifact_has_the_template_and_the_usual_names(copy, tmp_path):
    name_a_template(copy)
    compile_names(copy)
    asked = {"source": pinned(copy), "scheme": "none", "artifact_uri": tmp_path.as_uri()}
    made = quantize.run(QuantizeRequest(**asked), lambda *_: None)
    upload.run(UploadRequest(**asked, quantized=made.files), lambda *_: None)
    assert load_tokenizer(tmp_path).chat_template == "the named one"
    assert load_model(AutoModelForCausalLM, tmp_path).num_parameters() == 201_024


def test_a_template_that_changes_after_inspection_is_noticed(copy):
    name_a_template(copy)
    before = pinned(copy)
    name_a_template(copy, "another")
    with pytest.raises(Failure, match="changed after it was inspected"):
        read_pinned(before)
