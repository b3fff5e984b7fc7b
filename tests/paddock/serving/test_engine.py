import pytest
import torch
from transformers import AutoModelForCausalLM, MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from paddock.serving.engines.call import Call
from paddock.serving.engines.local import TransformersEngine
from paddock.serving.engines.sampling import draw, penalize_repetition, probabilities
from paddock.serving.engines.weights import load_model
from paddock.submission.model import GenerationParams
from quantizer.errors import UnusableModel
from quantizer.tokenizer import load_tokenizer
from tests.paddock.serving.engines import texts
from tests.tiny_models import edit_json, save_chat_model

PROMPT = list(range(300, 340))


def params(**changes):
    return GenerationParams(**{"stopping_words": [], "max_output_tokens": 12} | changes)


def greedy(engine, tokens, count, **options):
    output = engine.model.generate(
        torch.tensor([tokens]), do_sample=False, max_new_tokens=count, eos_token_id=None, **options
    )
    return output[0, len(tokens) :].tolist()


@pytest.fixture(scope="module")
def engine(tiny):
    return TransformersEngine(tiny, load_tokenizer(tiny), end_tokens=[])


@pytest.mark.parametrize(
    ("family", "config"), [("llama", {}), ("mistral", {"sliding_window": 16}), ("gpt2", {})]
)
def test_every_candidate_on_the_shared_cache_is_what_generate_gives(tmp_path, family, config):
    tokenizer = load_tokenizer(save_chat_model(tmp_path, family, initializer_range=0.3, **config))
    engine = TransformersEngine(tmp_path, tokenizer, end_tokens=[])
    assert (
        texts(engine, PROMPT, params(top_k=1, best_of=3))
        == [tokenizer.decode(greedy(engine, PROMPT, 12))] * 3
    )


def test_candidates_that_finish_early_do_not_disturb_the_rest(tmp_path, monkeypatch):
    tokenizer = load_tokenizer(save_chat_model(tmp_path, initializer_range=0.3))
    engine = TransformersEngine(tmp_path, tokenizer, end_tokens=[1])
    opening = iter([torch.tensor([500, 1, 600])])
    monkeypatch.setattr(
        "paddock.serving.engines.local.draw", lambda chances, _: next(opening, chances.argmax(1))
    )
    first, last = (tokenizer.decode([token, *greedy(engine, [*PROMPT, token], 11)]) for token in (500, 600))
    assert texts(engine, PROMPT, params(best_of=3)) == [first, "", last]


@pytest.mark.parametrize("family", ["llama", "phi"], ids=["batched", "one at a time"])
def test_the_repetition_penalty_and_end_tokens_are_those_of_transformers(tmp_path, family):
    tokenizer = load_tokenizer(save_chat_model(tmp_path, family, initializer_range=0.3))
    engine = TransformersEngine(tmp_path, tokenizer, end_tokens=[], precision="fp32")
    prompt = list(range(300, 700))  # Half of the vocabulary, so that the prompt's tokens matter.
    for penalty in (0.7, 1.5):
        expected = greedy(engine, prompt, 12, repetition_penalty=penalty)
        assert expected != greedy(engine, prompt, 12)
        sampler = params(top_k=1, best_of=2, repetition_penalty=penalty)
        assert texts(engine, prompt, sampler) == [tokenizer.decode(expected)] * 2
    (sample,) = engine.generate(
        prompt, params(temperature=0, repetition_penalty=1.5, eos_token_id=[1, expected[4]]), Call()
    )
    assert (sample.text, sample.stopped) == (tokenizer.decode(expected[:4]), True)


def test_the_repetition_penalty_counts_a_token_once_and_only_for_its_own_candidate():
    logits, seen = torch.tensor([[2.0, -2, 2]] * 2), torch.tensor([[0, 0, 1], [0, 2, 2]])
    assert penalize_repetition(logits, seen, 2).tolist() == [[1, -4, 2], [1, -2, 1]]


def test_the_prompt_is_run_once_for_all_candidates(engine):
    shapes = []
    with engine.model.register_forward_pre_hook(lambda _, inputs: shapes.append(tuple(inputs[0].shape))):
        replies = texts(engine, PROMPT, params(best_of=4, max_output_tokens=3))
    assert shapes == [(1, 40), (4, 1), (4, 1)]
    assert len(set(replies)) > 1


def test_generation_ends_at_a_stopping_word(engine):
    (whole,) = texts(engine, PROMPT, params(temperature=0))
    (stopped,) = texts(engine, PROMPT, params(temperature=0, stopping_words=[whole[0]]))
    assert whole.startswith(stopped)
    assert len(stopped) < len(whole)


@pytest.mark.parametrize("change", [{"num_hidden_layers": 3}, {"intermediate_size": 128}])
def test_weights_that_do_not_match_the_config_are_never_served(copy, change):
    edit_json(copy / "config.json", **change)
    with pytest.raises(UnusableModel, match="do not match"):
        load_model(AutoModelForCausalLM, copy)


@pytest.mark.parametrize(
    ("top_k", "top_p", "min_p"), [(0, 1, 0), (5, 1, 0), (0, 0.6, 0), (0, 1, 0.3), (20, 0.8, 0.05)]
)
def test_sampling_agrees_with_the_warpers_of_transformers(top_k, top_p, min_p):
    logits = torch.randn(3, 50, generator=torch.Generator().manual_seed(0))
    expected = logits / 0.7
    for warper in (MinPLogitsWarper(float(min_p)), TopKLogitsWarper(top_k or 50), TopPLogitsWarper(top_p)):
        expected = warper(None, expected)
    chosen = params(temperature=0.7, top_k=top_k, top_p=top_p, min_p=min_p)
    torch.testing.assert_close(probabilities(logits, torch.zeros(3, 50), chosen), expected.softmax(1))


def test_presence_counts_once_and_frequency_each_time():
    chances = probabilities(
        torch.zeros(1, 3), torch.tensor([[0.0, 1, 3]]), params(presence_penalty=1, frequency_penalty=0.5)
    )
    torch.testing.assert_close(chances, torch.tensor([[0, -1.5, -2.5]]).softmax(1))


def test_draws_follow_the_chances():
    torch.manual_seed(0)
    counts = draw(torch.tensor([[0, 0.25, 0, 0.75, 0]]).expand(4000, -1)).bincount(minlength=5)
    assert counts[[0, 2, 4]].sum() == 0
    assert counts[1] / 4000 == pytest.approx(0.25, abs=0.03)


def test_logits_that_are_nan_are_the_models_fault():
    with pytest.raises(UnusableModel, match="NaN"):
        draw(probabilities(torch.full((1, 5), float("nan")), torch.zeros(1, 5), params()))
