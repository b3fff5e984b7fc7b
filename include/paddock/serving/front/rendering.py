"""Render a conversation as one text, by five templates or by the tokenizer's chat template."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby

from paddock.contracts.conversation import Conversation
from paddock.errors import Refusal
from paddock.submission.formatter import Templates

Turns = list[dict[str, str]]
Apply = Callable[[Turns], str]  # Raises `Refusal` if the template fails.


def by_templates(conversation: Conversation, templates: Templates) -> str:
    names = {"bot_name": conversation.bot_name, "user_name": conversation.user_name}
    history = (
        (templates.bot_template if conversation.is_bot(turn) else templates.user_template).format(
            message=turn.message, **names
        )
        for turn in conversation.chat_history
    )
    return "".join(
        [
            templates.memory_template.format(memory=conversation.memory, **names),
            templates.prompt_template.format(prompt=conversation.prompt, **names),
            *history,
            templates.response_template.format(**names),
        ]
    )


def has_system_role(apply: Apply) -> bool:
    """Return whether a chat template keeps a system turn. Some refuse one, and some silently drop it."""
    try:
        return "Once upon a time" in apply(_turns([("system", "Once upon a time"), ("user", "Hello")]))
    except Refusal:
        return False


def by_chat_template(conversation: Conversation, apply: Apply, *, system_role: bool) -> str:
    """Render a conversation with the model's chat template.

    Memory and prompt are the system turn, or open the first user turn where the template has none.
    """
    setting = "\n\n".join(filter(None, (conversation.memory, conversation.prompt)))
    history = [
        ("assistant" if conversation.is_bot(turn) else "user", turn.message)
        for turn in conversation.chat_history
    ]
    if system_role and setting:
        with suppress(Refusal):  # Some templates also want the user to speak first.
            return apply(_turns([("system", setting), *history]))
    opens_with_user = not setting and history and history[0][0] == "user"
    return apply(_turns(history if opens_with_user else [("user", setting), *history]))


def _turns(messages: list[tuple[str, str]]) -> Turns:
    return [
        {"role": role, "content": "\n\n".join(text for _, text in run)}
        for role, run in groupby(messages, key=lambda message: message[0])
    ]
