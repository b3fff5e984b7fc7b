"""Who judges battles."""

from pydantic import BaseModel

from paddock.submission.formatter import Formatter


class BattleJudge(BaseModel):
    model: str  # A reward model; with `url`, the name that the endpoint knows a chat model by.
    url: str | None = None
    formatter: Formatter | None = None
