"""The local engine: transformers on the CPU."""

from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import torch
from transformers import AutoModelForCausalLM, PreTrainedTokenizerBase

from paddock.contracts.service import Precision
from paddock.serving.engines.call import Call
from paddock.serving.engines.decoders import Batched, Decoder, General, can_batch
from paddock.serving.engines.generations import Detokenizer, Generation
from paddock.serving.engines.linears import pack_linears
from paddock.serving.engines.sampling import draw, penalize_repetition, probabilities
from paddock.serving.engines.weights import load_model
from paddock.submission.model import GenerationParams


class _Request:
    def __init__(self, prompt: list[int], params: GenerationParams, call: Call) -> None:
        self.prompt, self.params, self.call = prompt, params, call
        self.replies: list[list[int]] = [[] for _ in range(params.candidates)]
        self.running = self.replies  # The rows of the batch.
        self.state: Any = None  # The decoder's.
        self.generator = None if call.seed is None else torch.Generator().manual_seed(call.seed)
        self.result: Future[list[Generation]] = Future()

    @property
    def is_writing(self) -> bool:
        return bool(self.replies[0]) and not self.result.done()


class TransformersEngine:
    """One thread runs the model. Requests join its batch, and candidates leave it, between any two tokens.

    Background requests stand still while a person's is there. They have `batch_bytes` of keys and values to
    themselves, so a person never waits for room that they hold. A request that needs more runs alone.
    """

    follows_formats = False

    def __init__(
        self,
        folder: Path,
        tokenizer: PreTrainedTokenizerBase,
        end_tokens: list[int],
        *,
        precision: Precision = "fp16",
        batch_bytes: int = 2**30,
        prefix_bytes: int = 2**29,
    ) -> None:
        self.model = load_model(AutoModelForCausalLM, folder)
        self._decoder: Decoder[Any] = General(self.model)
        if can_batch(self.model.config):
            pack_linears(self.model, precision)
            self._decoder = Batched(self.model, batch_bytes, prefix_bytes)
        self.detokenizer = Detokenizer(tokenizer, end_tokens)
        self._requests: list[_Request] = []
        self._lock = Lock()
        self._thread = ThreadPoolExecutor(1, "engine")

    def is_ready(self) -> bool:
        return True

    def generate(self, tokens: list[int], params: GenerationParams, call: Call) -> list[Generation]:
        request = _Request(tokens, params, call)
        with self._lock:
            self._requests.append(request)
        self._thread.submit(self._work)
        return call.result_of(request.result)

    @torch.inference_mode()
    def _work(self) -> None:
        while batch := self._next_batch():
            if reading := next((request for request in batch if not request.replies[0]), None):
                with _failing(reading):
                    self._read(reading)
            if writing := [request for request in batch if request.is_writing]:
                with _failing(*writing):
                    self._step(writing)

    def _next_batch(self) -> list[_Request]:
        """Return the oldest requests that fit together, so that one which has begun stays until it ends."""
        with self._lock:
            self._requests = [request for request in self._requests if not request.result.done()]
            line = [request for request in self._requests if not request.call.background] or self._requests[:]
        size = 1
        while size < len(line) and self._decoder.fits(
            [(each.prompt, each.params) for each in line[: size + 1]]
        ):
            size += 1
        return line[:size]

    def _read(self, request: _Request) -> None:
        request.state = request.state or self._decoder.open(request.prompt, request.params)
        if (logits := self._decoder.read(request.state)) is not None:
            self._extend(request, logits.expand(len(request.running), -1))

    def _step(self, batch: list[_Request]) -> None:
        tokens = torch.tensor([reply[-1] for request in batch for reply in request.running])
        logits = self._decoder.step([request.state for request in batch], tokens)
        for request, own in zip(batch, logits.split([len(each.running) for each in batch]), strict=True):
            with _failing(request):
                self._extend(request, own)

    def _extend(self, request: _Request, logits: torch.Tensor) -> None:
        """Draw a token for each running reply, and drop those that it ends."""
        prompt, params, running = request.prompt, request.params, request.running
        used = torch.tensor(running, dtype=torch.long)
        counts = torch.zeros(logits.shape).scatter_add_(1, used, torch.ones(used.shape))
        if params.repetition_penalty != 1:
            seen = torch.cat([torch.tensor(prompt).expand(len(running), -1), used], 1)
            logits = penalize_repetition(logits, seen, params.repetition_penalty)
        rows = []
        for row, token in enumerate(draw(probabilities(logits, counts, params), request.generator).tolist()):
            running[row].append(token)
            generation = self.detokenizer.decode(prompt, running[row], params)
            if request.call.on_progress and params.candidates == 1:
                request.call.on_progress(generation)
            if not generation.stopped and generation.tokens < params.max_output_tokens:
                rows.append(row)
        if not rows:
            generations = [self.detokenizer.decode(prompt, reply, params) for reply in request.replies]
            request.result.set_result(generations)
        elif len(rows) < len(running):
            self._decoder.keep(request.state, rows)
            request.running = [running[row] for row in rows]


@contextmanager
def _failing(*requests: _Request) -> Iterator[None]:
    """Pass any error to these requests, so that the engine can go on with the others."""
    try:
        yield
    except Exception as error:
        for request in requests:
            with suppress(InvalidStateError):  # Its caller has hung up.
                request.result.set_exception(error)
