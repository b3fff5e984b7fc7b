"""Decode the tokens that an engine drew into text."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, takewhile
from typing import TYPE_CHECKING

from paddock.submission.model import GenerationParams

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_PIECE_TOKENS = 128
_PIECES_KEPT = 4096  # Enough for 64 streams of 8,192 tokens.


@dataclass(frozen=True)
class Generation:
    text: str  # With special tokens left in. It may run on past a stopping word.
    tokens: int
    stopped: bool  # By an end token or a stopping word, and not for want of room.
    drawn: tuple[int, ...] = ()  # Its tokens, without the end token.
    ended: bool = False  # By an end token.


class Detokenizer:
    def __init__(self, tokenizer: "PreTrainedTokenizerBase", end_tokens: list[int]) -> None:
        self._tokenizer = tokenizer
        self._end_tokens = set(end_tokens)
        # SentencePiece spells a character that it lacks with a token for each byte.
        vocabulary = tokenizer.get_vocab()
        pieces = {byte: vocabulary.get(f"<0x{byte:02X}>") for byte in range(256)}
        self._token_of = {byte: token for byte, token in pieces.items() if token is not None}
        self._byte_of = {token: byte for byte, token in self._token_of.items()}
        self._piece = lru_cache(_PIECES_KEPT)(self._after)
        self._stands_alone = lru_cache(_PIECES_KEPT)(self._is_whole_text)

    def decode(self, prompt: list[int], drawn: list[int], params: GenerationParams) -> Generation:
        ends = self._end_tokens.union(params.eos_token_id)
        reply = drawn if ends.isdisjoint(drawn) else list(takewhile(lambda token: token not in ends, drawn))
        text, ended = self.text(prompt, reply), len(reply) < len(drawn)
        stopped = ended or any(word in text for word in params.stopping_words or [])
        return Generation(text, len(reply), stopped, tuple(reply), ended)

    def text(self, prompt: list[int], reply: list[int]) -> str:
        """Decode a reply. A stream asks again at each token, so the finished pieces are remembered."""
        before, start, pieces = tuple(prompt[-1:]), 0, []
        end = _PIECE_TOKENS
        while end < len(reply):
            if self._stands_alone(last := reply[end - 1]):
                pieces.append(self._piece(before, tuple(reply[start:end])))
                before, start, end = (last,), end, end + _PIECE_TOKENS
            else:
                end += 1
        return "".join(pieces) + self._after(before, tuple(reply[start:]))

    def _after(self, before: tuple[int, ...], tokens: tuple[int, ...]) -> str:
        # Alone, SentencePiece tokens would lose their opening space, which a stopping word may hold.
        opening, whole = self._decode([*before]), self._decode([*before, *tokens])
        return whole.removeprefix(opening) if whole.startswith(opening) else self._decode([*tokens])

    def _is_whole_text(self, token: int) -> bool:
        """Return whether a piece may end with this token, which must share no character with the next."""
        text = self._decode([token])
        return token not in self._byte_of and bool(text.strip()) and "\ufffd" not in text

    def _decode(self, tokens: list[int]) -> str:
        whole = self._without_broken_characters(tokens) if self._byte_of else tokens
        return str(self._tokenizer.decode(whole, clean_up_tokenization_spaces=False))

    def _without_broken_characters(self, tokens: list[int]) -> list[int]:
        """Drop the bytes of no whole character. For one of them the tokenizer would lose their whole run."""
        kept: list[int] = []
        for are_bytes, run in groupby(tokens, self._byte_of.__contains__):
            if are_bytes:
                text = bytes(self._byte_of[token] for token in run).decode(errors="ignore")
                kept += [self._token_of[byte] for byte in text.encode()]
            else:
                kept += run
        return kept
