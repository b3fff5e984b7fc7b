"""Find tournaments, and say which submissions and ranking groups are theirs."""

import difflib

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from paddock.errors import NotFound
from paddock.registry.tables.tournaments import SeatRow, TournamentRow


def find(session: Session, name: str) -> TournamentRow | None:
    return session.scalar(select(TournamentRow).filter_by(name=name))


def get(session: Session, name: str) -> TournamentRow:
    if row := find(session, name):
        return row
    nearest = difflib.get_close_matches(name[:128], groups(session), n=1)
    hint = f"Did you mean {nearest[0]}?" if nearest else "`paddock tournament list` shows them all."
    raise NotFound(f"There is no tournament {name[:200]}. {hint}")


def newest_first(session: Session, offset: int = 0, limit: int | None = None) -> list[TournamentRow]:
    ordered = select(TournamentRow).order_by(TournamentRow.created_at.desc(), TournamentRow.id)
    return list(session.scalars(ordered.offset(offset).limit(limit)))


def count(session: Session) -> int:
    return session.scalars(select(func.count(TournamentRow.id))).one()


def unended(session: Session) -> list[TournamentRow]:
    """Return the tournaments that are running, or have yet to free what they took."""
    return list(session.scalars(select(TournamentRow).where(TournamentRow.ended_at.is_(None))))


def groups(session: Session) -> set[str]:
    """Return the ranking groups of tournaments, which scheduled battles and retirement leave alone."""
    return set(session.scalars(select(TournamentRow.name)))


def entrants(session: Session) -> set[str]:
    """Return the ids of the submissions that play in a tournament that has not ended."""
    query = select(SeatRow.submission_id).join(TournamentRow).where(TournamentRow.ended_at.is_(None))
    return set(session.scalars(query))
