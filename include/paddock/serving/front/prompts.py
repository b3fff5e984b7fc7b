"""Turn a conversation into the tokens that a model reads."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache, partial
from itertools import accumulate

from transformers import PreTrainedTokenizerBase

from paddock.contracts.conversation import Conversation, TooLong
from paddock.errors import Refusal
from paddock.serving.front.guard import Guard, Prompt
from paddock.serving.front.rendering import Turns, by_chat_template, by_templates, has_system_role
from paddock.serving.front.truncation import truncate
from paddock.submission.formatter import CHAT_TEMPLATE, PYGMALION, Formatter, Templates
from paddock.submission.stopping import markers_between, markers_of

_LONGEST_MARKER = 128  # As for a stopping word.
_GUESSES = 6  # Then it bisects.
_CHARACTERS_PER_TOKEN, _CHARACTERS_PER_TURN = 4.0, 20  # For the first guess only.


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


def _markers_of_chat_template(tokenizer: PreTrainedTokenizerBase) -> list[str]:
    said = [("user", "Hello"), ("assistant", "Farewell"), ("user", "Tarry")]
    turns = [{"role": role, "content": text} for role, text in said]
    try:
        ending = apply_chat_template(tokenizer, turns[:2]).partition("Farewell")[2]
        between = apply_chat_template(tokenizer, turns).partition("Farewell")[2].rpartition("Tarry")[0]
    except Refusal:
        return []
    if between.startswith(ending):
        return markers_between(ending, between.removeprefix(ending))
    return [*markers_between(ending, ""), between.rstrip()]  # It closes a chat's last turn in another way.


class Prompter:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, formatter: Formatter, max_tokens: int) -> None:
        self.tokenizer = tokenizer
        self.formatter = formatter
        self.max_tokens = max_tokens
        self._guard = Guard(tokenizer)
        self._by_message = formatter.truncate_by_message if isinstance(formatter, Templates) else True
        self._apply = partial(apply_chat_template, tokenizer, open_reply=True)
        self._system_role = formatter == CHAT_TEMPLATE and has_system_role(self._apply)
        opens_with_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
        # A chat template says for itself whether there is a BOS.
        self._bos = [tokenizer.bos_token_id] if opens_with_bos and formatter != CHAT_TEMPLATE else []

    def end_markers(self) -> list[str]:
        """Return the texts that end the bot's turn, whether or not the model has a token for them."""
        own = self.formatter
        markers = markers_of(own) if isinstance(own, Templates) else _markers_of_chat_template(self.tokenizer)
        return [marker[:_LONGEST_MARKER] for marker in markers if marker]

    def prompt(self, conversation: Conversation, *, may_cut_newest: bool = True) -> Prompt:
        """Build the prompt, dropping old history to fit.

        Without `may_cut_newest`, a chat is refused if its newest message would have to be cut too.
        """
        history = conversation.chat_history

        @cache
        def newest(count: int) -> Prompt:
            return self._encode(conversation.with_history(history[len(history) - count :]))

        count = self._most_that_fit(conversation, lambda count: len(newest(count).tokens))
        if not may_cut_newest and count < (least := min(len(history), 1)):
            raise TooLong(
                f"messages: this model's maximum context length is {self.max_tokens} tokens, but the newest "
                f"message and any system messages take {len(newest(least).tokens)}; shorten them"
            )
        if count == len(history) or (self._by_message and count > 0):
            prompt = newest(count)
        else:
            prompt = self._encode(
                self._truncate(conversation.with_history(history[-max(count + 1, 1) :]), count)
            )
        if not prompt.tokens:
            raise Refusal("formatter: it makes an empty prompt of this conversation")
        return prompt

    def _most_that_fit(self, conversation: Conversation, tokens_with: Callable[[int], int]) -> int:
        """Return how many of the newest messages fit whole, or -1 if there is no room even without them.

        Encoding is most of the front's work. Guessing from lengths takes about three tries, each near the
        limit, where bisecting would encode all of a long chat.
        """
        lengths = (len(turn.message) + _CHARACTERS_PER_TURN for turn in reversed(conversation.chat_history))
        sizes = list(accumulate(lengths, initial=len(conversation.memory) + len(conversation.prompt)))
        fit, over, per_token, tries = -1, len(sizes), _CHARACTERS_PER_TOKEN, 0
        while over - fit > 1:
            guess = bisect_right(sizes, per_token * self.max_tokens) - 1
            count = min(max(guess, fit + 1), over - 1) if tries < _GUESSES else (fit + over) // 2
            tokens = tokens_with(count)
            fit, over = (count, over) if tokens <= self.max_tokens else (fit, count)
            per_token, tries = sizes[count] / max(tokens, 1), tries + 1
        return fit

    def _truncate(self, conversation: Conversation, fit: int) -> Conversation:
        def fits(shorter: Conversation) -> bool:
            return len(shorter.chat_history) <= fit or len(self._encode(shorter).tokens) <= self.max_tokens

        fitted = truncate(conversation, fits, by_message=self._by_message)
        if fitted is None:
            raise Refusal(
                f"generation_params.max_input_tokens: the formatter alone takes over {self.max_tokens}"
            )
        return fitted

    def _encode(self, conversation: Conversation) -> Prompt:
        guarded = self._guard.conversation(conversation)
        if isinstance(self.formatter, Templates):
            rendered = by_templates(guarded, self.formatter)
        else:
            rendered = by_chat_template(guarded, self._apply, system_role=self._system_role)
        prompt = self._guard.encode(rendered)
        return prompt if prompt.tokens[:1] == self._bos else Prompt(prompt.text, self._bos + prompt.tokens)
