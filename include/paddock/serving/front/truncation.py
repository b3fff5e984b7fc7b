"""Shorten a conversation until it fits. Only what people wrote is cut, so templates stay whole."""

from bisect import bisect_left
from collections.abc import Callable

from paddock.contracts.conversation import Conversation, Message

Fits = Callable[[Conversation], bool]


def truncate(conversation: Conversation, fits: Fits, *, by_message: bool) -> Conversation | None:
    """Shorten a conversation that is too long, keeping memory, prompt and the newest history.

    Return None if nothing fits.
    """
    history = conversation.chat_history

    def newest(count: int) -> Conversation:
        return conversation.with_history(history[len(history) - count :])

    whole = _longest(newest, len(history), fits)
    kept = whole.chat_history if whole else []
    if whole and kept and by_message:
        return whole
    if whole:
        # Cut into the next message. If it is the newest, a part is better than replying to nothing.
        cut = history[-len(kept) - 1]

        def with_tail(length: int) -> Conversation:
            return conversation.with_history([*_tail(cut, length), *kept])

        partial = _longest(with_tail, len(cut.message), fits)
        if partial and partial.chat_history:
            return partial

    # Memory and prompt leave no room: they and the newest message each keep as many characters as fit.
    def shortened(length: int) -> Conversation:
        setting = {"memory": conversation.memory[:length], "prompt": conversation.prompt[:length]}
        return conversation.model_copy(update=setting).with_history(
            _tail(history[-1], length) if history else []
        )

    texts = [conversation.memory, conversation.prompt, *(turn.message for turn in history[-1:])]
    return _longest(shortened, max(map(len, texts)), fits)


def _tail(message: Message, length: int) -> list[Message]:
    return [Message(sender=message.sender, message=message.message[-length:])] if length else []


def _longest(build: Callable[[int], Conversation], most: int, fits: Fits) -> Conversation | None:
    """Return the largest `build(n)` that fits, for n from 0 to `most`."""
    first_too_long = bisect_left(range(most + 1), True, key=lambda size: not fits(build(size)))
    return build(first_too_long - 1) if first_too_long else None
