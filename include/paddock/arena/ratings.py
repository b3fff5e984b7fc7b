"""Ratings on the Elo scale, with their intervals and flags."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from paddock.arena.battles import Battles, Floats, Indices
from paddock.arena.bradley_terry import Z95, Meetings, fit
from paddock.arena.repeats import measure_repeats
from paddock.errors import Refusal

ELO = 400 / math.log(10)  # Points for one unit of log-odds.
CENTRE = 1000.0
DEFAULT_PRIOR = 1.0
MIN_PRIOR, MAX_PRIOR = 1e-6, 1e6  # Beyond these the fit is lost in rounding.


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
    covariance: Floats  # (models, models), in points squared, as if the battles were independent.
    excess: (
        Floats  # (models, models). What shared chats add to that. Where it would take away, it is ignored.
    )
    component: Indices  # (models,). Equal for models that a chain of battles joins.
    chats: Indices  # (models,). How many different chats each met; a battle that stands alone is one.
    duels: Floats  # (models,). How many independent wins and losses each one's battles are worth at most.

    def among(self, names: Iterable[str]) -> "Ratings":
        """Return the ratings of these models only."""
        wanted = set(names)
        return self.at([place for place, row in enumerate(self.rows) if row.name in wanted])

    def at(self, places: list[int]) -> "Ratings":
        """Return the ratings at these places, in this order."""
        square = np.ix_(places, places)
        return Ratings(
            [self.rows[place] for place in places],
            self.covariance[square],
            self.excess[square],
            self.component[places],
            self.chats[places],
            self.duels[places],
        )

    def leads(self) -> tuple[Floats, Floats]:
        """Return how far i is ahead of j in log-odds, and the variance of that: (models, models) each."""
        rating = np.array([row.rating for row in self.rows])
        variance = of_differences(self.covariance) + of_differences(self.excess).clip(0)
        return (rating[:, None] - rating) / ELO, variance / ELO**2


def of_differences(covariance: Floats) -> Floats:
    """Return the variance of i less j: (models, models)."""
    own = np.diag(covariance)
    return own[:, None] + own - 2 * covariance


def rate(battles: Battles, *, prior: float = DEFAULT_PRIOR, control_length: bool = False) -> Ratings:
    """Fit all battles at once, so that the ratings depend on nothing else. `prior` counts imagined ties."""
    if prior != 0 and not MIN_PRIOR <= prior <= MAX_PRIOR:
        raise Refusal(f"prior: must be 0, or from {MIN_PRIOR:f} to {MAX_PRIOR:,.0f}.")
    if not battles.names:
        square, counts = np.zeros((0, 0)), np.zeros(0, dtype=np.intp)
        return Ratings([], square, square, counts, counts, np.zeros(0))
    beat, tied = battles.tally()
    wins, losses, ties = beat.sum(axis=1), beat.sum(axis=0), tied.sum(axis=1)
    played = wins + losses + ties
    component, flags = _standing(beat + tied, played)
    if prior == 0 and any(flags):
        raise Refusal(_no_maximum(battles.names, flags))

    if control_length:
        real = np.flatnonzero(battles.left != battles.right)
        fitted = fit(Meetings.one_by_one(battles, real, control_length=True), prior)
    else:
        fitted = fit(Meetings.by_pair(beat, tied), prior)
    repeats = measure_repeats(battles, fitted, played, ties)
    sound = np.array([not own for own in flags])
    basis = next(kind for kind in (sound, played > 0, played == 0) if kind.any())  # These average CENTRE.
    rating = CENTRE + ELO * (fitted.theta[:-1] - fitted.theta[:-1][basis].mean())
    covariance, excess = (ELO**2 * _centred(each, basis) for each in (fitted.covariance, repeats.excess))
    margin = Z95 * np.sqrt(np.diag(covariance).clip(0) + np.diag(excess).clip(0))

    columns = (rating, rating - margin, rating + margin, played, wins, ties)
    rows = list(map(Rating, battles.names, *(column.tolist() for column in columns), flags))
    order = sorted(range(len(rows)), key=lambda i: (-round(rows[i].rating, 6), rows[i].name))
    return Ratings(rows, covariance, excess, component, repeats.chats, repeats.duels).at(order)


def _centred(covariance: Floats, basis: Indices) -> Floats:
    """Return the covariance of the strengths' distances from the average of the models in `basis`."""
    weights = basis / basis.sum()
    shared = covariance @ weights
    centred: Floats = covariance - shared - shared[:, None] + weights @ shared
    return centred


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


def _no_maximum(names: list[str], flags: list[list[str]]) -> str:
    flagged = [f"{name[:80]} ({', '.join(own)})" for name, own in zip(names, flags, strict=True) if own]
    more = f" and {len(flagged) - 5:,} more" if len(flagged) > 5 else ""
    return (
        f"prior: with 0, maximum likelihood has no finite rating for {', '.join(flagged[:5])}{more}. "
        f"Use a prior above 0, such as the default of {DEFAULT_PRIOR:g}."
    )
