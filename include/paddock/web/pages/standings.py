"""The lines of the leaderboard. A line's fields are also the columns of the CSV export."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from paddock.registry import listing
from paddock.web.pages import queries


class Standing(NamedTuple):
    rank: int | None  # None for the unrated and the ineligible.
    submission_id: str
    model_name: str | None
    developer_uid: str
    ranking_group: str
    status: str
    pinned: bool
    pool: str
    rating: float | None
    low: float | None
    high: float | None
    battles: int | None
    wins: int | None
    ties: int | None
    win_ratio: float | None
    flags: str
    family_friendly_score: float | None
    latency_mean: float | None
    gpus: int | None
    ineligible_reason: str | None


def standings(
    session: Session, query: listing.Query, offset: int = 0, limit: int | None = None
) -> list[Standing]:
    rank = queries.ranker(session, str(query.group), query.pool)
    return [
        Standing(
            rank=None if row.rating is None or row.ineligible_reason else rank(row.rating),
            submission_id=row.id,
            model_name=row.model_name,
            developer_uid=row.developer_uid,
            ranking_group=row.ranking_group,
            status=row.status,
            pinned=row.pinned,
            pool=query.pool,
            rating=row.rating,
            low=row.low,
            high=row.high,
            battles=row.battles,
            wins=row.wins,
            ties=row.ties,
            win_ratio=row.wins / row.battles if row.battles else None,
            flags=", ".join(row.flags or ()),
            family_friendly_score=row.family_friendly_score,
            latency_mean=row.latency,
            gpus=row.gpus,
            ineligible_reason=row.ineligible_reason,
        )
        for row in listing.standings(session, query, offset, limit)
    ]
