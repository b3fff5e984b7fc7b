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
    owner = _owner(work)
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
    if _owner(work) is None:  # Without its checkpoint, as when a mount is lost, a later look must decide.
        return
    fought = checkpoint(work).load(VERDICTS, BattleResult)
    with work.registry.transaction() as session:
        if fought:
            record(session, fought)
        battles.drop_undecided(session, Pool.JUDGED, paired_before)


def _owner(work: Work) -> _Owner | None:
    """Of the round that is open, if one is."""
    with work.registry.reading() as session:
        is_open = bool(battles.undecided(session, Pool.JUDGED))
    return checkpoint(work).load(_OWNER, _Owner) if is_open else None
