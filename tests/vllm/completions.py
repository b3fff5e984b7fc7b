"""The requests that the front sends, some that it must never send, and what is noted of each answer."""

import json
from contextlib import suppress

import httpx

from paddock.chats.stress import stress_chats
from paddock.serving.engines.call import Call
from paddock.serving.engines.vllm import VllmEngine
from paddock.serving.front.chat import ChatFront
from paddock.serving.front.prompts import Prompter
from paddock.submission.formatter import CHATML, PYGMALION
from paddock.submission.model import GenerationParams
from tests.stand_ins.http import serving

_THINKING = PYGMALION.model_copy(update={"response_template": "{bot_name}: <think>"})
_SCHEMA = {"type": "object", "properties": {"mood": {"type": "string"}}, "required": ["mood"]}
_WITH_SCHEMA = {"type": "json_schema", "json_schema": {"name": "mood", "schema": _SCHEMA, "strict": True}}
_HIGHEST = {"temperature": 2, "top_k": 10**6, "min_p": 1, "repetition_penalty": 10}
_LOWEST = {"temperature": 0.001, "top_k": -1, "top_p": 0, "repetition_penalty": 0.1}
_REASONING = {"best_of": 1, "max_reasoning_tokens": 48}

# Each is a formatter, generation parameters and a call.
_CHATS = {
    "defaults": (PYGMALION, {}, {}),
    "greedy": (PYGMALION, {"temperature": 0}, {}),
    "highest": (PYGMALION, _HIGHEST | {"presence_penalty": 2, "frequency_penalty": 2}, {}),
    "lowest": (PYGMALION, _LOWEST | {"presence_penalty": -2, "frequency_penalty": -2}, {}),
    "most stopping words": (CHATML, {"stopping_words": [f"word {n}" for n in range(32)]}, {}),
    "background": (PYGMALION, {}, {"background": True}),
    "streamed": (PYGMALION, {"best_of": 1}, {}),
    "lowest seed": (PYGMALION, {}, {"seed": -(2**63)}),
    "highest seed": (PYGMALION, {}, {"seed": 2**63 - 1}),
    "seed -1": (PYGMALION, {}, {"seed": -1}),
    "json": (PYGMALION, {}, {"response_format": {"type": "json_object"}}),
    "json schema": (PYGMALION, {}, {"response_format": _WITH_SCHEMA}),
    "reasoning": (_THINKING, _REASONING, {"seed": 7}),
    "reasoning, then json": (_THINKING, _REASONING, {"response_format": _WITH_SCHEMA}),
}

_PLAIN = {"model": "model", "prompt": [300, 301], "max_tokens": 4, "return_token_ids": True}
OTHERS = {
    name: _PLAIN | change
    for name, change in {
        "top_p 0": {"top_p": 0},
        "temperature 2.5": {"temperature": 2.5},
        "several greedy replies": {"temperature": 0, "n": 2},
        "35 stopping words": {"stop": [f"word {n}" for n in range(35)]},
        "an empty stopping word": {"stop": [""]},
        "an end token beyond the vocabulary": {"stop_token_ids": [800]},
        "a prompt beyond the vocabulary": {"prompt": [800]},
        "an empty prompt": {"prompt": []},
        "a reply beyond the window": {"max_tokens": 139},
        "a prompt that fills the window": {"prompt": [300] * 140},
        "a seed beyond 64 bits": {"seed": 2**63},
        "another model": {"model": "other"},
        "a malformed schema": {
            "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": 7}}}
        },
    }.items()
}


def sent_by_the_front(tokenizer):
    """Run the front against a server that always draws one token, and return what it sent, by name."""
    found, sent = {}, []

    def answer(request):
        sent.append(body := json.loads(request.body))
        choices = [{"index": index, "token_ids": [300] * body["max_tokens"]} for index in range(body["n"])]
        text = json.dumps({"choices": choices})
        return 200, {}, (f"data: {text}\n\ndata: [DONE]\n\n" if body.get("stream") else text).encode()

    with serving(answer) as url:
        engine = VllmEngine(url, tokenizer, [1])
        for name, (formatter, changes, call) in _CHATS.items():
            params = GenerationParams(**{"max_input_tokens": 80, "max_output_tokens": 4} | changes)
            front = ChatFront(Prompter(tokenizer, formatter, 80), engine, params, None)
            front.complete(stress_chats(3)[-1], front.params, Call(**call), listener=repr)
            assert sent, name
            found |= {f"{name}, {step}": body | {"prompt": [300, 301]} for step, body in enumerate(sent, 1)}
            sent.clear()
    return found


def ask(url, request):
    """Return the status of the answer, and how many replies it has."""
    response = _post(url, request)
    if not response.is_success:
        return {"status": response.status_code}
    return {"status": response.status_code, "replies": len(_replies(response))}


def ask_where_a_reply_ends(url, tokenizer):
    """Stop a greedy reply at its third token in each way, and return how many tokens come back."""

    def tokens(**changes):
        request = _PLAIN | {"temperature": 0, "max_tokens": 6, "ignore_eos": True} | changes
        return _replies(_post(url, request))[0]

    whole = tokens()
    ways = {
        "length": {"max_tokens": 3},
        "end token": {"stop_token_ids": whole[2:3]},
        "window": {"prompt": [300] * 137},
        "stopping word": {"stop": [tokenizer.decode(whole[:3])]},
    }
    return {
        f"{way}{', streamed' * stream}": len(tokens(stream=stream, **changes))
        for way, changes in ways.items()
        for stream in (False, True)
    }


def ask_which_seeds_repeat(url):
    def reply(seed):
        request = _PLAIN | {"seed": seed, "max_tokens": 12, "temperature": 2, "ignore_eos": True}
        return _replies(_post(url, request))

    return {str(seed): reply(seed) == reply(seed) for seed in (-2, -1, 0, 2**62 - 1)}


def _post(url, request):
    # The URL is plain HTTP, and loading the certificates would take longer than the request.
    return httpx.post(f"{url}/v1/completions", json=request, trust_env=False, timeout=120, verify=False)


def _replies(response):
    replies = {}
    for line in response.text.split("\n"):
        with suppress(json.JSONDecodeError):  # A blank line, or the stream's end.
            for choice in json.loads(line.removeprefix("data: "))["choices"]:
                replies.setdefault(choice["index"], []).extend(choice["token_ids"])
    return replies
