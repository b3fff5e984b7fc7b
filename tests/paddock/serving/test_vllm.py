"""With TEST_VLLM, which `make test-vllm` sets, the engine is that command and not the stand-in."""

import json
import os
import shlex
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import httpx
import pytest
import torch
from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

from paddock.chats.stress import stress_chats
from paddock.contracts.gpus import Sizing
from paddock.errors import Refusal
from paddock.serving.engines.call import Call, HungUp
from paddock.serving.engines.local import TransformersEngine
from paddock.serving.engines.vllm import SERVE_ENVIRONMENT, EngineError, VllmEngine, serve_arguments
from paddock.serving.front.chat import ChatFront
from paddock.serving.front.prompts import Prompter
from paddock.submission.formatter import CHATML, PYGMALION
from paddock.submission.model import GenerationParams
from quantizer.errors import UnusableModel
from quantizer.tokenizer import load_tokenizer
from tests.paddock.serving.engines import texts
from tests.stand_ins.http import serving
from tests.tiny_models import save_chat_model
from tests.vllm.running import stand_in_for, started

PROMPT = list(range(300, 340))
MOST_WORDS = GenerationParams.model_json_schema()["properties"]["stopping_words"]["anyOf"][0]["maxItems"]
SIZING = Sizing(gpu="L4", gpus=1, tensor_parallel=1, max_model_len=140, weight_bytes=1, kv_cache_bytes=1)


def params(**changes):
    defaults = {"stopping_words": [], "max_input_tokens": 128, "max_output_tokens": 12, "best_of": 2}
    return GenerationParams(**defaults | changes)


@contextmanager
def answering(*choices, status=200):
    """A server with one answer, made of (index, tokens) pairs. Yields its URL and the requests."""
    requests = []
    body = json.dumps({"choices": [{"index": index, "token_ids": tokens} for index, tokens in choices]})

    def answer(request):
        requests.append(json.loads(request.body or "null"))
        return status, {}, body.encode()

    with serving(answer) as url:
        yield url, requests


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    # vLLM's attention kernels want heads of at least 32.
    return save_chat_model(
        tmp_path_factory.mktemp("vllm"), dtype=torch.float32, initializer_range=0.3, head_dim=32
    )


@pytest.fixture(scope="module")
def tokenizer(folder):
    return load_tokenizer(folder)


@pytest.fixture(scope="module")
def url(folder):
    arguments = [*serve_arguments(SIZING, 0.5), "--dtype=float32"]  # As the local engine computes.
    command = shlex.split(os.environ.get("TEST_VLLM", ""))
    with (partial(started, command) if command else stand_in_for)(
        folder, arguments, SERVE_ENVIRONMENT
    ) as url:
        yield url


@pytest.fixture(scope="module")
def engine(url, tokenizer):
    return VllmEngine(url, tokenizer, [1])


@pytest.fixture(scope="module")
def local(folder, tokenizer):
    return TransformersEngine(folder, tokenizer, [1])


@pytest.mark.parametrize(
    "changes",
    [
        {"temperature": 0},
        {"temperature": 1e-9},
        {"top_k": 1, "temperature": 2},
        {"top_k": -1, "top_p": 1e-6},
        {"top_k": 0, "top_p": 0, "min_p": 1},
        {"top_k": 1, "presence_penalty": -2, "frequency_penalty": -2},
        {"top_k": 1, "repetition_penalty": 0.5, "frequency_penalty": 1},
        {"top_k": 1, "stopping_words": ["e", " t"]},
    ],
)
def test_the_front_replies_alike_with_either_engine(engine, local, tokenizer, changes):
    prompter, chat = Prompter(tokenizer, PYGMALION, 128), stress_chats(3)[-1]
    served, expected = (
        ChatFront(prompter, each, params(**changes), None).reply(chat) for each in (engine, local)
    )
    assert served == expected


