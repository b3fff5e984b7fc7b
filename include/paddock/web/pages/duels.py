"""Work out what each pool's battles say of one model against another."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy.orm import Session

from paddock.contracts.record import Record
from paddock.contracts.status import Pool
from paddock.registry import battles, judges

if TYPE_CHECKING:
    from paddock.arena.head_to_head import HeadToHead


class Share(NamedTuple):
    expected: float
    low: float
    high: float


@dataclass(frozen=True)
class Duel:
    """Every figure is of the first model."""

    pool: Pool
    met: "HeadToHead"  # Their battles with each other.
    by_ratings: Share | None  # What their battles with all rivals predict, if that tells the two apart.


def duels(session: Session, first: Record, second: Record, deciding: Pool) -> list[Duel]:
    """Return the deciding pool's duel, and then the other pool's if it has anything to say."""
    from paddock.arena.head_to_head import head_to_head  # It brings scipy, which other pages do without.

    found = []
    for pool in sorted(Pool, key=lambda pool: pool != deciding):
        judge = judges.last_rated(session, first.ranking_group or "single", pool)
        scores = battles.scores_against(session, first.submission_id, second.submission_id, pool, judge)
        found.append(Duel(pool, head_to_head(scores), _by_ratings(first, second, pool)))
    return [duel for duel in found if duel.pool == deciding or duel.met.chats or duel.by_ratings]


def _by_ratings(first: Record, second: Record, pool: Pool) -> Share | None:
    """Predict the first model's share of wins, if the ratings are on one scale and their intervals apart.

    The interval pairs each end of one rating's with the other's opposite end, so it errs on the wide side.
    """
    ours, theirs = first.ratings.get(pool), second.ratings.get(pool)
    if not (ours and theirs) or (first.ranking_group, ours["judge"]) != (
        second.ranking_group,
        theirs["judge"],
    ):
        return None
    if "disconnected" in ours["flags"] + theirs["flags"]:
        return None
    leads = (ours["rating"] - theirs["rating"], ours["low"] - theirs["high"], ours["high"] - theirs["low"])
    share = Share(*(1 / (1 + 10 ** (-lead / 400)) for lead in leads))
    return None if share.low <= 0.5 <= share.high else share
