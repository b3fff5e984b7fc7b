"""The battles that the real pairing and rule need, beside giving every model its quota, and their mistakes.

Votes are drawn from known strengths, with no ties. The rule is asked after every batch, until three are left.
Then equal models meet the same chats again and again, to show how often the rule finds a difference.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from scipy.stats import binomtest
from simulated_chats import Field

from paddock.arena.battles import Battles
from paddock.arena.pairing import choose_pairs
from paddock.arena.ratings import ELO, Ratings, rate
from paddock.arena.retirement import Rule, decide, evidence

MODELS, SPREAD = 20, 30


@dataclass(frozen=True)
class Season:
    battles: int
    early: int  # Of the true best, how many were retired before their quota,
    lost: int  # and how many in all.
    shortfall: float  # The true best's mean rating, less that of the models that stayed.


def play(seed: int, batch: int, rule: Rule) -> Season:
    rng = np.random.default_rng(seed)
    truth = np.sort(rng.normal(0, SPREAD, MODELS))[::-1]
    names = [str(name) for name in rng.permutation(MODELS)]  # So that no name tells a rank.
    rank = {name: place for place, name in enumerate(names)}
    live, early, lost = list(names), 0, 0
    battles = Battles.of([], names)
    ratings = rate(battles)
    while len(live) > rule.keep:
        pairs = choose_pairs(ratings, live, rule.keep, batch, rng)
        left, right = np.array([(rank[left], rank[right]) for left, right in pairs]).T
        score = rng.random(batch) < expit((truth[left] - truth[right]) / ELO)
        battles = Battles(
            names,
            np.append(battles.left, left),
            np.append(battles.right, right),
            np.append(battles.score, score),
        )
        ratings = rate(battles)
        for decision in decide(ratings, live, (), rule):
            live.remove(decision.name)
            if rank[decision.name] < rule.keep:
                lost += 1
                early += decision.figures["battles"] < rule.quota
    shortfall = truth[: rule.keep].mean() - truth[[rank[name] for name in live]].mean()
    return Season(len(battles), early, lost, float(shortfall))


def fixed_quota(seed: int, rule: Rule) -> Season:
    """The peer: random pairs until the models have had their quota on average, then keep the best."""
    rng = np.random.default_rng(seed)
    truth = np.sort(rng.normal(0, SPREAD, MODELS))[::-1]
    count = MODELS * rule.quota // 2
    left = rng.integers(MODELS, size=count)
    right = (left + rng.integers(1, MODELS, size=count)) % MODELS
    score = rng.random(count) < expit((truth[left] - truth[right]) / ELO)
    ratings = rate(Battles([str(rank) for rank in range(MODELS)], left, right, score.astype(float)))
    kept = [int(row.name) for row in ratings.rows[: rule.keep]]
    shortfall = truth[: rule.keep].mean() - truth[kept].mean()
    return Season(count, 0, sum(rank >= rule.keep for rank in kept), float(shortfall))


def report(title: str, seasons: list[Season], rule: Rule) -> None:
    share = np.array([season.battles for season in seasons]) / (MODELS * rule.quota / 2)
    best, early = rule.keep * len(seasons), sum(season.early for season in seasons)
    error = 1.96 * share.std() / len(share) ** 0.5
    print(
        f"{title}: {share.mean():.1%} (± {error:.1%}) of the fixed quota's battles; "
        f"of the true best, {early} of {best} retired early ({early / best:.2%}, "
        f"at most {binomtest(early, best).proportion_ci().high:.1%}) and "
        f"{sum(season.lost for season in seasons) / best:.1%} in all; "
        f"those kept are {np.mean([season.shortfall for season in seasons]):.2f} points short of them",
        flush=True,
    )


def risk_between_equals(rule: Rule) -> float:
    """The exact chance that one of two equal models is retired early, with a look after every battle."""
    running, fatal = np.ones(1), -1  # The chance of each number of wins, and the most that retire it.
    for count in range(1, rule.quota):
        running = np.convolve(running, [0.5, 0.5])
        while retires(fatal + 1, count, rule):
            fatal += 1
        running[: fatal + 1] = 0
    return float(1 - running.sum())


def retires(wins: int, count: int, rule: Rule) -> bool:
    left = np.zeros(count, dtype=int)
    ratings = rate(Battles(["a", "b"], left, left + 1, (np.arange(count) < wins).astype(float)))
    return bool(decide(ratings, ["a", "b"], {"b"}, rule))


def on_chats(models: int, chats: int, seeds: range, batch: int, rule: Rule, lead: float = 0) -> None:
    """Greedy models are paired until they have had their quota on average. The first is `lead` points better.

    At each look the same battles are rated by chat, and as if each stood alone.
    """
    truth = np.append(lead, np.zeros(models - 1))
    found = np.zeros((len(seeds), 2, models, models), bool)  # Whether i was ever found to be ahead of j.
    for ever, seed in zip(found, seeds, strict=True):
        field = Field.draw(truth, chats, 1, np.random.default_rng(seed))
        battles = Battles.of([], field.names)
        ratings = rate(battles)
        while len(battles) < models * rule.quota / 2:
            pairs = np.array(choose_pairs(ratings, field.names, rule.keep, batch, field.rng)).astype(int)
            battles = field.fight(pairs[:, 0], pairs[:, 1], battles)
            ratings = rate(battles)
            ever |= np.array([ahead(ratings, rule), ahead(rate(replace(battles, chat=None)), rule)])
    judged = found[:, :, 0, 1:] if lead else found[:, :, ~np.eye(models, dtype=bool)]
    by_chat, by_battle = judged.mean(axis=(0, 2))
    print(
        f"{models} greedy models on {chats:,} chats: a lead of {lead:g} is found {by_chat:.1%} of the time, "
        f"and {by_battle:.1%} if chats are ignored",
        flush=True,
    )


def ahead(ratings: Ratings, rule: Rule) -> NDArray[np.bool]:
    """Whether the evidence puts model i ahead of model j, in the order of their names."""
    ratings = ratings.at(np.argsort([int(row.name) for row in ratings.rows]).tolist())
    judged = np.array([row.battles >= rule.min_battles for row in ratings.rows])
    proven: NDArray[np.bool] = (evidence(ratings) >= 1 / rule.risk) & judged & judged[:, None]
    return proven


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument(
        "--first-seed", type=int, default=0, help="The rule was tuned on seeds from 10,000 up."
    )
    parser.add_argument("--batch", type=int, default=200, help="Battles between two looks.")
    options = parser.parse_args()
    seeds, rule = range(options.first_seed, options.first_seed + options.seeds), Rule()
    report("Fixed quota", [fixed_quota(seed, rule) for seed in seeds], rule)
    report(f"A look every {options.batch}", [play(seed, options.batch, rule) for seed in seeds], rule)
    risked = risk_between_equals(Rule(keep=1, min_battles=1))
    print(f"One of two equals, with a look after every battle: {risked:.2%}, for a risk of {rule.risk:.0%}")
    for chats in (10, 30, 515):
        on_chats(2, chats, seeds, options.batch, Rule(keep=1))
        on_chats(4, chats, seeds[::4], options.batch, Rule(keep=1))  # Each has six times the pairs.
        on_chats(2, chats, seeds[::4], options.batch, Rule(keep=1), lead=100)


if __name__ == "__main__":
    main()
