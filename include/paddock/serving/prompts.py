"""From a conversation to the tokens that a model reads."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from transformers import AutoTokenizer, PreTrainedTokenizerBase

from paddock.errors import Refusal
from paddock.serving.conversation import Conversation, Message
from paddock.serving.rendering import Turns, by_chat_template, by_templates, has_system_role
from paddock.serving.truncation import truncate
from paddock.submission.formatter import CHAT_TEMPLATE, PYGMALION, Formatter, Templates

# While a template is applied, the text of a special token that a person typed is held as a numbered
# stand-in between two private-use characters. So only the template's own become special tokens.
_OPEN, _CLOSE = "\ue000", "\ue001"
_STAND_IN = re.compile(f"{_OPEN}(\\d+){_CLOSE}")


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: list[int]


def load_tokenizer(folder: Path) -> PreTrainedTokenizerBase:
    tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    return tokenizer


def special_tokens(tokenizer: PreTrainedTokenizerBase) -> dict[str, int]:
    return {
        token.content: number for number, token in tokenizer.added_tokens_decoder.items() if token.special
    }


def any_of(texts: list[str]) -> re.Pattern[str]:
    """A pattern for the given texts, the longest first. With no texts it matches nothing."""
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)")


def apply_chat_template(tokenizer: PreTrainedTokenizerBase, turns: Turns, *, open_reply: bool = False) -> str:
    try:
        return str(tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=open_reply))
    except Exception as error:  # A template is a program, sandboxed, and can raise anything.
        raise Refusal(f"formatter: the model's chat template fails ({error}); name another") from error


def choose_formatter(asked: Formatter | None, tokenizer: PreTrainedTokenizerBase) -> Formatter:
    if asked == CHAT_TEMPLATE and not tokenizer.chat_template:
        raise Refusal(
            "formatter: the model has no chat template; name a stock formatter or give five templates"
        )
    return asked or (CHAT_TEMPLATE if tokenizer.chat_template else PYGMALION)


class Prompter:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, formatter: Formatter, max_tokens: int) -> None:
        self.tokenizer = tokenizer
        self.formatter = formatter
        self.max_tokens = max_tokens
        self._guarded = [_OPEN, *special_tokens(tokenizer)]
        self._guard = any_of(self._guarded)
        self._apply = partial(apply_chat_template, tokenizer, open_reply=True)
        self._system_role = formatter == CHAT_TEMPLATE and has_system_role(self._apply)
        opens_with_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
        # A chat template says for itself whether there is a BOS.
        self._bos = [tokenizer.bos_token_id] if opens_with_bos and formatter != CHAT_TEMPLATE else []

    def prompt(self, conversation: Conversation) -> Prompt:
        prompt = self._encode(conversation)
        if len(prompt.tokens) > self.max_tokens:
            prompt = self._encode(self._truncate(conversation))
        if not prompt.tokens:
            raise Refusal("formatter: it makes an empty prompt of this conversation")
        return prompt

    def _truncate(self, conversation: Conversation) -> Conversation:
        fitted = truncate(
            conversation,
            lambda shorter: len(self._encode(shorter).tokens) <= self.max_tokens,
            by_message=self.formatter.truncate_by_message if isinstance(self.formatter, Templates) else True,
        )
        if fitted is None:
            raise Refusal(
                f"generation_params.max_input_tokens: the formatter alone takes over {self.max_tokens}"
            )
        return fitted

    def _encode(self, conversation: Conversation) -> Prompt:
        guarded = self._guard_all(conversation)
        if isinstance(self.formatter, Templates):
            rendered = by_templates(guarded, self.formatter)
        else:
            rendered = by_chat_template(guarded, self._apply, system_role=self._system_role)
        text, tokens = "", []
        for position, piece in enumerate(_STAND_IN.split(rendered)):
            typed = position % 2 == 1
            piece = self._guarded[int(piece) % len(self._guarded)] if typed else piece
            text += piece
            tokens += self.tokenizer.encode(
                piece, add_special_tokens=False, split_special_tokens=typed, verbose=False
            )
        return Prompt(text, tokens if tokens[:1] == self._bos else self._bos + tokens)

    def _guard_all(self, conversation: Conversation) -> Conversation:
        def guard(text: str) -> str:
            return self._guard.sub(lambda found: f"{_OPEN}{self._guarded.index(found[0])}{_CLOSE}", text)

        texts = {name: guard(text) for name, text in conversation if isinstance(text, str)}
        history = [
            Message.model_construct(sender=guard(turn.sender), message=guard(turn.message))
            for turn in conversation.chat_history
        ]
        return conversation.model_copy(update=texts).with_history(history)
