import json
import re

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from paddock.serving.engines.weights import load_model
from quantizer.auto import chat_class
from quantizer.checkpoint import Checkpoint
from quantizer.convert import quantize
from quantizer.plan import make_plan
from quantizer.schemes import SCHEMES
from quantizer.sources import Folder
from quantizer.tensorfile import StoredTensor
from tests.tiny_models import FAMILIES, SIZES, WRAPPERS, edit_weights, save_chat_model, save_family

TOKENS = torch.arange(4, 40)[None]
WORST_ERROR = {"fp8": 0.04, "int4": 0.13}  # Relative, on normally distributed weights.
STAYS = re.compile(r"embed|wte|wpe|lm_head|\.gate\.|_gate\.|vis|projector")


def weights_in(folder):
    return {name: each for file in folder.glob("*.safetensors") for name, each in load_file(file).items()}


def ignore_list(config):
    return config["quantization_config"]["ignore"]


def is_ignored(layer, ignore):
    """The rule that vLLM and compressed-tensors share."""
    return any(re.match(each[3:], layer) if each.startswith("re:") else each == layer for each in ignore)


@pytest.mark.parametrize("family", [*FAMILIES, *WRAPPERS])
def test_transformers_loads_each_family_with_only_its_projections_changed(tmp_path, family):
    source = save_family(tmp_path / "in", family)
    original = load_model(AutoModelForCausalLM, source)
    for scheme, worst in WORST_ERROR.items():
        report = quantize(str(source), tmp_path / scheme, scheme, verify=scheme == "int4")
        assert "not a known projection" not in report.unquantized.values()
        after = load_model(AutoModelForCausalLM, tmp_path / scheme).state_dict()
        for name, weight in original.state_dict().items():
            if weight.ndim < 2 or STAYS.search(name):
                assert torch.equal(after[name], weight), name
            else:
                assert 0 < (after[name] - weight).norm() / weight.norm() < worst, name
    assert 0 < report.fidelity.kl < 0.01

    # Left compressed, it depends on the ignore list naming just the layers that have no scales.
    out = tmp_path / "int4"
    compressed = chat_class(AutoConfig.from_pretrained(out)).from_pretrained(out, use_kernels=False)
    expected, found = (model(input_ids=TOKENS).logits.float().flatten() for model in (original, compressed))
    assert torch.cosine_similarity(expected, found, dim=0) > 0.95


@pytest.mark.parametrize("family", ["mixtral", "qwen3_moe"])
def test_fused_experts_come_out_as_published_ones_do(tmp_path, family):
    for name in ("fused", "published"):
        source = save_family(tmp_path / name, family, as_published=name == "published")
        assert any(each.ndim == 3 for each in weights_in(source).values()) == (name == "fused")
        quantize(str(source), tmp_path / f"{name}-out", "int8")
    fused, published = weights_in(tmp_path / "fused-out"), weights_in(tmp_path / "published-out")
    assert fused.keys() == published.keys()
    assert all(torch.equal(fused[name], published[name]) for name in fused)


def test_gpt2_as_it_was_published_has_bare_names_and_masks(tmp_path):
    def as_published(weights):
        for name in list(weights):
            weights[name.removeprefix("transformer.")] = weights.pop(name)
        weights["h.0.attn.bias"] = torch.ones(1, 1, 8, 8)
        weights["h.0.attn.masked_bias"] = torch.tensor(-torch.inf)

    edit_weights(source := save_family(tmp_path / "in", "gpt2"), as_published)
    assert quantize(str(source), tmp_path / "out", "fp8", verify=True).fidelity.kl < 0.001
    # vLLM transposes the weight but not its scale, so only a single scale means the same to it.
    stored = weights_in(tmp_path / "out")
    assert (stored["h.0.attn.c_attn.weight"].shape, stored["h.0.attn.c_attn.weight_scale"].shape) == (
        (64, 192),
        (1,),
    )


def planned(shapes, scheme="int4", **config):
    tensors = [StoredTensor(name, dtype, shape, "file", 0) for name, (dtype, shape) in shapes.items()]
    return make_plan(Checkpoint(None, config, tensors), SCHEMES[scheme])


