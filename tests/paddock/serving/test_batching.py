from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from time import sleep

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from paddock.serving.engines import decoders
from paddock.serving.engines.call import Call, HungUp
from paddock.serving.engines.decoders import BATCHED_FAMILIES, Batched, can_batch
from paddock.serving.engines.linears import pack_linears
from paddock.serving.engines.local import TransformersEngine
from paddock.serving.engines.prefixes import PrefixCache
from paddock.submission.model import GenerationParams
from quantizer.errors import UnusableModel
from quantizer.tokenizer import load_tokenizer
from tests.paddock.serving.engines import texts
from tests.tiny_models import SIZES, edit_weights, save_chat_model

PROMPT = list(range(300, 340))
WINDOW = {"sliding_window": 5}
MIXED = WINDOW | {"layer_types": ["sliding_attention", "full_attention"], "head_dim": 16}
FEATURES = {
    "gemma2": MIXED | {"attn_logit_softcapping": 0.5, "final_logit_softcapping": 3.0},
    "gemma3_text": MIXED,
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
    "granite": {"attention_multiplier": 0.1, "logits_scaling": 2.0},
    "llama": {"rope_parameters": {"rope_type": "yarn", "factor": 2.0, "rope_theta": 1e4}},
    "mistral": WINDOW,
    "mixtral": WINDOW,
    "phi3": WINDOW,
    "qwen2": MIXED | {"use_sliding_window": True},
    "qwen3": MIXED | {"use_sliding_window": True},
    "qwen3_moe": WINDOW | {"use_sliding_window": True, "num_experts": 8, "moe_intermediate_size": 16},
    "smollm3": MIXED | {"use_sliding_window": True, "no_rope_layers": [1, 0]},
}


def params(**changes):
    return GenerationParams(
        **{"stopping_words": [], "max_output_tokens": 8, "top_k": 1, "best_of": 2} | changes
    )


def random_model(family):
    """Its weights are bf16 values, as a checkpoint's are. Only eager attention applies a soft cap."""
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SIZES | FEATURES.get(family, {}), initializer_range=0.1)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    for weight in model.parameters():
        weight.data = weight.data.bfloat16().float()
    return model


@pytest.mark.parametrize("family", BATCHED_FAMILIES)
@torch.no_grad()
def test_a_batch_has_the_logits_of_plain_transformers(family, monkeypatch):
    monkeypatch.setattr(decoders, "CHUNK_TOKENS", 16)
    plain, model = random_model(family), random_model(family)
    assert can_batch(model.config)
    pack_linears(model, "fp16")
    runner, states, rows = Batched(model, 2**20, 2**20), [], []

    def check(logits, texts):
        expected = torch.stack([plain(torch.tensor([text])).logits[0, -1] for text in texts])
        torch.testing.assert_close(logits, expected, atol=1e-4, rtol=1e-4)

    # The second joins late, and shares a prefix with the first, which then loses a row.
    for prompt in (PROMPT, [*PROMPT[:20], 7, 8, 9]):
        states.append(runner.open(prompt, params()))
        while (logits := runner.read(states[-1])) is None:
            pass
        check(logits, [prompt])
        rows += [prompt, prompt]
        for _ in range(3):
            tokens = torch.randint(4, 800, [len(rows)])
            rows = [[*row, token] for row, token in zip(rows, tokens.tolist(), strict=True)]
            logits = runner.step(states, tokens)
        check(logits, rows)
    runner.keep(states[0], [1])
    check(runner.step(states, torch.tensor([5, 5, 5])), [[*row, 5] for row in rows[1:]])


@pytest.mark.parametrize(
    ("family", "config"),
    [
        ("bloom", {}),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
        ("gpt_oss", MIXED | {"num_local_experts": 4}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
    ],
)
def test_any_other_model_gives_what_generate_gives(tmp_path, family, config):
    tokenizer = load_tokenizer(save_chat_model(tmp_path, family, initializer_range=0.3, **config))
    engine = TransformersEngine(tmp_path, tokenizer, [])
    assert not can_batch(engine.model.config)
    plain = engine.model.generate(
        torch.tensor([PROMPT]), do_sample=False, max_new_tokens=8, eos_token_id=None
    )
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: texts(engine, PROMPT, params()), range(2)))
    assert replies == [[tokenizer.decode(plain[0, 40:])] * 2] * 2


