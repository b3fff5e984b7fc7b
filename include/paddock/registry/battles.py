"""Open battles, give them their verdicts, and read them back."""

import secrets
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, delete, func, or_, select, update
from sqlalchemy.orm import Session

from paddock.errors import Refusal
from paddock.registry.status import Pool
from paddock.registry.tables import BattleRow, Json, SubmissionRow, now

Winner = Literal["left", "right", "tie"]


def add(session: Session, group: str, pool: Pool, pair: tuple[str, str], conversation: Json) -> BattleRow:
    """Its id is random: whoever knows that of a person's battle may vote on it."""
    left, right = pair
    battle = BattleRow(
        id=secrets.token_hex(12),
        ranking_group=group,
        pool=pool,
        left=left,
        right=right,
        conversation=conversation,
    )
    session.add(battle)
    return battle


def answer(session: Session, battle: BattleRow, left_reply: str, right_reply: str) -> None:
    battle.left_reply, battle.left_length = left_reply, len(left_reply)
    battle.right_reply, battle.right_length = right_reply, len(right_reply)
    both = SubmissionRow.id.in_([battle.left, battle.right])
    session.execute(update(SubmissionRow).where(both).values(used_at=now()))


def decide(battle: BattleRow, winner: Winner, voter: str) -> None:
    if battle.winner is not None:
        raise Refusal(f"The battle {battle.id} has had its vote.")
    battle.winner, battle.voter, battle.decided_at = winner, voter, now()


def undecided(session: Session, pool: Pool) -> list[BattleRow]:
    query = select(BattleRow).where(BattleRow.pool == pool, BattleRow.winner.is_(None))
    return list(session.scalars(query.order_by(BattleRow.created_at)))


def drop_undecided(session: Session, pool: Pool, before: datetime) -> None:
    session.execute(
        delete(BattleRow).where(
            BattleRow.pool == pool, BattleRow.winner.is_(None), BattleRow.created_at <= before
        )
    )


def results(session: Session, group: str, pool: Pool) -> Iterable[Any]:
    """Each as (left, right, winner, left_length, right_length)."""
    columns = (
        BattleRow.left,
        BattleRow.right,
        BattleRow.winner,
        BattleRow.left_length,
        BattleRow.right_length,
    )
    return session.execute(select(*columns).where(*_decided(group, pool)).execution_options(yield_per=10_000))


def whole(session: Session, group: str | None, pool: Pool | None) -> Iterator[BattleRow]:
    query = select(BattleRow).where(*_decided(group, pool)).order_by(BattleRow.created_at, BattleRow.id)
    return iter(session.scalars(query.execution_options(yield_per=1000)))


def count_since(session: Session, row: SubmissionRow, pool: Pool, since: datetime) -> int:
    own = or_(BattleRow.left == row.id, BattleRow.right == row.id)
    query = select(func.count()).where(*_decided(row.ranking_group, pool), own, BattleRow.created_at >= since)
    return session.scalar(query) or 0


def counts(session: Session) -> dict[tuple[str, Pool], int]:
    """Of the battles with a verdict, by group and pool."""
    keys = (BattleRow.ranking_group, BattleRow.pool)
    found = session.execute(select(*keys, func.count()).where(*_decided(None, None)).group_by(*keys))
    return {(group, pool): count for group, pool, count in found}


def _decided(group: str | None, pool: Pool | None) -> Iterator[ColumnElement[bool]]:
    yield BattleRow.winner.is_not(None)
    if group:
        yield BattleRow.ranking_group == group
    if pool:
        yield BattleRow.pool == pool
