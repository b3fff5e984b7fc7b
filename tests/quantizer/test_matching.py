import json

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from paddock.serving.engines.weights import load_model
from quantizer import built
from quantizer.checkpoint import Checkpoint
from quantizer.convert import quantize
from quantizer.errors import UnusableModel
from quantizer.layouts import PLAIN_FAMILIES, plain_shapes
from quantizer.matching import require_match
from quantizer.sources import Folder
from quantizer.tensorfile import StoredTensor
from tests.tiny_models import FAMILIES, SIZES, edit_json, edit_weights, save_adapter, save_family

UP = "model.layers.1.mlp.up_proj.weight"


def weights_in(folder):
    return {name: each for file in folder.glob("*.safetensors") for name, each in load_file(file).items()}


def rename(folder, new_name):
    def edit(weights):
        for name in list(weights):
            weights[new_name(name)] = weights.pop(name)

    edit_weights(folder, edit)


def add(folder, *names):
    edit_weights(folder, lambda weights: weights.update({name: torch.ones(1, 64) for name in names}))


def refusal(folder, scheme="none"):
    with pytest.raises(UnusableModel) as raised:
        quantize(str(folder), folder.parent / "out", scheme)
    return str(raised.value)


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert all(torch.equal(found[name], expected[name]) for name in expected)


@pytest.mark.parametrize(
    "new_name",
    [
        lambda name: f"_orig_mod.{name}",
        lambda name: f"module._orig_mod.{name}",
        lambda name: name.replace(".mlp.", "._fsdp_wrapped_module._checkpoint_wrapped_module.mlp."),
        lambda name: name.replace("model.", "model._orig_mod."),
        lambda name: f"base_model.model.{name}",
        lambda name: f"model.{name}",
        lambda name: name.removeprefix("model."),
    ],
)
def test_a_wrappers_prefix_is_dropped(tiny, copy, tmp_path, new_name):
    rename(copy, new_name)
    quantize(str(copy), tmp_path / "out", "none")
    assert_same(weights_in(tmp_path / "out"), weights_in(tiny))


def test_a_wrapped_model_is_quantized_as_the_bare_one_is_and_so_is_a_quantized_one_kept(tiny, copy, tmp_path):
    rename(copy, lambda name: f"_orig_mod.{name}")
    quantize(str(tiny), tmp_path / "bare", "int8")
    quantize(str(copy), tmp_path / "wrapped", "int8", verify=True)
    assert_same(weights_in(tmp_path / "wrapped"), weights_in(tmp_path / "bare"))

    (tmp_path / "wrapped/model-00001-of-00001.safetensors").rename(tmp_path / "wrapped/model.safetensors")
    rename(tmp_path / "wrapped", lambda name: f"module.{name}")
    quantize(str(tmp_path / "wrapped"), tmp_path / "again", "fp8")
    assert_same(weights_in(tmp_path / "again"), weights_in(tmp_path / "bare"))


def test_what_trainers_store_and_vllm_would_refuse_is_left_out(tiny, copy, tmp_path):
    rename(copy, lambda name: f"pretrained_model.{name}")
    add(copy, "v_head.summary.weight", "pretrained_model.model.layers.0.self_attn.rotary_emb.cos_cached")
    add(copy, "pretrained_model.model.layers.2.eh_proj.weight", "pretrained_model.mtp.fc.weight")
    edit_json(copy / "config.json", num_nextn_predict_layers=1)
    quantize(str(copy), tmp_path / "out", "none")
    assert_same(weights_in(tmp_path / "out"), weights_in(tiny))


def test_a_familys_own_layer_for_multi_token_prediction_stays(tmp_path):
    model = save_family(tmp_path / "in", "deepseek_v3")
    add(model, "model.layers.2.eh_proj.weight")
    edit_json(model / "config.json", num_nextn_predict_layers=1)
    quantize(str(model), tmp_path / "out", "none")
    assert (tmp_path / "out/model.safetensors").read_bytes() == (model / "model.safetensors").read_bytes()


@pytest.mark.parametrize("stored", [{"lm_head.weight"}, {"lm_head.weight", "model.embed_tokens.weight"}])
def test_a_tied_matrix_may_be_stored_under_either_name(copy, tmp_path, stored):
    def tie(weights):
        del weights["model.embed_tokens.weight"]
        weights.update({name: weights["lm_head.weight"].clone() for name in stored})

    edit_weights(copy, tie)
    edit_json(copy / "config.json", tie_word_embeddings=True)
    quantize(str(copy), tmp_path / "out", "none")
    assert "model.embed_tokens.weight" in weights_in(tmp_path / "out")
    assert load_model(AutoModelForCausalLM, tmp_path / "out").config.tie_word_embeddings


