"""Choose the next battles: those that most reduce the doubt about which models stay."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, ndtr

from paddock.arena.battles import Floats, Indices
from paddock.arena.ratings import ELO, Ratings, of_differences

_LEAST_DOUBT = 0.02  # So that a clear loser still gets the battles that retire it, and no model goes unseen.


def choose_pairs(
    ratings: Ratings, live: Sequence[str], keep: int, count: int, rng: np.random.Generator
) -> list[tuple[str, str]]:
    """Choose `count` pairs of live models, as (left, right) in random order.

    There are none if fewer than two models are live.
    """
    field = ratings.among(live)
    names = [row.name for row in field.rows]
    if unrated := set(live).difference(names):
        raise ValueError(f"{min(unrated)} is live but not rated. Name it in Battles.of(rows, names).")
    if len(names) < 2 or count < 1:
        return []
    worth = _worth(field, min(keep, len(names) - 1), count)
    pairs = _bridges(worth, field.component, count, rng)
    pairs += _draw(worth, count - len(pairs), rng)
    return [(names[left], names[right]) for left, right in pairs]


def _worth(field: Ratings, keep: int, count: int) -> Floats:
    """Return the doubt that a battle of i and j would remove: (models, models), symmetric, diagonal 0.

    Each model poses one question: is it better than the nearest model on the other side of the cut? A battle
    is worth the share of each answer's variance that it removes, times the chance that the answer is wrong.
    What shared chats add to the variance makes an answer more doubtful, but no battle on them removes it.
    """
    lead, variance = field.leads()
    model = np.arange(len(lead))
    rival = np.where(model < keep, keep, keep - 1)
    spread = variance[model, rival]
    doubt = ndtr(-np.abs(lead[model, rival]) / np.sqrt(spread)) + _LEAST_DOUBT

    bearing = (field.covariance - field.covariance[rival]) / ELO**2  # (questions, models)
    overlap = bearing.T @ (bearing * (doubt / spread)[:, None])
    removed = np.diag(overlap)[:, None] + np.diag(overlap) - 2 * overlap
    # A pair's battles repeat each other, so each is valued as one of a model's share of the batch.
    information = (expit(lead) * expit(-lead)).clip(1e-9) * max(1, count / len(lead))
    worth: Floats = (
        removed.clip(0) * information / (1 + information * of_differences(field.covariance) / ELO**2)
    )
    return worth


def _bridges(
    worth: Floats, component: Indices, count: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Draw up to `count` pairs, each of which joins two groups of models that have never met."""
    pairs: list[tuple[int, int]] = []
    while len(pairs) < count and (apart := component[:, None] != component).any():
        [(left, right)] = _draw((worth + 1e-12) * apart, 1, rng)
        component = np.where(component == component[left], component[right], component)
        pairs.append((left, right))
    return pairs


def _draw(worth: Floats, count: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Draw pairs in proportion to their worth. `worth` is symmetric, so the sides are random too."""
    left, right = np.divmod(rng.choice(worth.size, count, p=worth.ravel() / worth.sum()), len(worth))
    return list(zip(left.tolist(), right.tolist(), strict=True))
