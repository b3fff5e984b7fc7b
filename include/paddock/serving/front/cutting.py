"""Cut a generation at its first stopping word, and remove its special tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from paddock.serving.front.guard import any_of


@dataclass(frozen=True)
class Answer:
    """An answer is one candidate once it is cut."""

    text: str
    tokens: int  # With those of the reasoning.
    stopped: bool  # By an end token or a stopping word, and not for want of room.
    reasoning: str | None = None
    reasoning_tokens: int = 0
    reasoning_exhausted: bool = False


class Cutter:
    def __init__(self, stopping_words: list[str], special_tokens: list[str]) -> None:
        self._stopping_word = any_of(stopping_words)
        self._special_token = any_of(special_tokens)
        words = stopping_words + special_tokens
        self._beginnings = {word[:length] for word in words for length in range(1, len(word))}
        self._longest = max(map(len, words), default=0)

    def cut(self, text: str) -> str:
        # Stopping words first, since one may be a special token. U+FFFD is a character cut in two.
        text = self._stopping_word.split(text, maxsplit=1)[0]
        return self._special_token.sub("", text).rstrip().rstrip("\ufffd").strip()

    def settled(self, text: str) -> str:
        """Return the part of an unfinished text that no later token can change."""
        text = self._stopping_word.split(text, maxsplit=1)[0].rstrip("\ufffd")
        while held := next((n for n in range(self._longest, 0, -1) if text[-n:] in self._beginnings), 0):
            text = text[:-held]
        return self.cut(text)


class Cutters:
    """This keeps a model's recent cutters, since one with many special tokens is slow to make."""

    def __init__(self, special_tokens: list[str]) -> None:
        self._of = lru_cache(32)(lambda words, marks: Cutter(list(words), [*special_tokens, *marks]))

    def of(self, stopping_words: Sequence[str], also_removed: Sequence[str] = ()) -> Cutter:
        return self._of(tuple(stopping_words), tuple(also_removed))
