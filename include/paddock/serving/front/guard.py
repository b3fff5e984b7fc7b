"""Keep what people typed as text, so that only a template's own markers become special tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from paddock.contracts.conversation import Conversation, Message
from paddock.submission.stopping import TAG

# While a template is applied, the text of a special token that a person typed is held as a numbered
# stand-in between two private-use characters.
_OPEN, _CLOSE = "\ue000", "\ue001"
_STAND_IN = re.compile(f"{_OPEN}([0-9]{{1,9}}){_CLOSE}")


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: list[int]


def special_tokens(tokenizer: PreTrainedTokenizerBase) -> dict[str, int]:
    return {
        token.content: number for number, token in tokenizer.added_tokens_decoder.items() if token.special
    }


def any_of(texts: list[str]) -> re.Pattern[str]:
    """Compile a pattern that matches any of the texts, the longest first. With none it matches nothing."""
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)")


class Guard:
    """Guard a conversation or a text, apply a template to it, and `encode` the result."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, turn_markers: Sequence[str] = ()) -> None:
        """The tags in `turn_markers` are guarded too, where they are added tokens but not special ones."""
        tags, added = TAG.findall(" ".join(turn_markers)), tokenizer.get_added_vocab()
        self._tokenizer = tokenizer
        self._special = special_tokens(tokenizer) | {tag: added[tag] for tag in tags if tag in added}
        self._guarded = [_OPEN, *self._special]
        self._pattern = any_of(self._guarded)

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: f"{_OPEN}{self._guarded.index(found[0])}{_CLOSE}", text)

    def conversation(self, conversation: Conversation) -> Conversation:
        texts = {name: self.text(text) for name, text in conversation if isinstance(text, str)}
        history = [self._message(turn) for turn in conversation.chat_history]
        return conversation.model_copy(update=texts).with_history(history)

    def encode(self, rendered: str) -> Prompt:
        text, tokens = "", []
        for position, piece in enumerate(_STAND_IN.split(rendered)):
            typed = position % 2 == 1
            piece = self._guarded[int(piece) % len(self._guarded)] if typed else piece
            text += piece
            tokens += self._spell(piece) if typed else self._encode(piece, typed=False)
        return Prompt(text, tokens)

    def _message(self, turn: Message) -> Message:
        if not (self._pattern.search(turn.sender) or self._pattern.search(turn.message)):
            return turn
        return Message.model_construct(sender=self.text(turn.sender), message=self.text(turn.message))

    def _spell(self, marker: str) -> list[int]:
        tokens = self._encode(marker, typed=True)
        if self._special.get(marker) in tokens:  # A Unigram vocabulary holds it as an ordinary piece too.
            return [token for character in marker for token in self._encode(character, typed=True)]
        return tokens

    def _encode(self, text: str, *, typed: bool) -> list[int]:
        return list(
            self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=typed, verbose=False)
        )
