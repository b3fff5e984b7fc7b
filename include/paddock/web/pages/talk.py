"""A conversation as Chat and Arena hold it. It travels in the form, so the server keeps none."""

import json
from dataclasses import dataclass
from typing import Self

from paddock.actions.interface import Actions
from paddock.contracts.conversation import Conversation
from paddock.errors import Refusal
from paddock.web.pages import queries

_CHARACTER = ("memory", "prompt", "bot_name", "user_name")


@dataclass(frozen=True)
class Talk:
    conversation: Conversation
    authors: tuple[str, ...] = ()  # For each turn, the id of the model that gave it, or "" for the user's.

    @classmethod
    def of(cls, posted: dict[str, str]) -> Self:
        """Rebuild the talk from the posted form.

        Each turn records its side and not a name, so that the bot or the user can be renamed in mid-chat.
        """
        character = {name: posted.get(name) or None for name in _CHARACTER}
        empty = Conversation.parse(character)
        try:
            history = [
                {"sender": empty.bot_name if is_bots else empty.user_name, "message": message}
                for is_bots, message in json.loads(posted.get("history") or "[]")
            ]
        except (ValueError, TypeError, RecursionError):
            raise Refusal("history: is not what this page wrote. Reload the page.") from None
        authors = (*posted.get("authors", "").split(","), *[""] * len(history))[: len(history)]
        return cls(Conversation.parse(character | {"chat_history": history}), authors)

    def asking(self, message: str) -> "Talk":
        if not message.strip():
            raise Refusal("The message is blank. Type something first.")
        return Talk(self.conversation.then(self.conversation.user_name, message), (*self.authors, ""))

    def answered(self, reply: str, author: str) -> "Talk":
        return Talk(self.conversation.then(self.conversation.bot_name, reply), (*self.authors, author))

    def with_an_assistant(self) -> "Talk":
        """Drop the character that the page opened with, which would join an assistant's system prompt."""
        if self.conversation.memory != OPENING.conversation.memory:
            return self
        return Talk(self.conversation.model_copy(update={"memory": ""}), self.authors)

    def restarted(self) -> "Talk":
        return Talk(self.conversation.with_history([]))


OPENING = Talk(Conversation(memory="A friendly companion."))


def suited(me: Actions, talk: Talk, **matching: str) -> Talk:
    """Return the talk as one with an assistant, if the deployed models that match are all assistants."""
    with me.registry.reading() as session:
        return talk.with_an_assistant() if queries.are_assistants(session, **matching) else talk
