import json
import shutil

import pytest

from paddock.contracts.build import InspectRequest
from paddock.contracts.gpus import GpuOffer, Sizing, gpu_named
from paddock.errors import Failure, diagnose
from paddock.serving.engines.vllm_support import support
from paddock.stages import inspect, reward_room, servable
from paddock.submission.formatter import PYGMALION
from paddock.submission.model import Submission
from quantizer.convert import quantize
from tests.stand_ins.http import serving
from tests.stand_ins.hub import Hub
from tests.tiny_models import edit_json, edit_weights, pickle_weights, save_chat_model, save_family


@pytest.fixture
def run(tiny_reward):
    def run(folder, memory_bytes=None, default_reward=tiny_reward, gpus=None, published=False, **fields):
        submission = Submission.model_validate({"model_repo": str(folder)} | fields)
        request = InspectRequest(
            submission=submission,
            default_reward_repo=str(default_reward),
            memory_bytes=memory_bytes,
            gpus=gpus,
            use_published_fp8=published,
        )
        return inspect.run(request, lambda *_: None)

    return run


@pytest.fixture
def refusal(run):
    def refusal(folder, fault="submitter", **options):
        with pytest.raises(Exception) as raised:  # noqa: PT011
            run(folder, **options)
        assert diagnose(raised.value).fault == fault
        return diagnose(raised.value).message

    return refusal


def test_it_records_what_the_model_is(run, tiny, tiny_reward):
    found = run(tiny)
    assert (found.architecture, found.num_parameters, found.context_length) == (
        "LlamaForCausalLM",
        201_024,
        2048,
    )
    assert (found.formatter, found.reward.name, found.warnings) == ("chat_template", str(tiny_reward), [])


def test_the_token_that_closes_a_turn_ends_a_reply_though_no_config_says_so(run, tiny):
    assert run(tiny).end_tokens == [1, 3]


def test_an_end_token_beyond_the_vocabulary_is_refused(run, refusal, tiny):
    assert run(tiny, generation_params={"eos_token_id": 799}).warnings == []
    assert refusal(tiny, generation_params={"eos_token_id": [2, 800]}) == (
        "generation_params.eos_token_id: the model has no token 800; its ids end at 799"
    )


def test_the_default_stopping_words_follow_the_formatter_that_the_model_gets(run, copy):
    assert run(copy).stopping_words == []
    (copy / "chat_template.jinja").unlink()
    assert run(copy).stopping_words == ["\n"]


def test_one_candidate_needs_no_reward_model(run, tiny):
    assert run(tiny, default_reward="/absent", generation_params={"best_of": 1}).reward is None


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}, "needs remote code"),
        ({"architectures": ["MyForCausalLM"], "auto_map": {"AutoModel": "mine.Model"}}, "needs remote code"),
        ({"model_type": "mine"}, "does not know"),
        ({"num_hidden_layers": 3}, "has 2 layers"),
        ({"rope_scaling": {"type": "linear", "factor": "two"}}, "RoPE scaling"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "is a LlamaForSequenceClassification"),
        (
            {"max_position_embeddings": 1087},
            "context is 1087 tokens, but max_input_tokens + max_output_tokens is 1088",
        ),
        ({"quantization_config": {"quant_method": "gptq"}}, "already quantized, with gptq"),
        ({"vocab_size": 700}, "is [800, 64] and should be [700, 64]"),
    ],
)
def test_what_cannot_be_served_is_turned_away(refusal, copy, config, cause):
    edit_json(copy / "config.json", **config)
    assert cause in refusal(copy)


def test_remote_code_that_transformers_has_built_in_is_not_needed(run, copy):
    edit_json(copy / "config.json", auto_map={"AutoModelForCausalLM": "modeling.Mine"})
    (copy / "modeling.py").write_text("raise SystemExit('remote code ran')")
    assert run(copy).architecture == "LlamaForCausalLM"


def test_an_untied_model_needs_its_head(refusal, copy):
    edit_weights(copy, lambda weights: weights.pop("lm_head.weight"))
    assert "tie_word_embeddings" in refusal(copy)
    config = json.loads((copy / "config.json").read_text())
    del config["tie_word_embeddings"]  # Llama's default is untied.
    (copy / "config.json").write_text(json.dumps(config))
    assert "tie_word_embeddings" in refusal(copy)


def test_a_model_needs_its_tokenizer(refusal, copy):
    (copy / "tokenizer.json").write_text("{")
    assert "cannot be loaded" in refusal(copy)
    (copy / "tokenizer.json").unlink()
    assert "has no tokenizer" in refusal(copy)


