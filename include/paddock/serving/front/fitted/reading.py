"""Read replies with a fitted judge's two models, and return their signals."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from paddock.contracts.conversation import Conversation
from paddock.serving.front.fitted import signals
from paddock.serving.front.fitted.filler import FILLER
from paddock.serving.front.fitted.readers import Fluency, Meaning
from paddock.serving.front.fitted.signals import Signals
from paddock.serving.front.fitted.words import Context, Wording

Read = TypeVar("Read")


class Reader:
    def __init__(self, fluency: Path, meaning: Path) -> None:
        self._fluency, self._meaning = Fluency(fluency), Meaning(meaning)
        self._filler = np.stack(self._meaning.read(FILLER))

    def signals(self, replies: Sequence[tuple[Conversation, str]]) -> list[Signals]:
        contexts = [Context.of(conversation) for conversation, _ in replies]
        wordings = [Wording.of(reply, context) for (_, reply), context in zip(replies, contexts, strict=True)]
        texts = [text for context in contexts for text in (context.question, context.setting)]
        meanings = _once(
            self._meaning.read, [*texts, *(text for each in wordings for text in each.sentences)]
        )
        surprises = _once(self._fluency.read, map(_before_loop, wordings))
        found = []
        for reply, context in zip(wordings, contexts, strict=True):
            sentences = np.stack([meanings[text] for text in reply.sentences])
            chat = np.stack([meanings[context.question], meanings[context.setting]])
            worth = signals.worth_of(reply, sentences, chat, self._filler)
            found.append(
                signals.of_wording(reply, context, worth)
                | signals.of_meaning(reply, context, worth, sentences, chat)
                | signals.of_fluency(reply, context, worth, surprises[_before_loop(reply)])
            )
        return found


def _before_loop(reply: Wording) -> str:
    """Return a reply up to its last word that is not a repetition."""
    return reply.text[: max((word.end for word in reply.words if not word.is_repeated), default=0)]


def _once(read: Callable[[Sequence[str]], list[Read]], texts: Iterable[str]) -> dict[str, Read]:
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, read(distinct), strict=True))
