"""The request and the result of the stage that holds judged battles."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ByteSize, Field, TypeAdapter

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import BattleJudge, JudgeRecord, Verdict
from paddock.contracts.request import Needs, Request

VERDICTS = "judged.json"  # The result so far, at the request's `resume_uri`.


class Pairing(BaseModel):
    """A pairing has two services that are to answer its chat, or else two stored replies, left first."""

    battle_id: str
    conversation: Conversation
    predict_urls: list[str] = []
    replies: list[str] = []
    judged_by: list[str] = []  # The judges that have seen the stored replies, and are not asked again.


class Docket(BaseModel):
    """A docket lists the pairings that go before one judge."""

    judge: BattleJudge
    pairings: list[Pairing]


class BattleRequest(Request):
    stage: Literal["battle"] = "battle"
    dockets: list[Docket]
    measured: list[str] = Field([])  # The judges that have a record. Any other is given one.
    concurrency: int
    timeout: float
    resume_uri: str | None = None  # A prefix in the store that outlives a try.

    @property
    def needs(self) -> Needs:
        """Ask for every judge's secrets, and for room for the largest, since they are loaded in turn."""
        each = [docket.judge.needs for docket in self.dockets]
        largest = max(each, key=lambda needs: TypeAdapter(ByteSize).validate_python(f"{needs.most_memory}B"))
        most = {
            name: max(getattr(needs, name) for needs in each) for name in ("hub", "s3", "judge_key", "gpus")
        }
        return replace(largest, **most).reading(self.resume_uri)


class TryJudgeRequest(Request):
    stage: Literal["try_judge"] = "try_judge"
    judge: BattleJudge

    @property
    def needs(self) -> Needs:
        return self.judge.needs


class OpenedJudge(BaseModel):
    spec: BattleJudge
    name: str
    record: JudgeRecord | None = None  # Only if this stage has measured it.


class Judged(BaseModel):
    battle_id: str
    replies: list[str]  # Empty if they were stored already.
    judge: str
    verdict: Verdict


class BattleResult(BaseModel):
    judges: list[OpenedJudge] = []
    verdicts: list[Judged] = []
    problems: list[str] = []  # One for each battle that is void.
    given_up: list[str] = []  # The URLs that failed again and again.
