"""Battles with known outcomes, and with known odds."""

from itertools import cycle

import numpy as np

from paddock.arena.battles import Battles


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


def on_chats(rows, chats):
    """The rows with no lengths, and with these keys of chats in turn."""
    return [(*row, None, None, chat) for row, chat in zip(rows, cycle(chats))]


def greedy(names, chats, count, rng):
    """Random battles of equal models, each of which has one reply to each chat."""
    quality = rng.random((chats, len(names)))
    left, chat = rng.integers(len(names), size=count), rng.integers(chats, size=count)
    right = (left + rng.integers(1, len(names), size=count)) % len(names)
    return Battles(list(names), left, right, 1.0 * (quality[chat, left] > quality[chat, right]), chat=chat)