def test_a_model_too_large_for_the_machine_is_refused(refusal, tiny):
    assert "GiB in the local engine" in refusal(tiny, memory_bytes=1000)


def test_a_wrong_reward_model_is_the_fault_of_whoever_chose_it(refusal, tiny):
    assert refusal(tiny, reward_repo=str(tiny)).startswith("reward_repo:")
    assert refusal(tiny, fault="platform", default_reward=tiny).startswith("PADDOCK_DEFAULT_REWARD_REPO:")


def test_another_familys_markers_are_warned_of(run, tiny):
    formatter = PYGMALION.model_dump() | {"bot_template": "{message}<|eot_id|><|im_end|>"}
    assert run(tiny, formatter=formatter).warnings == [
        "formatter: this model reads <|eot_id|> as plain text."
    ]


def test_the_context_of_real_configs(shared):
    lengths = {
        name: servable.context_length(json.loads((shared / f"data/configs/{name}.json").read_text()))
        for name in ("llama-3.1-8b", "mistral-nemo-12b", "deepseek-v2-lite")
    }
    assert lengths == {"llama-3.1-8b": 131_072, "mistral-nemo-12b": 1_024_000, "deepseek-v2-lite": None}


@pytest.mark.parametrize("key", ["rope_scaling", "rope_parameters"])
def test_rope_scaling_stretches_the_context(key):
    assert (
        servable.context_length({"max_position_embeddings": 1000, key: {"rope_type": "yarn", "factor": 4}})
        == 4000
    )


def test_for_vllm_it_sizes_the_quantized_model_or_refuses_it(run, refusal, tiny):
    offer = GpuOffer(gpu=gpu_named("L4"), max_gpus=2)
    sizes = [run(tiny, gpus=offer, quantization=scheme).sizing for scheme in ("none", "fp8")]
    assert [(sizing.gpus, sizing.max_model_len) for sizing in sizes] == [(1, 1088)] * 2
    assert sizes[1].weight_bytes < sizes[0].weight_bytes
    assert "there is room for 0.0 GiB" in refusal(tiny, gpus=GpuOffer(gpu=gpu_named("toy", 1), max_gpus=2))
    assert "vLLM takes at most 2" in refusal(tiny, gpus=offer, generation_params={"temperature": 3})


def test_an_architecture_that_vllm_has_dropped_is_refused_only_for_that_vllm(run, refusal, tmp_path):
    model, offer = save_chat_model(tmp_path, "persimmon"), GpuOffer(gpu=gpu_named("L4"), max_gpus=1)
    assert "has dropped the architecture PersimmonForCausalLM" in refusal(model, gpus=offer)
    assert "may load it" in run(model, gpus=offer.model_copy(update={"is_known_vllm": False})).warnings[0]
    assert run(model).warnings == []


def test_a_model_type_newer_than_vllms_transformers_is_refused(refusal, tiny, monkeypatch):
    monkeypatch.setattr(support(), "model_types", support().model_types - {"llama"})
    assert "'llama' is newer than vLLM" in refusal(tiny, gpus=GpuOffer(gpu=gpu_named("L4"), max_gpus=1))


def test_gptq_with_desc_act_is_refused_for_vllm(refusal, copy):
    described = {"quant_method": "gptq", "bits": 4, "group_size": 32, "desc_act": True, "sym": True}
    edit_json(copy / "config.json", quantization_config=described)
    assert "GPTQ's desc_act" in refusal(copy, gpus=GpuOffer(gpu=gpu_named("L4"), max_gpus=1))


def test_gemma_runs_on_a_t4_only_unquantized_and_in_twice_the_room(run, refusal, tmp_path):
    gemma = save_family(tmp_path, "gemma2")
    t4, l4 = (GpuOffer(gpu=gpu_named(name), max_gpus=1) for name in ("Tesla-T4", "L4"))
    assert "has no bfloat16" in refusal(gemma, gpus=t4, quantization="int8")
    old, new = (run(gemma, gpus=offer, quantization="none").sizing for offer in (t4, l4))
    assert old.kv_cache_bytes == 2 * new.kv_cache_bytes


def test_a_large_reward_gets_a_spare_gpu_or_else_is_slow_or_refused(run, refusal, tiny, monkeypatch):
    one, two = (GpuOffer(gpu=gpu_named("L4"), max_gpus=most) for most in (1, 2))
    assert run(tiny, gpus=two).sizing.gpus == 1
    monkeypatch.setattr(reward_room, "_SLOW_WORK", 1000)
    found = run(tiny, gpus=two)
    assert (found.sizing.gpus, found.sizing.tensor_parallel, found.warnings) == (2, 1, [])
    assert "will be slow" in run(tiny, gpus=one).warnings[0]
    monkeypatch.setattr(reward_room, "_HOPELESS_WORK", 1000)
    assert "too large for a CPU" in refusal(tiny)
    assert "takes all 1 GPU(s)" in refusal(tiny, gpus=one)


