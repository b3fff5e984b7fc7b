from collections import Counter

import numpy as np
import pytest

from paddock.arena.battles import Battles
from paddock.arena.pairing import choose_pairs
from paddock.arena.ratings import rate
from tests.paddock.arena.votes import duel, round_robin, vote


def pairs(rows, live, keep, count, seed=0):
    return choose_pairs(rate(Battles.of(rows, live)), live, keep, count, np.random.default_rng(seed))


def appearances(chosen):
    return Counter(name for pair in chosen for name in pair)


TRUTH = {"a": 200, "b": 100, "c": 100, "d": 0, "e": -100}
ROWS = vote(TRUTH, round_robin(TRUTH, 200), np.random.default_rng(0))


def test_the_models_at_the_cut_battle_most_and_none_is_left_out():
    seen = appearances(pairs(ROWS, "abcde", 2, 2000))
    assert min(seen["b"], seen["c"]) > 2 * max(seen["a"], seen["d"], seen["e"])
    assert min(seen[name] for name in TRUTH) > 50


def test_only_live_models_battle_never_themselves_and_on_either_side():
    chosen = Counter(pairs(ROWS, "bc", 3, 1000))
    assert chosen.keys() == {("b", "c"), ("c", "b")}
    assert chosen.total() == 1000
    assert 450 < chosen["b", "c"] < 550


def test_a_newcomer_gets_most_of_the_battles():
    assert appearances(pairs(ROWS + duel("n", "c", 2, 2), "abcden", 2, 100))["n"] > 75


@pytest.mark.parametrize("seed", range(5))
def test_the_first_pairs_join_the_groups_that_never_met(seed):
    rows = duel("a", "b", 9, 9) + duel("c", "d", 90, 9) + duel("e", "retired", 0, 50)
    chosen = pairs(rows, "abcdef", 1, 3, seed)
    assert len(set(rate(Battles.of(rows + [(*pair, "tie") for pair in chosen], "f")).component)) == 1


@pytest.mark.parametrize(
    ("live", "count", "expected"), [("", 5, 0), ("a", 5, 0), ("ab", 0, 0), ("abc", 1, 1)]
)
def test_an_arena_with_no_battles_yet(live, count, expected):
    assert len(pairs([], live, 3, count)) == expected


def test_models_too_far_apart_to_learn_from_still_battle():
    ladder = [row for rung in range(170) for row in duel(str(rung), str(rung + 1), 100, 1)]
    ratings = rate(Battles.of(ladder), prior=0)
    assert len(choose_pairs(ratings, ["0", "170"], 1, 1, np.random.default_rng(0))) == 1


def test_a_live_model_must_be_rated():
    with pytest.raises(ValueError, match="z is live but not rated"):
        choose_pairs(rate(Battles.of(ROWS)), ["a", "z"], 1, 1, np.random.default_rng(0))
