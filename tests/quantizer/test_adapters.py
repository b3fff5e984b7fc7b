import shutil

import peft
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from paddock.serving.engines.weights import load_model
from quantizer.convert import quantize
from quantizer.errors import UnusableModel
from tests.tiny_models import FAMILIES, edit_json, make_tokenizer, save_adapter, save_chat_model, save_family

TOKENS = torch.arange(4, 40)[None]
TIED = {"tie_word_embeddings": True}


@pytest.mark.parametrize(
    ("family", "config", "options"),
    [
        ("llama", TIED, {"target_modules": "all-linear"}),
        ("llama", {}, {"use_rslora": True, "rank_pattern": {"v_proj": 2}, "alpha_pattern": {"q_proj": 3}}),
        ("llama", TIED, {"target_modules": ["embed_tokens", "o_proj"]}),
        ("llama", TIED, {"target_modules": ["lm_head"]}),
        ("llama", TIED, {"modules_to_save": ["lm_head", "norm"]}),
        ("llama", {}, {"modules_to_save": ["embed_tokens", "lm_head"], "vocabulary": 832}),
        ("qwen2", {}, {"bias": "all", "pickled": True}),
        ("gpt2", {}, {"target_modules": ["c_attn", "c_proj"], "fan_in_fan_out": True}),
        ("llama", TIED, {"trainable_token_indices": [9, 5]}),
        ("llama", TIED, {"trainable_token_indices": [5, 820], "vocabulary": 832}),
        ("llama", TIED, {"trainable_token_indices": {"embed_tokens": [5], "lm_head": [7]}}),
        ("llama", TIED, {"target_modules": ["embed_tokens"], "ensure_weight_tying": True}),
        ("llama", TIED, {"modules_to_save": ["embed_tokens"], "ensure_weight_tying": True}),
        ("gpt_neox", {}, {"target_modules": "all-linear", "modules_to_save": ["embed_out", "lm_head"]}),
        ("qwen3_moe", FAMILIES["qwen3_moe"], {"target_modules": "all-linear"}),
    ],
)
def test_the_merged_model_predicts_what_peft_does(tmp_path, monkeypatch, family, config, options):
    monkeypatch.setattr("quantizer.shards.BLOCK_BYTES", 5000)
    base = save_chat_model(tmp_path / "base", family, torch.float32, **config)
    adapted = save_adapter(tmp_path / "adapter", base, **options)
    quantize(str(tmp_path / "adapter"), tmp_path / "out", "none")
    merged, unadapted = (load_model(AutoModelForCausalLM, each)(TOKENS) for each in (tmp_path / "out", base))
    torch.testing.assert_close(merged.logits, adapted(TOKENS).logits, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(merged.logits[..., :800], unadapted.logits, atol=1e-2)


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("llama", {"trainable_token_indices": [5, 9]}),
        ("llama", {"use_dora": True, "target_modules": "all-linear"}),
        (
            "llama",
            {"alpha_pattern": {r"layers\.(0|1)\.self_attn\.(q|k)_proj": 3}, "init_lora_weights": "mica"},
        ),
        ("llama", {"velora_config": {}, "init_lora_weights": "orthogonal"}),
        ("llama", {"monteclora_config": peft.MontecloraConfig(), "init_lora_weights": "nora"}),
        ("qwen2", {"lora_bias": True}),
        ("mixtral", {"target_modules": ["w1", "w2", "w3", "gate"], "use_rslora": True}),
    ],
)
def test_the_merged_weights_are_those_of_pefts_merge(tmp_path, monkeypatch, family, options):
    monkeypatch.setattr("quantizer.shards.BLOCK_BYTES", 5000)
    base = save_chat_model(tmp_path / "base", family, torch.float32, **FAMILIES[family])
    expected = save_adapter(tmp_path / "adapter", base, **options).merge_and_unload().state_dict()
    quantize(str(tmp_path / "adapter"), tmp_path / "out", "none")
    torch.testing.assert_close(load_model(AutoModelForCausalLM, tmp_path / "out").state_dict(), expected)


def test_a_multimodal_models_tower_is_merged_too(tmp_path):
    base = save_family(tmp_path / "base", "gemma3")
    expected = save_adapter(tmp_path / "adapter", base, target_modules=["q_proj"]).float().merge_and_unload()
    quantize(str(tmp_path / "adapter"), tmp_path / "out", "none")
    found = load_model(AutoModelForCausalLM, tmp_path / "out")
    torch.testing.assert_close(found.state_dict(), expected.state_dict(), atol=2e-3, rtol=0)