@pytest.mark.parametrize(
    ("spoilt", "others"),
    [
        ("self_attn.k_proj", ["self_attn.q_proj", "self_attn.v_proj"]),
        ("mlp.up_proj", ["mlp.gate_proj"]),
        ("self_attn.q_a_proj", ["self_attn.kv_a_proj_with_mqa"]),
        ("mlp.experts.1.down_proj", ["mlp.experts.0.gate_proj", "mlp.experts.1.up_proj"]),
    ],
)
def test_what_vllm_fuses_is_left_as_a_whole(spoilt, others):
    layers = [f"model.layers.{number}.{name}" for number in (0, 1) for name in (spoilt, *others)]
    shapes = {f"{layer}.weight": ("BF16", (64, 100 if layer == layers[0] else 64)) for layer in layers}
    plan = planned(shapes)
    assert {*ignore_list(plan.config)[1:]} == {*layers[: 1 + len(others)]}
    assert "vLLM fuses it" in plan.unquantized[f"{layers[1]}.weight"]


def test_a_wrappers_ignore_list_holds_under_each_engines_names(tmp_path):
    plan = make_plan(Checkpoint.read(Folder(save_family(tmp_path, "llava"))), SCHEMES["fp8"])
    ignore = ignore_list(plan.config)
    for tower in ("vision_tower.vision_model", "model.vision_tower"):
        assert is_ignored(f"{tower}.encoder.layers.0.self_attn.q_proj", ignore)
    for text in ("language_model.model", "model.language_model"):
        assert not is_ignored(f"{text}.layers.0.self_attn.q_proj", ignore)
    assert is_ignored("language_model.lm_head", ignore)
    assert "outside the text model" in plan.unquantized.values()


def test_experts_that_no_engine_takes_apart_stay_and_are_ignored():
    layer = "model.layers.0"
    shapes = {
        f"{layer}.self_attn.o_proj.weight": ("BF16", (64, 64)),
        f"{layer}.mlp.experts.gate_up_proj": ("BF16", (4, 64, 128)),
    }
    plan = planned(shapes, model_type="gpt_oss")
    assert list(plan.unquantized.values()) == ["experts in an unknown layout"]
    assert is_ignored(f"{layer}.mlp.experts.0.gate_proj", ignore_list(plan.config))


def test_granites_experts_stay_and_are_ignored_under_the_name_that_vllm_looks_for(tmp_path):
    save_chat_model(tmp_path, "granitemoe", num_local_experts=4)
    plan = make_plan(Checkpoint.read(Folder(tmp_path)), SCHEMES["fp8"])
    layer = "model.layers.0.block_sparse_moe"
    assert plan.unquantized[f"{layer}.input_linear.weight"] == "experts in an unknown layout"
    assert is_ignored(f"{layer}.experts.0.gate_proj", ignore_list(plan.config))


@pytest.mark.parametrize("family", ["falcon_h1", "granitemoehybrid"])
def test_mamba_layers_stay_and_are_ignored_under_the_name_that_vllm_looks_for(tmp_path, family):
    plan = make_plan(Checkpoint.read(Folder(save_family(tmp_path, family))), SCHEMES["fp8"])
    for name in ("layers.0.mamba.in_proj", "layers.0.mixer.in_proj", "2.mixer.out_proj"):
        assert is_ignored(f"model.{name}", ignore_list(plan.config))


def test_qwen3_5s_fused_experts_are_quantized(tmp_path):
    text = (
        SIZES
        | FAMILIES["qwen2_moe"]
        | {"head_dim": 16, "layer_types": ["linear_attention", "full_attention"]}
    )
    text |= {f"linear_{kind}_head_dim": 8 for kind in ("key", "value")}
    config = AutoConfig.for_model(
        "qwen3_5_moe", text_config=text, vision_config=WRAPPERS["qwen2_5_vl"]["vision_config"]
    )
    model = AutoModelForImageTextToText.from_config(config).to(torch.bfloat16)
    model.save_pretrained(tmp_path / "in", save_original_format=False)
    report = quantize(str(tmp_path / "in"), tmp_path / "out", "int8")
    assert not [name for name in report.unquantized if ".experts." in name]
    before = model.model.language_model.layers[0].mlp.experts.gate_up_proj.float()
    after = load_model(AutoModelForCausalLM, tmp_path / "out").model.layers[0].mlp.experts.gate_up_proj
    assert 0 < (after - before).norm() / before.norm() < 0.01


def test_deepseeks_width_is_given_the_group_that_divides_it(shared):
    config = json.loads((shared / "data/configs/deepseek-v2-lite.json").read_text())
    sizes = (config["hidden_size"], config["intermediate_size"])
    assert planned({"model.layers.0.mlp.down_proj.weight": ("BF16", sizes)}, **config).group_size == 64
