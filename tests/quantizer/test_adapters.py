import peft
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from paddock.serving.engines.weights import load_model
from quantizer.convert import quantize
from quantizer.errors import UnusableModel
from tests.tiny_models import edit_json, make_tokenizer, save_adapter, save_chat_model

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
