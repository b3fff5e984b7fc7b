"""A stand-in for `vllm serve` 0.35.0: `python -P vllm.py serve FOLDER --host H --port P ...`.

It generates with transformers on the CPU. It knows the flags and keys that Paddock uses, with vLLM's defaults
and limits, and rejects any other, where vLLM would ignore an unknown key.
"""

import argparse
import json
import os
import threading
from pathlib import Path
from typing import Annotated, Literal

import torch
import uvicorn
from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from transformers import AutoModelForCausalLM, AutoTokenizer, RepetitionPenaltyLogitsProcessor

from paddock.serving.engines.sampling import draw, probabilities
from paddock.serving.engines.weights import load_model


class Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: dict | None = None


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str | None = None
    prompt: list[Annotated[int, Field(ge=0)]] = Field(min_length=1)
    n: int = Field(1, ge=1, le=16384)
    max_tokens: int = Field(16, ge=1)
    temperature: float = Field(1, ge=0, le=2)
    top_k: int = Field(0, ge=-1)
    top_p: float = Field(1, gt=0, le=1)
    min_p: float = Field(0, ge=0, le=1)
    presence_penalty: float = Field(0, ge=-2, le=2)
    frequency_penalty: float = Field(0, ge=-2, le=2)
    repetition_penalty: float = Field(1, gt=0)
    stop: list[Annotated[str, Field(min_length=1)]] = []
    stop_token_ids: list[int] = Field([], max_length=128)
    ignore_eos: bool = False
    skip_special_tokens: bool = True
    spaces_between_special_tokens: bool = True  # Accepted, but no space is ever added.
    return_token_ids: bool = False
    stream: bool = False
    priority: int = 0
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    response_format: Format | None = None  # Accepted, but no reply is held to it.


def parse(words=None):
    parser = argparse.ArgumentParser(prog="vllm (a stand-in)", allow_abbrev=False)
    parser.add_argument("command", choices=["serve"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--served-model-name", nargs="+")
    parser.add_argument("--max-model-len", type=int)
    parser.add_argument("--tensor-parallel-size", type=int, default=1)
    parser.add_argument("--gpu-memory-utilization", type=float, default=0.92)
    parser.add_argument("--generation-config", choices=["auto", "vllm"])
    parser.add_argument("--load-format", choices=["auto", "safetensors"])
    parser.add_argument("--config-format", choices=["auto", "hf"])
    parser.add_argument("--tokenizer-mode", choices=["auto", "hf"])
    parser.add_argument("--scheduling-policy", choices=["fcfs", "priority"], default="fcfs")
    parser.add_argument("--disable-uvicorn-access-log", action="store_true")
    flags = parser.parse_args(words)
    if not 0 < flags.gpu_memory_utilization <= 1:
        parser.error("--gpu-memory-utilization must be in (0, 1]")
    return flags


class Engine:
    def __init__(self, flags, environment):
        self.model = load_model(AutoModelForCausalLM, flags.folder)
        self.tokenizer = AutoTokenizer.from_pretrained(flags.folder)
        self.max_stops = int(environment.get("VLLM_MAX_STOP_STRINGS", 4))
        positions = self.model.config.max_position_embeddings
        self.max_length = flags.max_model_len or positions
        if self.max_length > positions:
            raise SystemExit(f"--max-model-len is over the model's {positions} positions")
        if self.model.config.num_attention_heads % flags.tensor_parallel_size:
            raise SystemExit("--tensor-parallel-size does not divide the attention heads")

    def objection(self, request):
        if len(request.stop) > self.max_stops:
            return f"more than {self.max_stops} stop strings"
        if request.temperature == 0 and request.n > 1:
            return "greedy sampling with n over 1"
        if len(request.prompt) + request.max_tokens > self.max_length:
            return f"more than {self.max_length} tokens"
        if not all(
            0 <= token < self.model.config.vocab_size for token in request.prompt + request.stop_token_ids
        ):
            return "a token outside the vocabulary"
        return None

    @torch.inference_mode()
    def sample(self, request, generator):
        """One reply. Its tokens include the one that ended it; its text stops short of that."""
        temperature = request.temperature and max(request.temperature, 0.01)
        params = request.model_copy(update={"temperature": temperature, "top_k": max(request.top_k, 0)})
        ends = request.stop_token_ids + ([] if request.ignore_eos else [self.tokenizer.eos_token_id])
        penalize = RepetitionPenaltyLogitsProcessor(float(request.repetition_penalty))
        counts = torch.zeros(1, self.model.config.vocab_size)
        tokens, text, unread, cache = [], "", request.prompt, None
        while len(tokens) < request.max_tokens:
            output = self.model(torch.tensor([unread]), cache=cache, use_cache=True, logits_to_keep=1)
            logits = penalize(torch.tensor([request.prompt + tokens]), output.logits[:, -1])
            token = draw(probabilities(logits, counts, params), generator).item()
            unread, cache = [token], output.cache
            tokens.append(token)
            counts[0, token] += 1
            if token in ends:
                return tokens, text, "stop"
            text = self.tokenizer.decode(tokens, skip_special_tokens=request.skip_special_tokens)
            if found := [text.index(word) for word in request.stop if word in text]:
                return tokens, text[: min(found)], "stop"
        return tokens, text, "length"


def events(request, replies):
    """A chunk for each token. Unlike vLLM's, they come once the reply is whole, and carry no text."""
    for index, (tokens, _, reason) in enumerate(replies):
        for count, token in enumerate(tokens, 1):
            choice = {"index": index, "text": "", "finish_reason": reason if count == len(tokens) else None}
            choice["token_ids"] = [token] if request.return_token_ids else None
            yield f"data: {json.dumps({'choices': [choice]})}\n\n"
    yield "data: [DONE]\n\n"


def create_app(flags, environment):
    app, engine, turn = FastAPI(), Engine(flags, environment), threading.Lock()
    names = flags.served_model_name or [str(flags.folder)]

    def error(status, message):
        return JSONResponse({"error": {"message": message, "code": status}}, status)

    @app.exception_handler(RequestValidationError)
    def malformed(_, problem):
        return error(400, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in problem.errors()))

    @app.get("/health")
    async def health():
        return Response()

    @app.post("/v1/completions")
    def complete(request: Request):
        if request.model and request.model not in names:
            return error(404, f"no model is called {request.model}")
        if objection := engine.objection(request):
            return error(400, objection)
        if request.priority and flags.scheduling_policy != "priority":
            return error(400, "a priority without priority scheduling")
        generator = None if request.seed is None else torch.Generator().manual_seed(request.seed)
        with turn:
            replies = [engine.sample(request, generator) for _ in range(request.n)]
        if request.stream:
            return StreamingResponse(events(request, replies), media_type="text/event-stream")
        return {
            "choices": [
                {
                    "index": index,
                    "text": text,
                    "token_ids": tokens if request.return_token_ids else None,
                    "finish_reason": reason,
                }
                for index, (tokens, text, reason) in enumerate(replies)
            ]
        }

    return app


if __name__ == "__main__":
    flags = parse()
    app = create_app(flags, os.environ)
    uvicorn.run(app, host=flags.host, port=flags.port, access_log=not flags.disable_uvicorn_access_log)
