"""Decode the tokens that an engine drew into text."""

from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from paddock.submission.model import GenerationParams

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


@dataclass(frozen=True)
class Generation:
    text: str  # With special tokens left in. It may run on past a stopping word.
    tokens: int
    stopped: bool  # By an end token or a stopping word, and not for want of room.


class Detokenizer:
    def __init__(self, tokenizer: "PreTrainedTokenizerBase", end_tokens: list[int]) -> None:
        self._tokenizer = tokenizer
        self._end_tokens = set(end_tokens)

    def decode(self, prompt: list[int], drawn: list[int], params: GenerationParams) -> Generation:
        ends = self._end_tokens.union(params.eos_token_id)
        reply = list(takewhile(lambda token: token not in ends, drawn))
        # Alone, a SentencePiece reply would lose its opening space, which a stopping word may hold.
        before, whole = self._decode(prompt[-1:]), self._decode(prompt[-1:] + reply)
        text = whole.removeprefix(before) if whole.startswith(before) else self._decode(reply)
        stopped = len(reply) < len(drawn) or any(word in text for word in params.stopping_words or [])
        return Generation(text, len(reply), stopped)

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))
