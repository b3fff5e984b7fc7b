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
        decisions.append(_explain(row, int(field.chats[place]), rivals, reason, rule))
    return decisions


def evidence(ratings: Ratings) -> Floats:
    """Return how much likelier the battles are if i is better than j than if equal: (models, models).

    It is a mixture of likelihood ratios. If i is no better, the chance that such a ratio ever reaches
    1 / risk is at most the risk, however often one looks (Ville's inequality). A lead and its variance are
    read as the duel that would give them: unlike a normal curve, that holds up when one side never wins.
    The variance takes the chat as its unit, so meeting the same chats again adds little evidence.
    """
    lead, variance = ratings.leads()
    share = expit(lead)
    # A long lead through other models, or a rout on a few chats, would read as a longer duel than it is.
    most = np.minimum.outer(ratings.duels, ratings.duels)
    duels = np.minimum(1 / (variance * share * (1 - share)).clip(1e-12), most)
    gain = np.log(2) + log_expit(_BETS) - (1 - share[..., None]) * _BETS  # (models, models, bets), a duel.
    ratio: Floats = np.exp((duels[..., None] * gain).clip(-100, 100)).mean(axis=-1)
    return ratio


def _explain(row: Rating, chats: int, rivals: list[Rating], reason: str, rule: Rule) -> Decision:
    best = "the best model" if rule.keep == 1 else f"among the best {rule.keep}"
    *others, last = [f"{rival.name} ({rival.rating:.0f})" for rival in rivals]
    named = f"{', '.join(others)} and {last} are" if others else f"{last} is"
    losses = row.battles - row.wins - row.ties
    if reason == "evidence":
        why = f"as it is not {best}: {named} ahead by more than luck explains."
    else:
        why = (
            f"as it has had its quota of {rule.quota:,} battles, and {named} ranked above it. "
            f"Luck could explain that, so it may still be {best}."
        )
        if row.battles > 2 * chats:
            why += " More chats would tell more than further battles on these."
    sentence = (
        f"Retired after {_counted(row.battles, 'battle')} ({row.wins:,} won, {row.ties:,} tied, "
        f"{losses:,} lost) on {_counted(chats, 'chat')}, with a rating of {row.rating:.0f} "
        f"(95% interval {row.low:.0f} to {row.high:.0f}), {why}"
    )
    figures = {
        "reason": reason,
        **{key: getattr(row, key) for key in ("rating", "low", "high", "battles", "wins", "ties")},
        "losses": losses,
        "chats": chats,
        "behind": {rival.name: rival.rating for rival in rivals},
        **rule.model_dump(),
    }
    return Decision(row.name, sentence, figures)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
