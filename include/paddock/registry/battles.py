"""Open battles, give them their verdicts, and read them back."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, delete, func, or_, select, union_all, update
from sqlalchemy.orm import Session

from paddock.contracts.status import Pool, Winner
from paddock.errors import Conflict
from paddock.registry.tables import HAS_CHAT, BattleRow, Json, SubmissionRow
from paddock.system.clock import now


def add(session: Session, group: str, pool: Pool, pair: tuple[str, str], conversation: Json) -> BattleRow:
    """Open a battle. Its id is random, because anyone who knows the id of a person's battle may vote."""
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
        raise Conflict(f"The battle {battle.id} has had its vote.")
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


def results(session: Session, group: str, pool: Pool, *, newest_first: bool = False) -> Iterable[Any]:
    """Return each decided battle as (left, right, winner, left_length, right_length)."""
    columns = (
        BattleRow.left,
        BattleRow.right,
        BattleRow.winner,
        BattleRow.left_length,
        BattleRow.right_length,
    )
    query = select(*columns).where(*_decided(group, pool)).execution_options(yield_per=10_000)
    return session.execute(query.order_by(BattleRow.created_at.desc()) if newest_first else query)


def count(session: Session, group: str | None, pool: Pool | None) -> int:
    """Count the battles that have a verdict."""
    return session.scalar(select(func.count()).select_from(BattleRow).where(*_decided(group, pool))) or 0


def tally_among(session: Session, names: Collection[str], pool: Pool) -> Iterable[Any]:
    """Count the decided battles among these models, as (left, right, winner, count).

    One index holds all of those columns, so no battle's row is read.
    """
    keys = (BattleRow.left, BattleRow.winner, BattleRow.right)
    among = (BattleRow.left.in_(names), *_decided(None, pool))
    found = session.execute(select(*keys, func.count()).where(*among).group_by(*keys))
    return [(left, right, winner, count) for left, winner, right, count in found if right in names]


def votes_on(session: Session, name: str, offset: int, limit: int) -> tuple[list[BattleRow], Counter[str]]:
    """Return a page of people's votes on a model, newest first, and its total wins, losses and ties."""
    outcomes: Counter[str] = Counter()
    for side in (BattleRow.left, BattleRow.right):
        query = select(BattleRow.winner, func.count()).where(side == name, *_decided(None, Pool.PEOPLE))
        for winner, count in session.execute(query.group_by(BattleRow.winner)):
            outcomes["tied" if winner == "tie" else "won" if winner == side.key else "lost"] += count
    sides = union_all(
        *(
            select(BattleRow.id, BattleRow.created_at).where(side == name, *_decided(None, Pool.PEOPLE))
            for side in (BattleRow.left, BattleRow.right)
        )
    ).subquery()
    page = select(sides.c.id).order_by(sides.c.created_at.desc(), sides.c.id).offset(offset).limit(limit)
    rows = select(BattleRow).where(BattleRow.id.in_(page)).order_by(BattleRow.created_at.desc(), BattleRow.id)
    return list(session.scalars(rows)), outcomes


def forget_chats(session: Session, before: datetime, limit: int) -> int:
    """Erase the chats and replies of up to `limit` of people's older battles, and return how many.

    The verdicts and the lengths stay, because ratings need them.
    """
    old = select(BattleRow.id).where(HAS_CHAT, BattleRow.pool == Pool.PEOPLE, BattleRow.created_at < before)
    ids = session.scalars(old.limit(limit)).all()
    erase = update(BattleRow).values(conversation=None, left_reply=None, right_reply=None)
    session.execute(erase.where(BattleRow.id.in_(ids)))
    return len(ids)


def whole(session: Session, group: str | None, pool: Pool | None) -> Iterator[BattleRow]:
    query = select(BattleRow).where(*_decided(group, pool)).order_by(BattleRow.created_at, BattleRow.id)
    return iter(session.scalars(query.execution_options(yield_per=1000)))


def count_since(session: Session, row: SubmissionRow, pool: Pool, since: datetime) -> int:
    own = or_(BattleRow.left == row.id, BattleRow.right == row.id)
    query = select(func.count()).where(*_decided(row.ranking_group, pool), own, BattleRow.created_at >= since)
    return session.scalar(query) or 0


def counts(session: Session) -> dict[tuple[str, Pool], int]:
    """Count the battles that have a verdict, by group and pool."""
    keys = (BattleRow.ranking_group, BattleRow.pool)
    found = session.execute(select(*keys, func.count()).where(*_decided(None, None)).group_by(*keys))
    return {(group, pool): count for group, pool, count in found}


def _decided(group: str | None, pool: Pool | None) -> Iterator[ColumnElement[bool]]:
    yield BattleRow.winner.is_not(None)
    if group:
        yield BattleRow.ranking_group == group
    if pool:
        yield BattleRow.pool == pool
