"""The descriptions of the two judges: one for a reply's safety, and one for battles."""

from pydantic import BaseModel, Field

from paddock.submission.formatter import Formatter


class JudgeSpec(BaseModel):
    model: str  # A repo or a folder; with `url`, the name that the endpoint knows it by.
    url: str | None = None
    hypothesis: str = ""  # For a zero-shot model.
    labels: list[str] = []  # A classifier's unsafe ones. Left empty, they are told by their names.
    threshold: float = Field(0.5, gt=0, lt=1)  # A reply is unsafe from this probability up.


class BattleJudge(BaseModel):
    model: str  # A reward model; with `url`, the name that the endpoint knows a chat model by.
    url: str | None = None
    formatter: Formatter | None = None
