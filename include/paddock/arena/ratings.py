"""Ratings on the Elo scale, with their intervals and flags."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from paddock.arena.battles import Battles, Floats, Indices
from paddock.arena.bradley_terry import Meetings, fit
from paddock.errors import Refusal

ELO = 400 / math.log(10)  # Points for one unit of log-odds.
CENTRE = 1000.0
DEFAULT_PRIOR = 1.0
MIN_PRIOR, MAX_PRIOR = 1e-6, 1e6  # Beyond these the fit is lost in rounding.
_Z95 = 1.959964


@dataclass(frozen=True)
class Rating:
    name: str
    rating: float
    low: float
    high: float
    battles: int
    wins: int
    ties: int
    flags: list[str]


@dataclass(frozen=True)
class Ratings:
    rows: list[Rating]  # Best first. The arrays are in the same order.
    covariance: Floats  # (models, models), in points squared.
    component: Indices  # (models,). Equal for models that a chain of battles joins.

    def among(self, names: Iterable[str]) -> "Ratings":
        """Return the ratings of these models only."""
        wanted = set(names)
        kept = [place for place, row in enumerate(self.rows) if row.name in wanted]
        return Ratings(
            [self.rows[place] for place in kept], self.covariance[kept][:, kept], self.component[kept]
        )

    def leads(self) -> tuple[Floats, Floats]:
        """Return how far i is ahead of j in log-odds, and the variance of that: (models, models) each."""
        rating, own = np.array([row.rating for row in self.rows]), np.diag(self.covariance)
        return (rating[:, None] - rating) / ELO, (own[:, None] + own - 2 * self.covariance) / ELO**2


def rate(
    battles: Battles,
    *,
    prior: float = DEFAULT_PRIOR,
    control_length: bool = False,
    anchors: Mapping[str, float] | None = None,
) -> Ratings:
    """Fit all battles at once. `prior` counts imagined ties; `anchors` are the previous fit's ratings."""
    if prior != 0 and not MIN_PRIOR <= prior <= MAX_PRIOR:
        raise Refusal(f"prior: must be 0, or from {MIN_PRIOR:f} to {MAX_PRIOR:,.0f}.")
    if not battles.names:
        return Ratings([], np.zeros((0, 0)), np.zeros(0, dtype=np.intp))
    beat, tied = battles.tally()
    wins, losses, ties = beat.sum(axis=1), beat.sum(axis=0), tied.sum(axis=1)
    played = wins + losses + ties
    component, flags = _standing(beat + tied, played)
    if prior == 0 and any(flags):
        raise Refusal(_no_maximum(battles.names, flags))

    strength, covariance = fit(_one_by_one(battles) if control_length else _by_pair(beat, tied), prior)
    previous = np.array([(anchors or {}).get(name, np.nan) for name in battles.names])
    rating, weights = _place(ELO * strength, previous, played, np.array([not own for own in flags]))
    shared = covariance @ weights
    covariance = ELO**2 * (covariance - shared - shared[:, None] + weights @ shared)
    margin = _Z95 * np.sqrt(np.diag(covariance).clip(0))

    columns = (rating, rating - margin, rating + margin, played, wins, ties)
    rows = list(map(Rating, battles.names, *(column.tolist() for column in columns), flags))
    order = sorted(range(len(rows)), key=lambda i: (-round(rows[i].rating, 6), rows[i].name))
    return Ratings([rows[i] for i in order], covariance[order][:, order], component[order])


def _by_pair(beat: Indices, tied: Indices) -> Meetings:
    """Build one row for each pair that met, so that the fit's cost does not grow with the battles."""
    left, right = np.nonzero(np.triu(beat + beat.T + tied))
    won, lost, even = beat[left, right], beat[right, left], tied[left, right]
    count = (won + lost + even).astype(np.float64)
    return Meetings(len(beat), left, right, count, won + even / 2, won + even / 4, np.zeros(len(left)))


def _one_by_one(battles: Battles) -> Meetings:
    """Build one row for each battle. Replies of unknown length count as equally long."""
    longer = np.zeros(len(battles))
    if battles.left_length is not None and battles.right_length is not None:
        total = battles.left_length + battles.right_length
        np.divide(battles.left_length - battles.right_length, total, out=longer, where=total > 0)
    real = battles.left != battles.right
    left, right, score = battles.left[real], battles.right[real], battles.score[real]
    return Meetings(len(battles.names), left, right, np.ones(len(score)), score, score**2, longer[real])


def _standing(scored: Indices, played: Indices) -> tuple[Indices, list[list[str]]]:
    """Return each model's component and flags.

    `scored` (models, models) is nonzero where i beat or tied with j.
    """
    graph = csr_array(scored.astype(np.float64))
    component = connected_components(graph, connection="weak")[1]
    circle = connected_components(graph, connection="strong")[1]
    joined = component == np.bincount(component, played).argmax()
    inner = circle == np.bincount(circle, played * joined).argmax()
    winless, unbeaten = ~scored.any(axis=1), ~scored.any(axis=0)
    marks = {
        "winless": winless,
        "unbeaten": unbeaten,
        "disconnected": ~joined,
        "one-sided": joined & ~inner & ~winless & ~unbeaten,
    }
    flags = [
        [flag for flag, on in marks.items() if on[i]] if n else ["no battles"] for i, n in enumerate(played)
    ]
    return component, flags


def _place(points: Floats, previous: Floats, played: Indices, sound: Indices) -> tuple[Floats, Floats]:
    """Shift the points to line up with the previous ratings, or to centre on `CENTRE` if there are none.

    Also return the weights (models,) of the average from which the intervals are measured.
    """
    anchored = np.isfinite(previous) & (played > 0)
    basis = next(kind for kind in (anchored & sound, anchored, sound, played > 0, played == 0) if kind.any())
    if not anchored.any():
        return points - points[basis].mean() + CENTRE, basis / basis.sum()
    # A median, because a mean would move everyone a little each time that a newcomer finds its level.
    shift = _median((previous - points)[basis], played[basis])
    return points + shift, basis * played / played[basis].sum()


def _median(values: Floats, weights: Indices) -> float:
    """Return the weighted median, taken midway where the weights split evenly, as two models' always do.

    Taking the lower value there would sink the scale over time.
    """
    lower, negated_upper = np.quantile([values, -values], 0.5, axis=1, weights=weights, method="inverted_cdf")
    return float(lower - negated_upper) / 2


def _no_maximum(names: list[str], flags: list[list[str]]) -> str:
    flagged = [f"{name[:80]} ({', '.join(own)})" for name, own in zip(names, flags, strict=True) if own]
    more = f" and {len(flagged) - 5:,} more" if len(flagged) > 5 else ""
    return (
        f"prior: with 0, maximum likelihood has no finite rating for {', '.join(flagged[:5])}{more}. "
        f"Use a prior above 0, such as the default of {DEFAULT_PRIOR:g}."
    )
