"""A judge of battles: its description, what it is shown, its verdict, and its measured record."""

from typing import Literal

from pydantic import BaseModel

from paddock.contracts.conversation import Conversation
from paddock.contracts.request import Needs
from paddock.contracts.status import Winner
from paddock.submission.formatter import Formatter


class BattleJudge(BaseModel):
    model: str  # A reward model; with `url`, the name that the endpoint knows a chat model by.
    url: str | None = None
    formatter: Formatter | None = None
    criterion: str | None = None  # What an endpoint is asked to prefer, as a sentence.

    @property
    def needs(self) -> Needs:
        """Return what a stage needs in order to run this judge."""
        needs = Needs(judge_key=bool(self.url), is_long=True)
        return needs.reading(None if self.url else self.model)


class Case(BaseModel):
    """A case is what a judge is shown: one chat and two replies to it."""

    conversation: Conversation
    left_reply: str
    right_reply: str
    winner: Winner | None = None  # People's vote, if there is one. No judge is shown it.


class Verdict(BaseModel):
    winner: Winner
    scores: tuple[float, float] | None = None  # Left, then right, from a judge that scores replies.
    reason: str = ""
    flipped: bool = False  # Whether an endpoint changed its mind when the replies changed places.


class JudgeRecord(BaseModel):
    """A judge's record says how it did against people's votes and against the probes."""

    judge: str  # Its name, as its verdicts are stored.
    source: Literal["file", "people", "built-in"]  # Where the cases came from.
    votes: int  # The cases in which people chose a side.
    agreement: float | None
    interval: tuple[float, float] | None  # Of the agreement, at 95%, with the chat as the unit.
    longer_agreement: float | None
    probes: dict[str, float]  # The share of each probe that the sound reply won.
    flips: float | None = None  # For an endpoint, the share of verdicts that the order flipped.
    trusted: bool
    summary: str  # The record in a sentence or two, with the cause if the judge is not trusted.
