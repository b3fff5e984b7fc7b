"""The request and the result of the stage that holds judged battles."""

from typing import Literal

from pydantic import BaseModel

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import BattleJudge
from paddock.contracts.request import Needs, Request


class Pairing(BaseModel):
    battle_id: str
    conversation: Conversation
    predict_urls: tuple[str, str]  # Left, then right.


class BattleRequest(Request):
    stage: Literal["battle"] = "battle"
    pairings: list[Pairing]
    judge: BattleJudge
    concurrency: int
    timeout: float
    resume_uri: str | None = None  # A prefix in the store that outlives a try.

    @property
    def needs(self) -> Needs:
        return self.judge.needs.reading(self.resume_uri)


class Verdict(BaseModel):
    battle_id: str
    replies: tuple[str, str]
    winner: Literal["left", "right", "tie"]


VERDICTS = "verdicts.json"  # The result so far, at the request's `resume_uri`.


class BattleResult(BaseModel):
    judge: str
    verdicts: list[Verdict]
    problems: list[str]  # One for each battle that is void.
    given_up: list[str] = []  # The URLs that failed again and again.