@pytest.mark.parametrize("scheme", ["none", "fp8"])
@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"num_hidden_layers": 1}, "has 2 layers, but its config.json declares 1"),
        ({"num_hidden_layers": 10**9}, "has 2 layers, but its config.json declares 1000000000"),
        ({"intermediate_size": 128}, "down_proj.weight is [64, 192] and should be [64, 128]"),
        ({"attention_bias": True}, "8 tensor(s) are missing (model.layers.0.self_attn.q_proj.bias"),
        ({"tie_word_embeddings": True}, "an lm_head unlike its embedding"),
        ({"hidden_size": "wide"}, "cannot build a model from config.json"),
    ],
)
def test_a_config_that_builds_another_model_is_refused(copy, scheme, config, cause):
    edit_json(copy / "config.json", **config)
    assert cause in refusal(copy, scheme)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (
            "model.layers.0.self_attn.q_norm.weight",
            "would not be used (model.layers.0.self_attn.q_norm.weight)",
        ),
        (f"{UP}_scale", f"would not be used ({UP}_scale)"),
        (f"ema.{UP}", f"would not be used (ema.{UP})"),
        (f"module.{UP}", f"stores {UP} twice"),
    ],
)
def test_a_tensor_that_would_not_be_used_is_named(copy, extra, cause):
    add(copy, extra)
    assert cause in refusal(copy)


def test_a_peft_models_whole_state_is_refused(tiny, copy, tmp_path):
    state = save_adapter(tmp_path / "adapter", tiny).state_dict()
    edit_weights(copy, lambda weights: (weights.clear(), weights.update(state)))
    assert "Merge the adapter" in refusal(copy)


@pytest.mark.parametrize(
    ("new_name", "cause"),
    [
        (
            lambda name: name.replace("experts.3.", "experts.7."),
            "lacks the expert model.layers.0.mlp.experts.3",
        ),
        (lambda name: name.replace("experts.3.up_proj", "experts.3.up"), "gate_up_proj do not fit together"),
    ],
)
def test_every_expert_must_be_there(tmp_path, new_name, cause):
    rename(model := save_family(tmp_path / "in", "qwen3_moe"), new_name)
    assert cause in refusal(model)


def test_a_gptq_checkpoint_is_compared_by_the_weights_that_its_codes_stand_for(copy):
    def pack(weights):
        layer = UP.removesuffix(".weight")
        weights[f"{layer}.qweight"] = torch.zeros(8, 192, dtype=torch.int32)
        weights.update(
            {f"{layer}.{part}": torch.zeros(192) for part in ("qzeros", "scales", "g_idx", "bias")}
        )
        del weights[UP]

    edit_weights(copy, pack)
    edit_json(copy / "config.json", quantization_config={"quant_method": "gptq", "bits": 4})
    require_match(Checkpoint.read(Folder(copy)))
    rename(copy, lambda name: name.replace("up_proj.q", "upper.q"))
    assert f"are missing ({UP})" in refusal(copy)


def test_a_reward_model_is_compared_with_its_own_class(tiny_reward, tmp_path):
    quantize(str(tiny_reward), tmp_path / "out", "none")
    assert "score.weight" in weights_in(tmp_path / "out")


@pytest.mark.parametrize("tying", [{}, {"tie_word_embeddings": True}, {"tie_word_embeddings": False}])
@pytest.mark.parametrize("family", PLAIN_FAMILIES)
def test_the_shapes_that_are_worked_out_are_those_that_transformers_builds(family, tying):
    config = SIZES | FAMILIES[family] | tying | {"model_type": family}
    found = built.compare_with_built(config, plain_shapes(config))
    assert (found.unused, found.missing, found.misshapen) == ([], [], [])
    assert found.is_tied == ("lm_head.weight" not in plain_shapes(config))


def test_a_config_may_hold_an_infinity():
    config = SIZES | {"model_type": "mamba2", "num_heads": 2, "n_groups": 1}
    config["time_step_limit"] = [0.0, {"__float__": "Infinity"}]
    assert "backbone.norm_f.weight" in built.compare_with_built(config, {}).missing


def test_a_published_fp8_config_takes_experts_that_are_stored_one_by_one(shared):
    config = json.loads((shared / "data/configs/qwen3-30b-a3b-fp8.json").read_text()) | {
        "num_hidden_layers": 1
    }
    dense = plain_shapes(config | {"model_type": "qwen3"})
    shapes = {name: shape for name, shape in dense.items() if ".mlp." not in name}
    shapes["model.layers.0.mlp.gate.weight"] = (128, 2048)
    for expert in range(128):
        for kind, shape in (("gate", (768, 2048)), ("up", (768, 2048)), ("down", (2048, 768))):
            name = f"model.layers.0.mlp.experts.{expert}.{kind}_proj.weight"
            shapes |= {name: shape, f"{name}_scale_inv": (shape[0] // 128, shape[1] // 128)}
    tensors = [StoredTensor(name, "BF16", shape, "file", 0) for name, shape in shapes.items()]
    require_match(Checkpoint(Folder(shared), config, tensors))
    with pytest.raises(UnusableModel, match=r"is \[128, 2048\] and should be \[64, 2048\]"):
        require_match(Checkpoint(Folder(shared), config | {"num_experts": 64}, tensors))