def test_every_sampling_parameter_is_sent(tokenizer):
    sampling = {"temperature": 0.7, "top_k": 5, "top_p": 0.8, "min_p": 0.1}
    sampling |= {"presence_penalty": 0.2, "frequency_penalty": 0.3, "repetition_penalty": 1.2}
    ends = {"stopping_words": ["<|im_end|>"], "eos_token_id": [3, 9]}
    with answering((0, []), (1, [])) as (url, requests):
        texts(VllmEngine(url, tokenizer, [1, 3]), PROMPT, params(**sampling, **ends))
    assert requests == [
        sampling
        | {"model": "model", "prompt": PROMPT, "n": 2, "max_tokens": 12}
        | {"stop": ["<|im_end|>"], "stop_token_ids": [1, 3, 9], "ignore_eos": True, "return_token_ids": True}
        | {"skip_special_tokens": False, "spaces_between_special_tokens": False}
    ]


def test_generation_ends_at_the_last_of_as_many_stopping_words_as_are_allowed(engine, local):
    (whole,) = texts(engine, PROMPT, params(temperature=0))
    stopping = params(
        temperature=0, stopping_words=[*(f"never {n}" for n in range(MOST_WORDS - 1)), whole[0]]
    )
    assert texts(engine, PROMPT, stopping) == texts(local, PROMPT, stopping) != [whole]


def test_vllm_takes_a_formatters_markers_beside_as_many_words_as_are_allowed(engine, local, tokenizer):
    prompter, chat = Prompter(tokenizer, CHATML, 128), stress_chats(3)[-1]
    sampler = params(temperature=0, stopping_words=[f"never {n}" for n in range(MOST_WORDS)])
    served, expected = (ChatFront(prompter, each, sampler, None).reply(chat) for each in (engine, local))
    assert served == expected


def test_a_reply_ends_before_an_end_token(url, tokenizer):
    request = {"prompt": PROMPT, "temperature": 0, "return_token_ids": True}
    tokens = httpx.post(f"{url}/v1/completions", json=request, trust_env=False).json()["choices"][0][
        "token_ids"
    ]
    replies = texts(VllmEngine(url, tokenizer, [tokens[3]]), PROMPT, params(temperature=0))
    assert replies == [tokenizer.decode(tokens[:3])]
    assert (
        texts(VllmEngine(url, tokenizer, []), PROMPT, params(temperature=0, eos_token_id=tokens[3]))
        == replies
    )


def test_replies_come_in_order_with_their_special_tokens(tokenizer):
    with answering((1, [3, 1]), (0, [2, 0])) as (url, _):
        assert texts(VllmEngine(url, tokenizer, [1]), PROMPT, params()) == ["<|im_start|><s>", "<|im_end|>"]


def test_a_sentencepiece_reply_keeps_its_opening_space():
    pieces = Tokenizer(models.WordLevel({"▁Bot:": 0, "▁You:": 1}, unk_token="▁Bot:"))
    pieces.decoder = decoders.Metaspace()
    with answering((0, [1])) as (url, _):
        engine = VllmEngine(url, PreTrainedTokenizerFast(tokenizer_object=pieces), [])
        assert texts(engine, [0], params(best_of=1)) == [" You:"]


def test_many_threads_each_get_their_own_reply(engine, local):
    prompts, greedy = [[token, *PROMPT] for token in range(400, 408)], params(temperature=0)
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda prompt: texts(engine, prompt, greedy), prompts))
    assert replies == [texts(local, prompt, greedy) for prompt in prompts]


def test_a_temperature_beyond_vllm_is_the_submitters_fault(engine):
    with pytest.raises(UnusableModel, match="at most 2"):
        texts(engine, PROMPT, params(temperature=2.5))


def test_a_refusal_by_vllm_is_passed_on(engine):
    with pytest.raises(EngineError, match=r"HTTP 400: .*140"):
        texts(engine, PROMPT * 4, params())


@pytest.mark.parametrize(("tokens", "problem"), [([5], "gave 1 of 2 replies"), (None, "did not answer as")])
def test_an_incomplete_answer_is_an_error(tokenizer, tokens, problem):
    with answering((0, tokens)) as (url, _), pytest.raises(EngineError, match=problem):
        texts(VllmEngine(url, tokenizer, []), PROMPT, params())


