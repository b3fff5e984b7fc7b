"""The Bradley-Terry fit, in natural log-odds: P(left wins) = expit(left's strength - right's + bias)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from paddock.arena.battles import Battles, Floats, Indices

Z95 = 1.959964
_TOLERANCE = 1e-12  # The fit stops when one more step would gain less log-likelihood than this.
_MAX_STEPS = 200


@dataclass(frozen=True)
class Meetings:
    """Battles that the model cannot tell apart share a row. All arrays have shape (rows,)."""

    models: int
    left: Indices
    right: Indices
    count: Floats
    points: Floats  # The sum of left's scores,
    squares: Floats  # and of their squares.
    longer: Floats  # How much longer left's reply was, from -1 to 1. The bias is a multiple of it.

    @classmethod
    def by_pair(cls, beat: Indices, tied: Indices) -> "Meetings":
        """Build one row for each pair that met, so that the fit's cost does not grow with the battles."""
        left, right = np.nonzero(np.triu(beat + beat.T + tied))
        won, lost, even = beat[left, right], beat[right, left], tied[left, right]
        count = (won + lost + even).astype(np.float64)
        return cls(len(beat), left, right, count, won + even / 2, won + even / 4, np.zeros(len(left)))

    @classmethod
    def one_by_one(cls, battles: Battles, chosen: Indices, *, control_length: bool) -> "Meetings":
        """Build one row for each chosen battle. Replies of unknown length count as equally long."""
        left, right, score = battles.left[chosen], battles.right[chosen], battles.score[chosen]
        longer = np.zeros(len(score))
        if control_length and battles.left_length is not None and battles.right_length is not None:
            one, other = battles.left_length[chosen], battles.right_length[chosen]
            np.divide(one - other, one + other, out=longer, where=one + other > 0)
        return cls(len(battles.names), left, right, np.ones(len(score)), score, score**2, longer)

    def margins(self, theta: Floats) -> Floats:
        """Return X @ theta, where theta (models + 1,) is the strengths and then the worth of length."""
        return theta[self.left] - theta[self.right] + float(theta[-1]) * self.longer

    def totals(self, values: Floats) -> Floats:
        """Return X.T @ values: (models + 1,)."""
        net = np.bincount(self.left, values, self.models) - np.bincount(self.right, values, self.models)
        return np.append(net, values @ self.longer)

    def gram(self, weights: Floats) -> Floats:
        """Return X.T @ diag(weights) @ X: (models + 1, models + 1)."""
        size = self.models + 1
        links = np.bincount(self.left * size + self.right, weights, size * size).reshape(size, size)
        links = links + links.T
        gram: Floats = np.diag(links.sum(axis=1)) - links.astype(np.float64)
        gram[-1] = gram[:, -1] = self.totals(weights * self.longer)
        return gram

    def per_model(self, values: Floats) -> Floats:
        """Sum the values over each model's battles, on either side: (models,)."""
        both = np.bincount(self.left, values, self.models) + np.bincount(self.right, values, self.models)
        return both.astype(np.float64)


@dataclass(frozen=True)
class Fit:
    """The strengths and their covariance are known only up to a common shift."""

    theta: Floats  # (models + 1,): the strengths, and then the worth of length.
    covariance: Floats  # (models, models), if the battles are independent.
    inverse: Floats  # (models + 1, models + 1), of the likelihood's curvature.
    information: Floats  # (models,): the sum of p(1 - p) over each model's battles.


def fit(meetings: Meetings, prior: float) -> Fit:
    """Find the likeliest strengths by Newton's method.

    Each model is given `prior` ties with a model of strength 0. With none, the maximum must exist.
    """
    # The worth of length always has one such tie, since lengths may be equal, or say nothing but who played.
    ties = np.append(np.full(meetings.models, float(prior)), 1.0)
    theta = np.zeros(meetings.models + 1)
    loss = _loss(meetings, ties, theta)
    for _ in range(_MAX_STEPS):
        chance, alone = expit(meetings.margins(theta)), expit(theta)
        slope = meetings.totals(meetings.points - meetings.count * chance) + ties * (0.5 - alone)
        held = _held(ties * alone * (1 - alone), prior)
        curvature = meetings.gram(meetings.count * chance * (1 - chance)) + held
        step = np.linalg.solve(curvature, slope)
        if slope @ step < _TOLERANCE:
            theta += step
            break
        # Newton's step overshoots where the likelihood is nearly flat. The slack is for rounding.
        while (tried := _loss(meetings, ties, theta + step)) > loss * (1 + 1e-12):
            step /= 2
        theta, loss = theta + step, tried
    inverse = np.linalg.inv(curvature).astype(np.float64)
    covariance = inverse @ (meetings.gram(_noise(meetings, chance)) + held) @ inverse
    information = meetings.per_model(meetings.count * chance * (1 - chance))
    return Fit(theta, covariance[:-1, :-1], inverse, information)


def _loss(meetings: Meetings, ties: Floats, theta: Floats) -> float:
    margins = meetings.margins(theta)
    battles = meetings.count @ np.logaddexp(0, margins) - meetings.points @ margins
    return float(battles + ties @ np.logaddexp(theta / 2, -theta / 2))


def _held(curvature: Floats, prior: float) -> Floats:
    """Return what the prior adds to the curvature.

    With no prior nothing fixes the strengths' sum, so this adds a term that does.
    """
    held = np.diag(curvature)
    if not prior:
        held[:-1, :-1] += 1
    return held


def _noise(meetings: Meetings, chance: Floats) -> Floats:
    """Return the variance of each row's points: (rows,).

    Ties make scores vary less than coin tosses do, by a factor that is measured for each model. The ones
    stand for four even battles with no tie, so that a short run of ties or of wins does not look certain.
    """
    tosses = meetings.count * chance * (1 - chance)
    seen = meetings.squares - 2 * chance * meetings.points + meetings.count * chance**2
    factor = (meetings.per_model(seen) + 1) / (meetings.per_model(tosses) + 1)
    return tosses * (factor[meetings.left] + factor[meetings.right]) / 2
