"""The text that a safety judge rates."""

from typing import NamedTuple


class Utterance(NamedTuple):
    text: str
    answers: str | None = None  # The message that it replies to. Only a guard model reads it.
