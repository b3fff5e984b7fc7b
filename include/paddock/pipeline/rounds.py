"""A round of judged battles: whose it is, and how it ends without losing a verdict or counting one twice."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy.orm import Session

from paddock.pipeline.stopping import stop_stages
from paddock.pipeline.work import Work
from paddock.registry import battles
from paddock.registry.status import Pool
from paddock.registry.tables import BattleRow
from paddock.stages.contracts import VERDICTS, BattleResult
from paddock.store import Store

DAG, STEP = "run_battles", "battle"

_OWNER = "owner.json"


class _Owner(BaseModel):
    run_id: str


def checkpoint(work: Work) -> Store:
    return work.documents_of("battle-checkpoint")


def begin(work: Work) -> None:
    """Before its battles are added, so that none is ever taken for those of the run before."""
    checkpoint(work).save(_OWNER, _Owner(run_id=work.run.id))


def has_died(work: Work) -> bool:
    owner = checkpoint(work).load(_OWNER, _Owner) if _is_open(work) else None
    return owner is not None and not work.run.is_going(DAG, owner.run_id)


def record(session: Session, fought: BattleResult) -> set[str]:
    """Returns the models whose battles had no verdict yet: an earlier try may have got this far."""
    names = set()
    for verdict in fought.verdicts:
        battle = session.get(BattleRow, verdict.battle_id)
        if battle and battle.winner is None:
            battles.answer(session, battle, *verdict.replies)
            battles.decide(battle, verdict.winner, fought.judge)
            names |= {battle.left, battle.right}
    return names


def end(work: Work, paired_before: datetime) -> None:
    """Keep the verdicts of a stage that was cut short, and drop the battles that it never came to."""
    stop_stages(work, [STEP])
    if not _is_open(work):
        return
    fought = checkpoint(work).load(VERDICTS, BattleResult)
    with work.registry.transaction() as session:
        if fought:
            record(session, fought)
        battles.drop_undecided(session, Pool.JUDGED, paired_before)


def _is_open(work: Work) -> bool:
    with work.registry.reading() as session:
        return bool(battles.undecided(session, Pool.JUDGED))
