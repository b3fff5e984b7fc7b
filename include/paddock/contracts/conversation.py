"""The conversation that a caller sends to a service, and the reply that comes back."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from paddock.errors import Refusal
from paddock.formats.documents import explain
from paddock.formats.text import folded

MAX_CONVERSATION_BYTES = 2**20
MAX_TEXT_CHARS = 100_000


class TooLong(Refusal):
    """The input is longer than the service reads, and the caller does not want it truncated."""


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)  # Apps add ids and times; let them.

    sender: str = Field(max_length=128)
    message: str = Field(max_length=MAX_TEXT_CHARS)


class Conversation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    memory: str = Field("", max_length=MAX_TEXT_CHARS)
    prompt: str = Field("", max_length=MAX_TEXT_CHARS)
    chat_history: list[Message] = Field([], max_length=10_000)
    bot_name: str = Field("Bot", max_length=128)
    user_name: str = Field("You", max_length=128)

    @classmethod
    def parse(cls, document: Any) -> "Conversation":
        if isinstance(document, dict):
            document = {key: value for key, value in document.items() if value is not None}
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise Refusal(*explain(error, {(): list(cls.model_fields)})) from None

    def is_bot(self, message: Message) -> bool:
        if message.sender in (self.bot_name, self.user_name):
            return message.sender == self.bot_name
        return folded(message.sender) in (folded(self.bot_name), "bot", "assistant")

    def then(self, sender: str, text: str) -> "Conversation":
        history = [*self.chat_history, {"sender": sender, "message": text}]
        return self.parse(dict(self) | {"chat_history": history})

    def with_history(self, history: list[Message]) -> "Conversation":
        return self.model_copy(update={"chat_history": history})


class Candidate(BaseModel):
    text: str
    reward: float | None = None  # None where there was no choice to make.


class Reply(BaseModel):
    model_input: str
    model_output: str
    input_tokens: int
    candidates: list[Candidate]
    reasoning: str | None = None  # What the model wrote before `model_output`, if it reasoned.
    reasoning_exhausted: bool = False  # It spent its whole budget, and was made to answer from there.


class Chat(BaseModel):
    id: str
    conversation: Conversation
    reference: str | None = None  # The reply that the chat's file gave. No model is shown it.

    @property
    def last_message(self) -> str:
        return self.conversation.chat_history[-1].message


class ChatSet(BaseModel):
    version: str
    chats: list[Chat]  # Shuffled, the same way every time, so that any prefix is a fair sample.


# What a request carries: the chats themselves, their place, or None for the built-in set.
ChatSource = ChatSet | str | None
