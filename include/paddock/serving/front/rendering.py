"""Render a conversation as one text, by five templates or by the tokenizer's chat template."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from paddock.contracts.conversation import Conversation
from paddock.submission.formatter import Templates

Turns = list[dict[str, Any]]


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


def by_chat_template(
    conversation: Conversation,
    apply: Callable[[Turns], str],
    *,
    system_role: bool,
    in_parts: tuple[str, ...] = (),
) -> str:
    """Render a conversation with a chat template. The roles `in_parts` have their text as a typed part.

    Memory and prompt are the system turn or, without `system_role`, open the first user turn.
    """
    setting = "\n\n".join(filter(None, (conversation.memory, conversation.prompt)))
    said = [
        ("assistant" if conversation.is_bot(turn) else "user", turn.message)
        for turn in conversation.chat_history
    ]
    if setting or not said or said[0][0] != "user":
        said.insert(0, ("system" if system_role and setting else "user", setting))
    turns: Turns = []
    for role, run in groupby(said, key=lambda message: message[0]):  # Many templates want roles to alternate.
        text = "\n\n".join(text for _, text in run)
        turns.append(
            {"role": role, "content": [{"type": "text", "text": text}] if role in in_parts else text}
        )
    return apply(turns)
