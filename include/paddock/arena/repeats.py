"""Measure how much less battles say when they share their chats.

A model that suits a chat wins on it again and again, and a greedy one repeats its very reply. Such battles
are not independent, so the chat is the unit of every interval and of the evidence for a retirement.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from paddock.arena.battles import Battles, Floats, Indices
from paddock.arena.bradley_terry import Z95, Fit, Meetings


@dataclass(frozen=True)
class Repeats:
    """`chats` and `duels` have shape (models,)."""

    chats: Indices  # How many different chats a model met.
    duels: Floats  # How many independent wins and losses its battles are worth at most.
    excess: Floats  # (models, models). What shared chats add to the strengths' covariance.


def measure_repeats(battles: Battles, fit: Fit, played: Indices, ties: Indices) -> Repeats:
    """`played` and `ties` count each model's battles. The fit says whether length was controlled."""
    models, battled = len(played), played.astype(np.float64)
    # These are sums over a model's chats, as they are if every battle stands alone.
    chats, squared_battles, squared_net_wins = played, battled, battled - ties
    excess = np.zeros((models, models))
    if shared := _Shared.of(battles, control_length=bool(fit.theta[-1])):
        rows = shared.rows
        ones, net_wins = np.ones(len(rows.left)), 2 * rows.points - 1
        met, won = shared.by_chat(ones, ones), shared.by_chat(net_wins, -net_wins)
        counted = met.sum(axis=0)
        chats = played - counted.astype(played.dtype) + np.bincount(met.indices, minlength=models)
        squared_battles = squared_battles - counted + met.power(2).sum(axis=0)
        squared_net_wins = squared_net_wins - rows.per_model(net_wins**2) + won.power(2).sum(axis=0)
        excess = (fit.inverse @ shared.agreement(fit.theta) @ fit.inverse)[:-1, :-1]

    each = (squared_battles / battled.clip(1)).clip(1)  # Battles on the chat of a typical battle.
    # A few chats may agree by luck, so the doubt allows for some that go the other way.
    upsets = battled * (1 - np.sqrt((1 - 4 * fit.information / battled.clip(1)).clip(0))) / 2
    excess += np.diag(_swing(upsets / each) - _swing(upsets)) / 2
    return Repeats(chats, battled * (battled + each) / (squared_net_wins + each**2), excess)


def _swing(upsets: Floats) -> Floats:
    """Return the variance whose 95% interval reaches as far as four more upsets would move a lead."""
    variance: Floats = (np.log1p(4 / upsets.clip(1e-12)) / Z95) ** 2
    return variance


@dataclass(frozen=True)
class _Shared:
    """This holds the battles whose chat has other battles too."""

    rows: Meetings  # One for each battle.
    members: csr_array  # (chats, rows). It is 1 where the row was fought on the chat.

    @classmethod
    def of(cls, battles: Battles, *, control_length: bool) -> "_Shared | None":
        if battles.chat is None:
            return None
        keyed = (battles.chat >= 0) & (battles.left != battles.right)
        sizes = np.bincount(battles.chat[keyed], minlength=battles.chat.max(initial=0) + 1)
        is_shared = sizes > 1
        if not len(places := np.flatnonzero(keyed & is_shared[battles.chat])):
            return None
        # With the rows in the order of their chats, the sums by chat read memory from end to end.
        places = places[np.argsort(battles.chat[places])]
        starts = np.append(0, np.cumsum(sizes[is_shared])).astype(np.int32)
        members = csr_array((np.ones(len(places)), np.arange(len(places), dtype=np.int32), starts))
        return cls(Meetings.one_by_one(battles, places, control_length=control_length), members)

    def by_chat(self, left: Floats, right: Floats) -> csr_array:
        """Sum what each row gives its left and its right model: (chats, models)."""
        rows = self.rows
        values, sides = np.column_stack([left, right]), np.column_stack([rows.left, rows.right])
        starts = np.arange(0, values.size + 1, 2, dtype=np.int32)
        by_row = csr_array((values.ravel(), sides.ravel(), starts), (len(left), rows.models))
        return csr_array(self.members @ by_row)

    def agreement(self, theta: Floats) -> Floats:
        """Sum the products of the surprises of any two battles on one chat: (models + 1, models + 1).

        This is what a cluster-robust sandwich has in its middle, and one for independent battles has not.
        """
        surprise = self.rows.points - expit(self.rows.margins(theta))
        of_length = csr_array((self.members @ (surprise * self.rows.longer))[:, None])
        sums = hstack([self.by_chat(surprise, -surprise), of_length], format="csr")
        if sums.nnz > np.prod(sums.shape) / 10:  # A sparse product is then the slower by far.
            dense = sums.toarray()
            together: Floats = dense.T @ dense
        else:
            together = (sums.T @ sums).toarray()
        return together - self.rows.gram(surprise**2)
