"""Battles with known outcomes, and with known odds."""

import numpy as np


def duel(left, right, won, lost, tied=0):
    return [(left, right, "left")] * won + [(left, right, "right")] * lost + [(left, right, "tie")] * tied


def vote(truth, pairs, rng, ties=0.0):
    """Rows whose expected scores follow the true ratings. `ties` is the share of ties between equals."""
    expected = 1 / (1 + 10 ** (np.array([truth[right] - truth[left] for left, right in pairs]) / 400))
    half, luck = ties * np.minimum(expected, 1 - expected), rng.random(len(pairs))
    winners = np.select([luck < expected - half, luck < expected + half], ["left", "tie"], "right")
    return [(*pair, winner) for pair, winner in zip(pairs, winners.tolist(), strict=True)]


def round_robin(names, rounds):
    return [(left, right) for left in names for right in names if left < right] * rounds
