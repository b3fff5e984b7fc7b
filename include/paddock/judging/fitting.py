"""Fit a judge's weights to people's votes, and to probes made from the replies that they preferred."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from paddock.chats.sets import chat_key
from paddock.contracts.judges import Case
from paddock.errors import Refusal
from paddock.judging.probes import FITTING, Shapes, probes_of, sound_replies
from paddock.serving.front.fitted.scoring import Read
from paddock.serving.front.fitted.signals import TRAITS

LEAST_VOTES, LEAST_CHATS = 20, 5
FOLDS = 100  # With no more chats than this, each is left out alone, and no shuffle sways the figure.
PROBE_ROWS, SHAPES_A_ROW = 100, 2
PROBE_WEIGHT = 0.3  # Of each probe, where all the votes together weigh 1.
PROBE_SHARPNESS = 20
RIDGE = 8  # In votes, so that it counts for less as they grow.

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Comparisons:
    """Each row is a better reply's signals less a worse one's."""

    signals: list[str]
    leads: Vector
    kinds: NDArray[np.str_]  # "vote", or a probe's name.
    folds: NDArray[np.int_]  # The rows of one chat share a fold.

    @classmethod
    def of(cls, cases: Sequence[Case], read: Read, shapes: Shapes = FITTING) -> "Comparisons":
        votes = require_votes(cases)
        rows = [("vote", case.conversation, *_better_first(case)) for case in votes]
        rows += [
            (probe.name, probe.conversation, probe.sound, probe.faulty)
            for probe in probes_of(sound_replies(votes)[:PROBE_ROWS], shapes, SHAPES_A_ROW)
        ]
        found = read([(conversation, reply) for _, conversation, *replies in rows for reply in replies])
        names = [name for trait in TRAITS for name in trait.signals if any(name in each for each in found)]
        values = np.array([[each.get(name, 0.0) for name in names] for each in found])
        chats = sorted({chat_key(case.conversation) for case in votes})
        random.Random(0).shuffle(chats)
        fold = {chat: number % FOLDS for number, chat in enumerate(chats)}
        kinds, folds = zip(*((kind, fold[chat_key(chat)]) for kind, chat, *_ in rows), strict=True)
        return cls(names, values[::2] - values[1::2], np.array(kinds), np.array(folds))

    def weights(self) -> dict[str, float]:
        fitted = self.fit(np.full(len(self.leads), True))
        return {name: float(f"{weight:.4g}") for name, weight in zip(self.signals, fitted, strict=True)}

    def cross_validated(self) -> dict[str, float]:
        """Return the share won of the votes and of each probe, by weights fitted without their chats."""
        margins = np.zeros(len(self.leads))
        for fold in np.unique(self.folds):
            margins[self.folds == fold] = self.leads[self.folds == fold] @ self.fit(self.folds != fold)
        won = (np.sign(margins.round(4)) + 1) / 2
        return {str(kind): float(won[self.kinds == kind].mean()) for kind in dict.fromkeys(self.kinds)}

    def fit(self, rows: NDArray[np.bool_]) -> Vector:
        """Fit a logistic regression whose weights keep their signs, so that no fault can become a merit."""
        leads, kinds = self.leads[rows], self.kinds[rows]
        counts = Counter(kinds)
        shares = np.array([(1 if kind == "vote" else PROBE_WEIGHT) / counts[kind] for kind in kinds])
        # A probe need only be won. A wide margin would cost agreement on ordinary replies.
        sharpness = np.where(kinds == "vote", 1, PROBE_SHARPNESS)
        scale = np.sqrt((leads**2).mean(0)) + 1e-9
        scaled, ridge = leads / scale, RIDGE / counts["vote"]

        def loss(weights: Vector) -> tuple[float, Vector]:
            margins = scaled @ weights * sharpness
            value = shares / sharpness @ np.logaddexp(0, -margins) + ridge * weights @ weights / 2
            return float(value), ridge * weights - (shares * expit(-margins)) @ scaled

        signs = {name: trait.sign for trait in TRAITS for name in trait.signals}
        bounds = [(0 if signs[name] > 0 else None, 0 if signs[name] < 0 else None) for name in self.signals]
        fitted = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", bounds=bounds)
        return np.asarray(fitted.x / scale)


def require_votes(cases: Sequence[Case]) -> list[Case]:
    """Return the cases in which people chose a side, and refuse too few to fit a judge to."""
    votes = [case for case in cases if case.winner in ("left", "right")]
    chats = len({chat_key(case.conversation) for case in votes})
    if len(votes) < LEAST_VOTES or chats < LEAST_CHATS:
        raise Refusal(
            f"Fitting needs at least {LEAST_VOTES} votes for left or right, on {LEAST_CHATS} chats. "
            f"There are {len(votes)}, on {chats}."
        )
    return votes


def _better_first(case: Case) -> tuple[str, str]:
    return (
        (case.left_reply, case.right_reply) if case.winner == "left" else (case.right_reply, case.left_reply)
    )
