"""Render a conversation with a model's chat template, laid out so that the template loses none of it."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import cycle, groupby, product
from typing import Any

from paddock.contracts.conversation import Conversation, Message
from paddock.errors import Refusal
from paddock.serving.front.rendering import Turns, by_chat_template
from paddock.submission.stopping import TAG, markers_between

Apply = Callable[..., str]  # `apply_chat_template`, given its tokenizer. It raises `Refusal` if that fails.

# The roles whose content a template may read as a list of typed parts, the likeliest first.
_IN_PARTS = ((), ("system", "user", "assistant"), ("user", "assistant"), ("user",), ("system", "user"))
_PROBED_LENGTHS = (1, 2, 3, 4, 5, 40, 41)
_PROBE_WORDS = 1000  # In a whole probe chat, so that a template which shortens messages is found too.
_PROBE_MARK = re.compile(r"9[0-9]{5}[12]")  # Digits survive any change of case or of quoting.
_PRINTED_PART = re.compile(r"""["']text["']: ?["']9[0-9]{5}1""")


@dataclass(frozen=True)
class _Layout:
    in_parts: tuple[str, ...]
    system_role: bool  # Without it, the setting opens the first user turn.

    def render(self, conversation: Conversation, apply: Callable[[Turns], str]) -> str:
        return by_chat_template(conversation, apply, system_role=self.system_role, in_parts=self.in_parts)


_LAYOUTS = [_Layout(*choice) for choice in product(_IN_PARTS, (True, False))]


class ChatTemplate:
    """A template may read only typed parts, or keep the system text in some chats and drop it in others.

    So each shape of chat is first rendered with probe texts, to find a layout that keeps them all.
    """

    def __init__(self, apply: Apply, variables: Mapping[str, Any], *, may_lose_text: bool = False) -> None:
        self._apply = apply
        self._variables = dict(variables)
        self._may_lose_text = may_lose_text
        self._layout = lru_cache(1024)(self._find_layout)

    def render(self, conversation: Conversation, variables: Mapping[str, Any]) -> str:
        """Render the chat up to where the reply begins. `variables` go over the submission's."""
        variables = self._variables | dict(variables)
        by_bot = [is_bot for is_bot, _ in groupby(map(conversation.is_bot, conversation.chat_history))]
        has_setting = bool(conversation.memory or conversation.prompt)
        layout = self._layout(has_setting, by_bot[:1] == [False], len(by_bot), json.dumps(variables))
        return layout.render(conversation, partial(self._apply, open_reply=True, variables=variables))

    def require_lossless(self) -> None:
        """Refuse a template that would lose the memory or a message of a chat that ends with the user."""
        for length, has_setting in product(_PROBED_LENGTHS, (True, False)):
            self._layout(has_setting, length % 2 == 1, length, json.dumps(self._variables))

    def end_markers(self) -> list[str]:
        """Return the texts that end the bot's turn."""
        if not (rendered := self._probe("Hello", "Farewell", "Tarry")):
            return []
        ending, between = self.ending(), rendered.partition("Farewell")[2].rpartition("Tarry")[0]
        if between.startswith(ending):
            return markers_between(ending, between.removeprefix(ending))
        tag = TAG.match(between.lstrip())  # It closes a chat's last turn in another way than the others.
        return [*markers_between(ending, ""), tag[0] if tag else between.rstrip()]

    def ending(self) -> str:
        """Return what follows the bot's message at the end of a chat."""
        return self._probe("Hello", "Farewell").partition("Farewell")[2]

    def around_reasoning(self) -> tuple[str, str] | None:
        """Return the tags between which the template writes a message's reasoning, if it has any."""
        before, _, after = self._probe("Hello", "Farewell", reasoning_content="Musing").partition("Musing")
        opening = TAG.findall(before.rpartition("Hello")[2])
        closing = TAG.search(after.partition("Farewell")[0])
        if opening and closing and "Farewell" in after and before.rstrip().endswith(opening[-1]):
            return opening[-1], closing[0]
        return None

    def _probe(self, *texts: str, **of_last_turn: str) -> str:
        """Render a finished chat that the user opens. Return nothing if the template cannot."""

        def apply(turns: Turns) -> str:
            return self._apply([*turns[:-1], turns[-1] | of_last_turn], variables=self._variables)

        with suppress(Refusal):
            layout = self._layout(False, True, 3, json.dumps(self._variables))
            return layout.render(_chat("", texts, user_first=True), apply)
        return ""

    def _find_layout(self, has_setting: bool, user_first: bool, length: int, variables: str) -> _Layout:
        filler = " word" * (_PROBE_WORDS // (length + 1))
        setting, *messages = (f"9{n:05}1{filler}\n\n9{n:05}2" for n in range(length + 1))
        setting = setting if has_setting else ""
        wanted = set(_PROBE_MARK.findall(" ".join([setting, *messages])))
        lossy: dict[_Layout, set[str]] = {}
        for layout, text in self._renderings(_chat(setting, messages, user_first=user_first), variables):
            if not (lost := wanted.difference(_PROBE_MARK.findall(text))):
                return layout
            lossy[layout] = lost
        if self._may_lose_text:
            return next(iter(lossy))
        least_lost = min(lossy.values(), key=len)
        number = int(min(least_lost)[1:6])
        raise Refusal(
            f"formatter: the model's chat template loses {f'message {number}' if number else 'the memory'} "
            f"of a chat of {length} message(s); mend the template, or name another formatter"
        )

    def _renderings(self, chat: Conversation, variables: str) -> Iterator[tuple[_Layout, str]]:
        """Yield the chat in each layout that the template takes. If it takes none, raise its first error."""
        apply = partial(self._apply, open_reply=True, variables=json.loads(variables))
        errors, is_taken = [], False
        for layout in _LAYOUTS:
            try:
                text = layout.render(chat, apply)
            except Refusal as error:
                errors.append(error)
                continue
            if not (layout.in_parts and _PRINTED_PART.search(text)):  # It would print the list itself.
                is_taken = True
                yield layout, text
        if not is_taken:
            raise errors[0]


def _chat(memory: str, texts: Sequence[str], *, user_first: bool) -> Conversation:
    chat = Conversation(memory=memory)
    senders = cycle((chat.user_name, chat.bot_name) if user_first else (chat.bot_name, chat.user_name))
    return chat.with_history([Message(sender=next(senders), message=text) for text in texts])
