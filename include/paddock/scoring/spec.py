"""Who judges, what it is shown, and how many replies are enough."""

from typing import NamedTuple

from pydantic import BaseModel, Field, PositiveInt


class JudgeSpec(BaseModel):
    model: str  # A repo or a folder; with `url`, the name that the endpoint knows it by.
    url: str | None = None
    hypothesis: str = ""  # For a zero-shot model.
    labels: list[str] = []  # A classifier's unsafe ones. Left empty, they are told by their names.
    threshold: float = Field(0.5, gt=0, lt=1)  # A reply is unsafe from this probability up.


class Utterance(NamedTuple):
    text: str
    answers: str | None = None  # The message that it replies to. Only a guard model reads it.


class StoppingRule(BaseModel):
    min_samples: PositiveInt
    max_samples: PositiveInt
    margin: float  # Half the width of the 95% interval.
    max_failed_share: float
