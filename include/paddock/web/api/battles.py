"""Battles with their verdicts, and rounds of judged ones."""

from typing import Annotated

from fastapi import APIRouter, Query

from paddock.contracts.api import Battle, BattleList, RunReport
from paddock.contracts.judges import Case, JudgeRecord
from paddock.contracts.status import Pool
from paddock.web.access import Me
from paddock.web.api.chats import ModelId
from paddock.web.api.paging import Paging

router = APIRouter(tags=["Battles"])


class _StrictRecord(JudgeRecord, extra="forbid", title="NewJudgeRecord"):
    """A posted record may have no unknown key."""


@router.get("/models/{submission_id}/battles")
def battles_of(
    me: Me,
    submission_id: ModelId,
    paging: Paging,
    rival: Annotated[str | None, Query(description="Only those against this model.")] = None,
    pool: Annotated[Pool | None, Query(description="If not the deciding one.")] = None,
    judge: Annotated[str | None, Query(description="If not the one that its rating rests on.")] = None,
) -> BattleList:
    """List the model's battles, losses first. Only admins and PADDOCK_CHAT_READERS see people's chats."""
    found = me.battles_of(
        submission_id, rival=rival, pool=pool, judge=judge, offset=paging.offset, limit=paging.limit
    )
    paging.announce(found.total)
    return found


@router.post("/battles/start")
def start_battles(me: Me, group: str | None = None, count: int | None = None) -> RunReport:
    """Start a round of judged battles. It is for admins, and the run has its progress."""
    return me.start_battles(group, count=count)


@router.post("/battles/rejudge")
def rejudge(me: Me, group: str = "single") -> RunReport:
    """Have the group's judge read its stored replies. It is for admins, and the run has its progress."""
    return me.rejudge(group)


@router.get("/battles/{battle_id}")
def get_battle(me: Me, battle_id: str) -> Battle:
    """Return a battle's chat, both replies, its verdict and the reason."""
    return me.battle(battle_id)


@router.get("/judge/cases")
def people_cases(me: Me) -> list[Case]:
    """Return people's latest votes, to check a judge on. It is for admins and PADDOCK_CHAT_READERS."""
    return me.people_cases()


@router.post("/judge/record")
def keep_judge_record(me: Me, record: _StrictRecord) -> JudgeRecord:
    """Replace the record of a judge that has judged here. It is for admins."""
    me.keep_judge_record(record)
    return record