def test_a_reward_must_fit_in_the_memory_that_the_chat_model_leaves(run, refusal, tiny):
    assert "too large for a CPU: it needs" in refusal(tiny, memory_bytes=4 * run(tiny).num_parameters + 1000)


def test_a_1b_reward_is_too_large_for_a_cpu_and_an_8b_one_for_an_l4():
    sizing = Sizing(gpu="L4", gpus=1, tensor_parallel=1, max_model_len=9, weight_bytes=1, kv_cache_bytes=1)
    offer = GpuOffer(gpu=gpu_named("L4"), max_gpus=2)
    bert, llama, large = (
        reward_room.RewardSize("r", int(all_), int(8 * layers))
        for all_, layers in ((335e6, 303e6), (1.24e9, 973e6), (7.5e9, 7e9))
    )
    assert [reward_room.with_reward(sizing, each, offer).reward_gpus for each in (bert, llama)] == [0, 1]
    with pytest.raises(Failure, match="serves on no GPU"):
        reward_room.require_cpu(llama, None)
    with pytest.raises(Failure, match="do not fit on one L4"):
        reward_room.with_reward(sizing, large, offer)


def test_vllm_does_not_stretch_yarn():
    config = {"max_position_embeddings": 1000, "rope_scaling": {"type": "yarn", "factor": 4}}
    assert servable.context_length(config, in_vllm=True) == 1000


def test_a_tied_model_may_not_have_another_head(refusal, copy):
    edit_json(copy / "config.json", tie_word_embeddings=True)
    assert "ties the two" in refusal(copy)


def test_one_bad_weight_is_found_at_hand_and_a_diverged_model_in_a_sample(refusal, copy, monkeypatch):
    edit_weights(copy, lambda weights: weights["lm_head.weight"][700, 3].fill_(float("inf")))
    assert "lm_head.weight holds NaN or infinite" in refusal(copy)
    monkeypatch.setattr(servable, "_MAX_SCANNED_BYTES", 0)
    edit_weights(
        copy, lambda weights: [weights[name].fill_(float("nan")) for name in weights if "mlp" in name]
    )
    assert "holds NaN or infinite" in refusal(copy)


def test_a_multimodal_wrapper_is_judged_by_its_text_model(run, tmp_path):
    found = run(save_family(tmp_path, "mistral3"))
    assert (found.architecture, found.context_length) == ("Mistral3ForConditionalGeneration", 2048)


def test_gpt2_reaches_vllm_only_in_a_layout_that_it_reads(run, refusal, tmp_path):
    offer, gpt2 = GpuOffer(gpu=gpu_named("L4"), max_gpus=1), save_family(tmp_path, "gpt2")
    assert run(gpt2, gpus=offer, quantization="fp8").sizing.gpus == 1
    assert "transposed weights" in refusal(gpt2, gpus=offer, quantization="int8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{{ m.content }}", None),
        ("{{ m.content if m.role == 'user' }}", "loses the assistant's message"),
        ("{{ raise_exception('no') }}", "reward_formatter: the model's chat template fails (no)"),
        ("{{ 'x' * 300000000 * messages | length }}", "256 MiB"),
    ],
)
def test_a_reward_models_template_is_tried_too(run, refusal, tiny, tiny_reward, tmp_path, content, cause):
    reward = shutil.copytree(tiny_reward, tmp_path / "reward")
    (reward / "chat_template.jinja").write_text(f"{{% for m in messages %}}{content}{{% endfor %}}")
    fields = {"reward_repo": str(reward), "reward_formatter": "chat_template"}
    if cause:
        assert cause in refusal(tiny, **fields)
    else:
        assert run(tiny, **fields).reward_kind == "classifier"


def test_a_reward_model_must_be_safetensors(refusal, tiny, tiny_reward, tmp_path):
    pickle_weights(reward := shutil.copytree(tiny_reward, tmp_path / "reward"))
    assert "pickled" in refusal(tiny, reward_repo=str(reward))


def test_a_published_fp8_copy_stands_in_only_where_it_may(run, tiny, tmp_path, monkeypatch):
    quantize(str(tiny), tmp_path / "fp8", "fp8")
    with serving(
        Hub(tiny, {"team/open-fp8": tmp_path / "fp8", "team/plain": tiny, "team/plain-fp8": tiny})
    ) as url:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        found = run("team/open", published=True)
        assert (found.source.name, found.stands_in, found.already_quantized) == ("team/open-fp8", True, True)
        assert not run("team/open").stands_in
        assert not run("team/open", published=True, quantization="int8").stands_in
        assert not run("team/open", published=True, revision="main").stands_in
        assert not run("team/plain", published=True).stands_in


