"""Decide which models to retire, by a rule that stays valid when it is applied after every battle."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import expit, log_expit

from paddock.arena.battles import Floats
from paddock.arena.ratings import ELO, Rating, Ratings

# The leads that the test bets on, in equal parts: from one that takes a quota to show, to a rout.
_BETS = np.array([15, 30, 60, 120, 360]) / ELO


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    keep: int = Field(default=3, ge=1)
    min_battles: int = Field(default=100, ge=1)
    quota: int = Field(default=5000, ge=1)
    # The chance that a model is ever found to be behind a given rival that is no better.
    risk: float = Field(default=0.04, gt=0, le=0.5)


@dataclass(frozen=True)
class Decision:
    name: str
    sentence: str
    figures: dict[str, Any]


def decide(ratings: Ratings, live: Sequence[str], protected: Container[str], rule: Rule) -> list[Decision]:
    """Return the live models to retire, worst first.

    A model goes only if `keep` others are above it, so the best always stay.
    """
    serving = set(live)
    field = ratings.among(
        row.name for row in ratings.rows if row.name in serving and row.battles >= rule.min_battles
    )
    if len(field.rows) <= rule.keep:
        return []
    battles = np.array([row.battles for row in field.rows])
    met = field.component[:, None] == field.component
    above = met & np.triu(np.ones_like(met), 1)  # Of i over j, as the rows are best first.
    proven = above & (evidence(field) >= 1 / rule.risk)
    # A newcomer's lucky start must not push out a model whose quota is long spent.
    settled = proven | (above & (2 * battles >= rule.quota)[:, None])

    decisions = []
    for place, row in reversed(list(enumerate(field.rows))):
        if row.name in protected:
            continue
        if proven[:, place].sum() >= rule.keep:
            reason, ahead = "evidence", proven[:, place]
        elif row.battles >= rule.quota and settled[:, place].sum() >= rule.keep:
            reason, ahead = "quota", settled[:, place]
        else:
            continue
        rivals = [field.rows[rival] for rival in np.flatnonzero(ahead)[: rule.keep]]
        decisions.append(_explain(row, rivals, reason, rule))
    return decisions


def evidence(ratings: Ratings) -> Floats:
    """Return how much likelier the battles are if i is better than j than if equal: (models, models).

    It is a mixture of likelihood ratios. If i is no better, the chance that such a ratio ever reaches
    1 / risk is at most the risk, however often one looks (Ville's inequality). A lead and its variance are
    read as the duel that would give them: unlike a normal curve, that holds up when one side never wins.
    """
    lead, variance = ratings.leads()
    share = expit(lead)
    # A long lead through other models would read as a longer duel than either model's own battles are worth.
    most = np.array([row.battles * (row.battles + 1) / (row.battles - row.ties + 1) for row in ratings.rows])
    duels = np.minimum(1 / (variance * share * (1 - share)).clip(1e-12), np.minimum.outer(most, most))
    gain = np.log(2) + log_expit(_BETS) - (1 - share[..., None]) * _BETS  # (models, models, bets), a duel.
    ratio: Floats = np.exp((duels[..., None] * gain).clip(-100, 100)).mean(axis=-1)
    return ratio


def _explain(row: Rating, rivals: list[Rating], reason: str, rule: Rule) -> Decision:
    best = "the best model" if rule.keep == 1 else f"among the best {rule.keep}"
    *others, last = [f"{rival.name} ({rival.rating:.0f})" for rival in rivals]
    named = f"{', '.join(others)} and {last} are" if others else f"{last} is"
    why = {
        "evidence": f"{named} ahead by more than luck explains",
        "quota": f"it has had its quota of {rule.quota:,} battles, and {named} ranked above it",
    }[reason]
    sentence = (
        f"Retired after {row.battles:,} battles ({row.wins:,} won, {row.ties:,} tied) with a rating of "
        f"{row.rating:.0f} (95% interval {row.low:.0f} to {row.high:.0f}), as it is not {best}: {why}."
    )
    figures = {
        "reason": reason,
        **{key: getattr(row, key) for key in ("rating", "low", "high", "battles", "wins", "ties")},
        "behind": {rival.name: rival.rating for rival in rivals},
        **rule.model_dump(),
    }
    return Decision(row.name, sentence, figures)