@torch.no_grad()
def test_int8_is_near_fp32_and_a_row_does_not_depend_on_its_batch():
    plain, model = random_model("gpt2"), random_model("gpt2")
    pack_linears(model, "int8")
    tokens = torch.tensor([PROMPT, PROMPT[::-1]])
    expected, logits = plain(tokens).logits, model(tokens).logits
    assert 0 < torch.dist(logits, expected) < 0.1 * expected.norm()
    torch.testing.assert_close(model(tokens[:1]).logits, logits[:1], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("scale", [1e6, 1e-8])
def test_weights_beyond_fp16_stay_in_fp32(scale):
    model = torch.nn.Sequential(layer := torch.nn.Linear(8, 8))
    layer.weight.data *= scale
    pack_linears(model, "fp16")
    assert model[0] is layer


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_nan_is_the_models_fault_even_at_temperature_0(copy, precision):
    edit_weights(copy, lambda weights: weights["model.layers.0.mlp.up_proj.weight"][0].fill_(torch.nan))
    with pytest.raises(UnusableModel, match="NaN"):
        texts(
            TransformersEngine(copy, load_tokenizer(copy), [], precision=precision),
            PROMPT,
            params(temperature=0),
        )


def test_the_prefix_cache_forgets_the_oldest_and_what_a_longer_prompt_holds():
    cache = PrefixCache(max_bytes=8 * 4)
    for tokens in ([1, 2, 3], [4, 5], [4, 5, 6], [7, 8, 9], [0] * 9):
        cache.keep(tokens, torch.tensor(tokens).float()[:, None])
    assert cache.nbytes == 6 * 4
    assert [cache.restore(tokens, torch.empty(3, 1)) for tokens in ([1, 2], [4, 5, 0], [7, 8, 9])] == [
        0,
        2,
        3,
    ]


@pytest.fixture
def engine(tiny):
    return TransformersEngine(tiny, load_tokenizer(tiny), [])


@contextmanager
def watching(engine, during_first=lambda: None):
    """Yields the shape of each input to the model."""
    shapes = []

    def note(_, inputs):
        shapes.append(tuple(inputs[0].shape))
        if len(shapes) == 1:
            during_first()

    with engine.model.register_forward_pre_hook(note):
        yield shapes


def overlap(engine, first, second):
    """Send `second` while the prompt of `first` is being read. Each is the arguments of `generate`."""
    with ThreadPoolExecutor() as pool:
        later = []

        def join():
            later.append(pool.submit(engine.generate, *second))
            while len(engine._requests) < 2:
                sleep(0.001)

        with watching(engine, join) as shapes:
            earlier = pool.submit(engine.generate, *first)
            earlier.exception(), later[0].exception()
    return shapes, earlier, later[0]


def test_a_chats_next_turn_reads_only_what_is_new(engine, tiny):
    texts(engine, PROMPT, params())
    with watching(engine) as shapes:
        replies = texts(engine, [*PROMPT, 5, 6, 7], params())
    assert shapes[0] == (1, 3)
    assert replies == texts(TransformersEngine(tiny, load_tokenizer(tiny), []), [*PROMPT, 5, 6, 7], params())


def test_a_request_joins_the_running_batch(engine):
    short = params(max_output_tokens=3)
    shapes, *_ = overlap(engine, (PROMPT, short, Call()), ([5, 6], short, Call()))
    assert shapes == [(1, 40), (2, 1), (1, 2), (4, 1), (2, 1)]


def test_a_request_waits_if_the_batch_has_no_room(tiny):
    engine, short = (
        TransformersEngine(tiny, load_tokenizer(tiny), [], batch_bytes=1),
        params(max_output_tokens=3),
    )
    shapes, *_ = overlap(engine, (PROMPT, short, Call()), ([5, 6], short, Call()))
    assert shapes == [(1, 40), (2, 1), (2, 1), (1, 2), (2, 1), (2, 1)]


def test_background_work_stands_still_for_a_person_and_then_goes_on(engine):
    background = (PROMPT, params(best_of=3, max_output_tokens=4), Call(background=True))
    shapes, resumed, _ = overlap(engine, background, ([5, 6], params(max_output_tokens=3), Call()))
    assert shapes == [(1, 40), (3, 1), (1, 2), (2, 1), (2, 1), (3, 1), (3, 1)]
    assert resumed.result() == engine.generate(*background)


def test_one_requests_error_spares_the_others(engine):
    _, good, bad = overlap(engine, (PROMPT, params(), Call()), ([10**6], params(), Call()))
    assert isinstance(bad.exception(), IndexError)
    assert [sample.tokens for sample in good.result()] == [8, 8]


def test_a_caller_that_hangs_up_leaves_the_batch(engine):
    call, left = Call(), Event()
    with watching(engine, lambda: (call.hang_up(), left.wait(10))) as shapes:
        with pytest.raises(HungUp):
            engine.generate(PROMPT, params(max_output_tokens=1000), call)
        left.set()
        texts(engine, [5, 6], params(max_output_tokens=1))
    assert shapes == [(1, 40), (1, 2)]
