"""A judge of battles: its description, what it is shown, its verdict, and its measured record."""

import math
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, FiniteFloat

from paddock.contracts.artifacts import Pinned
from paddock.contracts.conversation import Conversation
from paddock.contracts.request import Needs
from paddock.contracts.status import Winner
from paddock.submission.formatter import Formatter

BUILT_IN_JUDGE = "built-in"  # As a judge's `model`, the fitted judge that comes with Paddock.
RETIRED_DEFAULT = "cross-encoder/ms-marco-MiniLM-L6-v2"  # The default judge and reward of release 0.1.

FITTED_FILE = "judge.json"  # A folder or an S3 prefix with this file is a fitted judge.
FLUENCY_MODEL = Pinned(name="distilbert/distilgpt2", version="2290a62682d06624634c1f46a6ad5be0f47f38aa")
MEANING_MODEL = Pinned(
    name="sentence-transformers/all-MiniLM-L6-v2", version="1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)

_UNKNOWN_PARAMETERS = 10**9
_RUNTIME_GIB = 3  # For torch, a batch's activations, and the two small models of a fitted judge.


class BattleJudge(BaseModel):
    model: str  # A reward model or a fitted judge; with `url`, the endpoint's name for its chat model.
    url: str | None = None
    formatter: Formatter | None = None
    criterion: str | None = None  # What an endpoint is asked to prefer, as a sentence.
    is_default: bool = False  # Whether nobody named it. If so, it retires no model unless it is trusted.
    gpus: int = 0
    parameters: int | None = None  # Of its reward model, once that has been looked at.

    @property
    def needs(self) -> Needs:
        """Return what a stage needs in order to run this judge."""
        if self.url:
            return Needs(judge_key=True, is_long=True)
        parameters = _UNKNOWN_PARAMETERS if self.parameters is None else self.parameters
        # The weights are held in 4 bytes each, also on their way to a GPU, and are read from 2 more.
        held, loading = (math.ceil(parameters * size / 2**30) + _RUNTIME_GIB for size in (4, 6))
        needs = Needs(
            gpus=self.gpus,
            cpu="2",
            disk=f"{held}Gi",
            memory=f"{held}Gi",
            most_memory=f"{loading + 1}Gi",
            is_long=True,
        )
        return replace(needs, hub=True).reading(
            self.model
        )  # A fitted judge reads with two of the Hub's models.


class FittedJudge(BaseModel, extra="forbid"):
    """A fitted judge scores a reply as a weighted sum of its signals."""

    format: Literal[1] = 1  # Raise it with any change to the signals, or to the models that give them.
    weights: dict[str, FiniteFloat]
    over: Pinned | None = None  # A reward model, whose score is the signal `reward`.
    over_formatter: Formatter | None = None

    @property
    def models(self) -> dict[str, Pinned]:
        """Return the models that it reads with, each under the name of its folder in a service."""
        return {"fluency": FLUENCY_MODEL, "meaning": MEANING_MODEL} | (
            {"over": self.over} if self.over else {}
        )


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
