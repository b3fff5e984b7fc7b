import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

from paddock.serving.engines.weights import load_model
from quantizer import layerwise, verification
from quantizer.checkpoint import Checkpoint
from quantizer.convert import quantize
from quantizer.errors import Unfaithful, UnusableModel
from quantizer.fidelity import KL_LIMITS
from quantizer.schemes import SCHEMES
from quantizer.sources import Folder
from tests.tiny_models import edit_json, edit_weights, save_chat_model

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MLP = "model.layers.1.mlp"


@pytest.fixture(scope="module")
def opinionated(tmp_path_factory):
    """Large weights, so that its predictions are far from uniform and quantizing moves them."""
    return save_chat_model(tmp_path_factory.mktemp("model"), initializer_range=0.1, tie_word_embeddings=True)


def compare(source, out):
    return verification.compare(Checkpoint.read(Folder(source)), str(out), 1, DEVICE)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_it_finds_what_the_whole_models_in_transformers_give(opinionated, tmp_path, scheme):
    quantize(str(opinionated), tmp_path, scheme)
    tokens = torch.tensor([verification._chat_tokens(Checkpoint.read(Folder(opinionated)))])
    expected, found = (
        load_model(AutoModelForCausalLM, folder)(tokens).logits[0].log_softmax(-1)
        for folder in (opinionated, tmp_path)
    )
    fidelity = compare(opinionated, tmp_path)
    # transformers rounds each expanded weight to bf16, which adds an error of its own.
    kl = (expected.exp() * (expected - found)).sum(-1).mean().item()
    assert fidelity.kl == pytest.approx(kl, rel=0.03, abs=5e-5)
    agreement = (expected.argmax(-1) == found.argmax(-1)).float().mean().item()
    assert (fidelity.top_token_agreement, fidelity.tokens) == (pytest.approx(agreement, abs=0.02), 512)


def wrong_scale(weights):
    weights[f"{MLP}.up_proj.weight_scale"] *= 1.5


def swapped(weights):
    for name in [name for name in weights if name.startswith(f"{MLP}.up_proj")]:
        other = name.replace("up_", "gate_")
        weights[name], weights[other] = weights[other], weights[name]


def missing(weights):
    del weights["model.norm.weight"]


@pytest.mark.parametrize("scheme", ["fp8", "int4"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (wrong_scale, rf"{MLP}\.up_proj\.weight differs"),
        (swapped, r"gate_proj\.weight differs"),
        (missing, "lack"),
    ],
)
def test_damage_is_caught_and_named(tiny, tmp_path, scheme, damage, cause):
    quantize(str(tiny), tmp_path, scheme)
    (shard,) = tmp_path.glob("*.safetensors")
    weights = {name: each.clone() for name, each in load_file(shard).items()}
    damage(weights)
    save_file(weights, shard)
    with pytest.raises(Unfaithful, match=cause):
        compare(tiny, tmp_path)


def test_past_the_limit_nothing_is_left_and_a_scheme_is_named(opinionated, tmp_path, monkeypatch):
    monkeypatch.setitem(KL_LIMITS, "int4", 0.001)
    with pytest.raises(Unfaithful, match=r'int4 changes this model too much.*limit 0\.001.*Try "fp8"'):
        quantize(str(opinionated), tmp_path / "out", "int4", verify=True)
    assert not list(tmp_path.iterdir())


def test_an_original_with_a_gap_is_the_one_blamed(copy, tmp_path):
    edit_weights(copy, lambda weights: weights.pop(f"{MLP}.down_proj.weight"))
    with pytest.raises(UnusableModel, match=r"are missing \(.*down_proj\.weight"):
        quantize(str(copy), tmp_path / "out", "fp8", verify=True)


def test_a_model_without_a_tokenizer_is_verified(copy, tmp_path):
    for file in copy.glob("tokenizer*"):
        file.unlink()
    assert quantize(str(copy), tmp_path / "out", "fp8", verify=True).fidelity.tokens == 512


def test_one_layer_is_in_memory_at_a_time(opinionated, monkeypatch):
    models, held = [], []
    build = layerwise._without_weights
    monkeypatch.setattr(layerwise, "_without_weights", lambda *each: models.append(build(*each)) or models[0])

    def count(*_):
        held.append(sum(each.numel() for each in models[0].parameters() if not each.is_meta))

    layerwise.run_layerwise(Checkpoint.read(Folder(opinionated)), [1, 2, 3], torch.device(DEVICE), count)
    assert max(held) == 800 * 64  # The embedding, which is larger than a layer here.
    assert all(each.is_meta for each in models[0].parameters())


def test_a_config_has_no_say_in_which_kernels_run(copy, tmp_path):
    edit_json(copy / "config.json", attn_implementation="flash_attention_2", return_dict=False)
    assert quantize(str(copy), tmp_path, "fp8", verify=True).fidelity.kl < 0.001
    assert load_model(AutoModelForCausalLM, tmp_path)(torch.tensor([[1, 2]])).logits.shape == (1, 2, 800)