def lengths(params):
    return params.max_input_tokens, params.max_output_tokens, params.max_reasoning_tokens


@pytest.mark.parametrize(
    ("repos", "given", "served"),
    [
        ({}, {}, (0.7, 0.9, 40, 1)),
        ({"do_sample": True, "temperature": 0.6, "repetition_penalty": 1.1}, {}, (0.6, 1, 50, 1.1)),
        ({"do_sample": False}, {}, (0, 0.9, 40, 1)),
        ({"temperature": 99, "top_p": 0.8, "top_k": 20}, {"temperature": 1, "top_k": 40}, (1, 0.8, 40, 1)),
    ],
)
def test_an_assistant_samples_as_its_repo_says_unless_it_was_told_otherwise(run, copy, repos, given, served):
    edit_json(copy / "generation_config.json", **repos)
    found = run(copy, purpose="assistant", generation_params=given)
    params = found.generation_params
    assert (params.temperature, params.top_p, params.top_k, params.repetition_penalty) == served
    assert (params.best_of, params.stopping_words, found.reward) == (1, [], None)


def test_role_play_does_not_sample_as_its_repo_says_and_the_other_purpose_is_suggested(run, copy):
    edit_json(copy / "generation_config.json", temperature=0.6)
    found = run(copy)
    assert (found.generation_params.temperature, found.suggested_purpose) == (1, "assistant")
    assert run(copy, formatter="chatml").suggested_purpose is None
    (copy / "chat_template.jinja").unlink()
    assert run(copy, purpose="assistant").suggested_purpose == "roleplay"


def test_an_assistants_lengths_fit_its_context_and_stretch_its_timeouts(run, copy):
    assert lengths(run(copy, purpose="assistant").generation_params) == (1638, 409, None)
    found = run(copy, purpose="assistant", generation_params={"max_output_tokens": 1536})
    assert (lengths(found.generation_params), found.reply_timeout(10)) == ((512, 1536, None), 60)
    edit_json(copy / "config.json", max_position_embeddings=32_768)
    assert lengths(run(copy, purpose="assistant").generation_params) == (4096, 1024, None)


def test_a_reasoning_model_gets_a_budget_that_fits_and_is_sized_for_it(run, refusal, copy):
    template = copy / "chat_template.jinja"
    switch = "{{ '<think></think>' if enable_thinking is false }}"
    template.write_text(template.read_text() + switch)
    found = run(copy, gpus=GpuOffer(gpu=gpu_named("L4"), max_gpus=1))
    assert (lengths(found.generation_params), found.sizing.max_model_len) == ((1024, 64, 960), 2048)
    assert "max_reasoning_tokens is 2088" in refusal(copy, generation_params={"max_reasoning_tokens": 1000})
    assert run(copy, formatter="chatml").generation_params.max_reasoning_tokens is None
    off = run(copy, chat_template_kwargs={"enable_thinking": False, "tone": "dry"})
    assert (off.sample_prompt[-8:], off.generation_params.max_reasoning_tokens) == ("</think>", None)
    assert off.warnings == ["chat_template_kwargs: the formatter does not read tone."]


def test_an_assistant_whose_given_lengths_cannot_fit_is_told_its_context(refusal, tiny):
    assert "context is 2048" in refusal(
        tiny, purpose="assistant", generation_params={"max_output_tokens": 4096}
    )


def test_the_system_prompt_opens_the_chat_and_must_fit_whole(run, refusal, tiny):
    assert refusal(tiny, system_prompt="Be brief. " * 1000).startswith("system_prompt: with it the shortest")
    prompt = run(tiny, purpose="assistant", system_prompt="Be brief.").sample_prompt
    assert prompt.startswith("<|im_start|>system\nBe brief.")


@pytest.mark.parametrize(
    ("template", "fields", "cause"),
    [
        ("{{ messages[-1].content }}", {}, "chat template loses"),
        ("{{ 'x' * 600000000 }}", {}, "chat template was stopped"),
        ("{{ 'x' * 600000000 }}", {"formatter": "pygmalion"}, "chat template was stopped"),
    ],
)
def test_a_template_that_loses_text_or_eats_memory_is_refused(refusal, copy, template, fields, cause):
    (copy / "chat_template.jinja").write_text(template)
    assert cause in refusal(copy, **fields)
