"""The registry queries that only the pages use."""

from bisect import bisect_right
from collections.abc import Callable

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from paddock.contracts.status import Pool, Status
from paddock.registry.tables import AliasRow, RatingRow, SubmissionRow


def ranker(session: Session, group: str, pool: Pool) -> Callable[[float], int]:
    """Return a function that gives a rating's rank among the group's eligible models.

    The rank does not depend on how a list is filtered.
    """
    eligible = select(SubmissionRow.id).filter_by(ranking_group=group, ineligible_reason=None)
    query = select(RatingRow.rating).filter_by(ranking_group=group, pool=pool)
    ratings = sorted(session.connection().scalars(query.where(RatingRow.name.in_(eligible))).all())
    return lambda rating: 1 + len(ratings) - bisect_right(ratings, rating)


def aliases(session: Session) -> dict[str, list[str]]:
    """Map each submission's id to its stable names."""
    found: dict[str, list[str]] = {}
    for alias in session.scalars(select(AliasRow).order_by(AliasRow.name)):
        found.setdefault(alias.submission_id, []).append(alias.name)
    return found


def down(session: Session) -> set[str]:
    deployed = select(SubmissionRow.id).filter_by(status=Status.DEPLOYED)
    return set(session.scalars(deployed.where(SubmissionRow.down.is_not(None))))


def deployed(session: Session) -> list[Row[tuple[str, str | None, str, str | None]]]:
    """List the deployed submissions, newest first."""
    row = SubmissionRow
    query = select(row.id, row.model_name, row.ranking_group, row.ineligible_reason)
    return list(session.execute(query.filter_by(status=Status.DEPLOYED).order_by(row.created_at.desc())))


def newest(session: Session, count: int) -> list[str]:
    return list(
        session.scalars(select(SubmissionRow.id).order_by(SubmissionRow.created_at.desc()).limit(count))
    )
