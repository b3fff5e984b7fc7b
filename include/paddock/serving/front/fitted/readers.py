"""The two small models that a fitted judge reads with: one for fluency, and one for meaning."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoModelForCausalLM

from paddock.serving.engines.weights import load_model
from paddock.serving.front.batches import padded_batches
from quantizer.tokenizer import load_tokenizer

BATCH_TOKENS = 512
STRETCH_TOKENS = 80  # Fluency is read in so many tokens at a long reply's start, and as many at its end.
MEANING_TOKENS = 192


class Surprise(NamedTuple):
    end: int  # Where the token ends in its text.
    token: int
    nats: float


class Fluency:
    """Fluency is how little a language model is surprised by each token of a text."""

    def __init__(self, folder: Path) -> None:
        self._model, self._tokenizer = load_model(AutoModelForCausalLM, folder), load_tokenizer(folder)

    @torch.inference_mode()
    def read(self, texts: Sequence[str]) -> list[list[Surprise]]:
        stretches = [
            (place, stretch) for place, text in enumerate(texts) for stretch in self._stretches(text)
        ]
        rows = [[token for token, _ in stretch] for _, stretch in stretches]
        found: list[list[Surprise]] = [[] for _ in texts]
        for numbers, tokens, mask in padded_batches(rows, BATCH_TOKENS):
            logits = self._model(
                input_ids=tokens[:, :-1], attention_mask=mask[:, :-1], use_cache=False
            ).logits
            losses = logits.logsumexp(-1) - logits.gather(-1, tokens[:, 1:, None])[..., 0]
            for number, row in zip(numbers, losses.tolist(), strict=True):
                place, stretch = stretches[number]
                found[place] += [Surprise(end, token, nats) for (token, end), nats in zip(stretch[1:], row)]  # noqa: B905
        return [sorted(each) for each in found]

    def _stretches(self, text: str) -> list[list[tuple[int, int]]]:
        """Return runs of tokens with their ends. A run's first token is only there to predict the next."""
        encoded = self._tokenizer(text, return_offsets_mapping=True, split_special_tokens=True, verbose=False)
        ends = [end for _, end in encoded["offset_mapping"]]
        tokens = [(self._tokenizer.bos_token_id, 0), *zip(encoded["input_ids"], ends, strict=True)]
        if len(tokens) > 2 * STRETCH_TOKENS:
            return [tokens[:STRETCH_TOKENS], tokens[-STRETCH_TOKENS:]]
        return [tokens] if ends else []


class Meaning:
    """A text's meaning is a unit vector, and two texts are alike as far as their vectors are."""

    def __init__(self, folder: Path) -> None:
        self._model, self._tokenizer = load_model(AutoModel, folder), load_tokenizer(folder)

    @torch.inference_mode()
    def read(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        options = {"truncation": True, "max_length": MEANING_TOKENS, "split_special_tokens": True}
        rows = [self._tokenizer.encode(text, **options) for text in texts]
        found = torch.zeros(len(texts), self._model.config.hidden_size)
        for places, tokens, mask in padded_batches(rows, BATCH_TOKENS):
            states = self._model(input_ids=tokens, attention_mask=mask).last_hidden_state
            found[places] = (states * mask[..., None]).sum(1)
        return list(torch.nn.functional.normalize(found).numpy())