def merged_from(folder):
    quantize(str(folder), out := folder.with_name(f"{folder.name}-out"), "none")
    return (out / "model-00001-of-00001.safetensors").read_bytes()


def test_what_trainers_leave_beside_it_or_in_its_names_changes_nothing(tiny, tmp_path):
    model = save_adapter(clean := tmp_path / "clean", tiny)
    expected = merged_from(clean)
    for number, state in enumerate([{}, {"v_head.summary.bias": torch.ones(1)}, model.state_dict()]):
        littered = shutil.copytree(clean, tmp_path / str(number))
        shutil.copytree(clean, littered / "reference")
        shutil.copy(tiny / "config.json", littered)
        for file in ("optimizer.pt", "training_args.bin", "rng_state.pth", "ema.model", "pytorch_model.bin"):
            torch.save(state, littered / file)
        factors = load_file(clean / "adapter_model.safetensors")
        wrapped = {
            f"_orig_mod.{name}".replace(".weight", ".default.weight"): factors[name] for name in factors
        }
        save_file(wrapped, littered / "adapter_model.safetensors")
        assert merged_from(littered) == expected


def test_one_beside_whole_weights_is_merged_into_them_only_if_it_names_them(tiny, copy, tmp_path):
    save_adapter(tmp_path / "alone", tiny)
    save_adapter(copy, tiny)
    with pytest.raises(UnusableModel, match="If it is, remove adapter_config"):
        merged_from(copy)
    for name in (".", str(copy)):
        edit_json(copy / "adapter_config.json", base_model_name_or_path=name)
        assert merged_from(copy) == merged_from(tmp_path / "alone")
        for out in (copy.with_name("copy-out"), tmp_path / "alone-out"):
            shutil.rmtree(out)

    edit_json(tmp_path / "alone/adapter_config.json", base_model_name_or_path=str(copy))
    with pytest.raises(UnusableModel, match="has another adapter beside its weights"):
        merged_from(tmp_path / "alone")


def test_it_is_merged_as_it_is_quantized(tiny, tmp_path):
    save_adapter(tmp_path / "adapter", tiny)
    quantize(str(tmp_path / "adapter"), tmp_path / "merged", "none")
    assert quantize(str(tmp_path / "adapter"), tmp_path / "direct", "int8", verify=True).fidelity.kl < 1e-4
    quantize(str(tmp_path / "merged"), tmp_path / "in-two-steps", "int8")
    for file in (tmp_path / "in-two-steps").iterdir():
        assert file.read_bytes() == (tmp_path / "direct" / file.name).read_bytes()


def test_its_own_tokenizer_is_preferred(tiny, tmp_path):
    save_adapter(tmp_path / "adapter", tiny)
    make_tokenizer(chat_template="{{ 'its own' }}").save_pretrained(tmp_path / "adapter")
    quantize(str(tmp_path / "adapter"), tmp_path / "out", "fp8")
    assert AutoTokenizer.from_pretrained(tmp_path / "out").chat_template == "{{ 'its own' }}"


def test_what_cannot_be_merged_is_refused_with_its_cause(tiny, tmp_path):
    wider = save_chat_model(tmp_path / "wider", hidden_size=128)
    quantize(str(tiny), tmp_path / "fp8", "fp8")
    for number, (change, cause) in enumerate(
        [
            ({"use_dora": True}, "sets use_dora"),
            ({"peft_type": peft.PeftType.IA3.value}, "IA3 adapter"),
            ({"init_lora_weights": "pissa_niter_4"}, "initialised with pissa"),
            ({"init_lora_weights": "lora_ga"}, "initialised with lora_ga"),
            ({"kasa_config": {"beta": 1}}, "sets kasa_config"),
            ({"layer_replication": [[0, 2], [1, 2]]}, "sets layer_replication"),
            ({"task_type": "SEQ_CLS"}, "task_type SEQ_CLS"),
            ({"lora_alpha": "sixteen"}, "malformed"),
            ({"alpha_pattern": {"(.*)*x": 1}}, "malformed"),
            ({"base_model_name_or_path": None}, "names no base"),
            ({"base_model_name_or_path": "/absent/base"}, "The base of the adapter"),
            ({"base_model_name_or_path": str(wider)}, "fits no tensor"),
            ({"base_model_name_or_path": str(tmp_path / "fp8")}, "is already quantized"),
        ]
    ):
        save_adapter(adapter := tmp_path / str(number), tiny)
        edit_json(adapter / "adapter_config.json", **change)
        with pytest.raises(UnusableModel, match=cause):
            quantize(str(adapter), tmp_path / "out", "fp8")