def test_an_engine_that_is_not_listening_is_not_ready(tokenizer):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        engine = VllmEngine(f"http://127.0.0.1:{held.getsockname()[1]}", tokenizer, [])
        assert not engine.is_ready()
        with pytest.raises(EngineError, match="could not be reached"):
            texts(engine, PROMPT, params())


def test_an_engine_is_ready_only_while_it_is_healthy(engine, tokenizer):
    assert engine.is_ready()
    with answering(status=503) as (url, _):
        assert not VllmEngine(url, tokenizer, []).is_ready()


def test_an_engine_that_hangs_is_given_up_on(tokenizer):
    with (
        serving(lambda _: time.sleep(0.3) or (200, {}, b"")) as url,
        pytest.raises(EngineError, match=r"no reply within 0\.05 s"),
    ):
        texts(VllmEngine(url, tokenizer, [], timeout=0.05), PROMPT, params())


def test_the_client_imports_neither_torch_nor_transformers():
    check = (
        "import sys, paddock.serving.engines.vllm; assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_reply_is_streamed_and_counted_alike_by_either_engine(engine, local):
    def stream(each):
        told = []
        return each.generate(
            PROMPT, params(temperature=0), Call(background=True, on_progress=told.append)
        ), told

    samples, told = stream(engine)
    local_samples, each_token = stream(local)
    assert (samples, told[-1]) == (local_samples, each_token[-1])
    assert all(so_far in each_token for so_far in told if so_far.tokens)
    assert len(each_token) == samples[0].tokens == 12


@pytest.mark.parametrize(
    ("events", "problem"),
    [(b'data: {"choices": []}\n\n', "ended its stream"), (b'data: {"error": "full"}\n\n', "full")],
)
def test_a_stream_that_breaks_off_is_an_error(tokenizer, events, problem):
    with serving(lambda _: (200, {}, events)) as url, pytest.raises(EngineError, match=problem):
        VllmEngine(url, tokenizer, []).generate(PROMPT, params(best_of=1), Call(on_progress=repr))


def test_a_hang_up_closes_the_request_to_vllm(tokenizer):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        engine = VllmEngine(f"http://127.0.0.1:{listener.getsockname()[1]}", tokenizer, [])
        work = pool.submit(engine.generate, PROMPT, params(), call := Call(background=True))
        with listener.accept()[0] as connection:
            connection.settimeout(10)
            received = b""
            while not received.endswith(b"}"):
                received += connection.recv(4096)
            call.hang_up()
            assert connection.recv(1) == b""
        assert b'"priority":1' in received
        assert isinstance(work.exception(), HungUp)


@pytest.mark.parametrize("seed", [-7, -1, 2**63 - 1])
def test_a_seed_repeats_a_reply_on_either_engine(engine, local, seed):
    for each in (engine, local):
        first, again, other = (each.generate(PROMPT, params(), Call(seed=one)) for one in (seed, seed, 8))
        assert first == again != other
        assert first[0] != first[1]


def test_a_response_format_goes_to_vllm_whose_refusal_names_it(tokenizer):
    call = Call(response_format={"type": "json_object"})
    with answering(status=400) as (url, requests), pytest.raises(Refusal, match=r"^response_format: vLLM"):
        VllmEngine(url, tokenizer, []).generate(PROMPT, params(), call)
    assert requests[0]["response_format"] == {"type": "json_object"}


def test_reasoning_is_cut_off_alike_by_either_engine_and_within_vllms_length(engine, local, tokenizer):
    thinking = PYGMALION.model_copy(update={"response_template": "{bot_name}: <think>"})
    prompter, sampler = Prompter(tokenizer, thinking, 80), params(top_k=1, max_reasoning_tokens=48)
    served, expected = (
        ChatFront(prompter, each, sampler, None).reply(stress_chats(3)[-1]) for each in (engine, local)
    )
    assert served == expected
    assert (bool(served.reasoning), bool(served.model_output), served.reasoning_exhausted) == (
        True,
        True,
        True,
    )
