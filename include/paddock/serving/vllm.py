"""The cluster's engine: how vLLM is started, and the front's client for it.

vLLM ignores a key that it does not know. So before raising VLLM_VERSION, check each flag, variable and key
here in the new source, and bring tests/stand_ins/vllm.py in line with it.
"""

from itertools import takewhile
from typing import TYPE_CHECKING, Any

import httpx
from pydantic import BaseModel, ValidationError

from paddock.serving.sizing import Sizing
from paddock.submission.model import GenerationParams
from quantizer.errors import UnusableModel

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

VLLM_VERSION = "0.35.0"
SERVED_MODEL = "model"
SERVE_ENVIRONMENT = {
    "VLLM_MAX_STOP_STRINGS": "32",  # As many as a submission may bring. Left alone, vLLM refuses a fifth.
    "VLLM_NO_USAGE_STATS": "1",
    "HF_HUB_OFFLINE": "1",
}

_GREEDY_BELOW = 1e-5
_MAX_TEMPERATURE = 2


class EngineError(Exception):
    """vLLM did not answer, or answered with something other than the replies."""


class _Choice(BaseModel):
    index: int
    token_ids: list[int]


class _Completion(BaseModel):
    choices: list[_Choice]


def serve_arguments(sizing: Sizing, memory_utilization: float) -> list[str]:
    """What follows `vllm serve FOLDER --host H --port P`."""
    return [
        f"--served-model-name={SERVED_MODEL}",
        f"--max-model-len={sizing.max_model_len}",
        f"--tensor-parallel-size={sizing.tensor_parallel}",
        f"--gpu-memory-utilization={memory_utilization}",
        # Else the model's generation_config.json could add a repetition penalty, or cap a reply's length.
        "--generation-config=vllm",
        # The files that were inspected: never pickles, nor Mistral's own formats where a repo has both.
        "--load-format=safetensors",
        "--config-format=hf",
        "--tokenizer-mode=hf",
        "--disable-uvicorn-access-log",
    ]


def require_sampleable(params: GenerationParams) -> None:
    """Of all that a submission may ask, only this is beyond vLLM."""
    if params.temperature > _MAX_TEMPERATURE:
        raise UnusableModel(
            f"The temperature is {params.temperature:g}, but vLLM takes at most {_MAX_TEMPERATURE}.",
            "Lower generation_params.temperature.",
        )


class VllmEngine:
    """Sends tokens and decodes tokens, so that the front's tokenizer decides all text. Thread-safe."""

    def __init__(
        self, url: str, tokenizer: "PreTrainedTokenizerBase", end_tokens: list[int], timeout: float = 300
    ) -> None:
        """`end_tokens` must be rows of the model's embedding: vLLM refuses any other."""
        self._url = url
        self._tokenizer = tokenizer
        self._end_tokens = end_tokens
        self._timeout = timeout
        # vLLM closes an idle connection after 5 s, and would lose a request sent at that moment.
        limits = httpx.Limits(max_connections=None, keepalive_expiry=2)
        self._http = httpx.Client(base_url=url, timeout=timeout, limits=limits, trust_env=False)

    def is_ready(self) -> bool:
        try:
            return self._http.get("/health", timeout=2).is_success
        except httpx.HTTPError:
            return False

    def generate(self, tokens: list[int], params: GenerationParams) -> list[str]:
        require_sampleable(params)
        request = self._request(tokens, params)
        texts = [self._text(tokens, reply) for reply in self._complete(request)]
        return texts if request["temperature"] else texts * params.candidates

    def _request(self, tokens: list[int], params: GenerationParams) -> dict[str, Any]:
        # vLLM would raise a tiny temperature to 0.01, and refuses to draw several greedy replies.
        greedy = params.temperature < _GREEDY_BELOW
        return {
            "model": SERVED_MODEL,
            "prompt": tokens,
            "n": 1 if greedy else params.candidates,
            "max_tokens": params.max_output_tokens,
            "temperature": 0 if greedy else params.temperature,
            "top_k": params.top_k,
            "top_p": params.top_p,
            "min_p": params.min_p,
            "presence_penalty": params.presence_penalty,
            "frequency_penalty": params.frequency_penalty,
            "stop_token_ids": self._end_tokens,
            "ignore_eos": True,  # Only our end tokens end a reply.
            "stop": params.stopping_words,
            # Stopping words are sought in vLLM's own text, and may hold special tokens.
            "skip_special_tokens": False,
            "spaces_between_special_tokens": False,
            "return_token_ids": True,
        }

    def _complete(self, request: dict[str, Any]) -> list[list[int]]:
        try:
            response = self._http.post("/v1/completions", json=request)
        except httpx.TimeoutException as error:
            raise self._error(f"gave no reply within {self._timeout:g} s") from error
        except httpx.HTTPError as error:
            raise self._error(f"could not be reached, or dropped the connection ({error})") from error
        if not response.is_success:
            raise self._error(f"answered HTTP {response.status_code}: {response.text[:300]}")
        try:
            choices = _Completion.model_validate_json(response.content).choices
        except ValidationError as error:
            raise self._error(f"did not answer as version {VLLM_VERSION} does") from error
        if len(choices) != request["n"]:
            raise self._error(f"gave {len(choices)} of {request['n']} replies")
        return [choice.token_ids for choice in sorted(choices, key=lambda choice: choice.index)]

    def _error(self, problem: str) -> EngineError:
        return EngineError(f"vLLM at {self._url} {problem}. Read its container's log.")

    def _text(self, prompt: list[int], reply: list[int]) -> str:
        reply = list(takewhile(lambda token: token not in self._end_tokens, reply))
        # Alone, a SentencePiece reply would lose its opening space, which a stopping word may hold.
        before, whole = self._decode(prompt[-1:]), self._decode(prompt[-1:] + reply)
        return whole.removeprefix(before) if whole.startswith(before) else self._decode(reply)

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))
