from dataclasses import replace

import numpy as np
import pytest

from paddock.arena.battles import Battles
from paddock.arena.pairing import choose_pairs
from paddock.arena.ratings import rate
from tests.paddock.arena.votes import duel, greedy, on_chats, round_robin, vote


def width(rows, **options):
    best = rate(Battles.of(rows), **options).rows[0]
    return best.high - best.low


@pytest.mark.parametrize(("names", "chats"), [("ab", 30), ("abcde", 10), ("abcde", 200)])
def test_intervals_hold_for_equal_greedy_models(names, chats):
    rng, by_chat, by_battle = np.random.default_rng(0), [], []
    for _ in range(100):
        battles = greedy(names, chats, 3000, rng)
        by_chat += [row.low <= 1000 <= row.high for row in rate(battles).rows]
        by_battle += [row.low <= 1000 <= row.high for row in rate(replace(battles, chat=None)).rows]
    assert np.mean(by_chat) > 0.92
    assert np.mean(by_battle) < 0.7


def test_battles_on_new_chats_are_independent():
    rows = duel("a", "b", 30, 20, 5) + duel("b", "c", 9, 12)
    assert rate(Battles.of(on_chats(rows, range(1000)))).rows == rate(Battles.of(rows)).rows


@pytest.mark.parametrize("control_length", [False, True])
def test_copies_of_battles_say_no_more_than_the_battles(control_length):
    rng, truth = np.random.default_rng(0), {"a": 80, "b": 0, "c": 20}
    votes = vote(truth, round_robin(truth, 200), rng, ties=0.2)
    rows = [(*row, *rng.integers(1, 99, 2), chat) for chat, row in enumerate(votes)]
    once = width(rows, control_length=control_length)
    assert width(rows * 20, control_length=control_length) == pytest.approx(once, rel=0.05)


def test_new_replies_to_old_chats_still_narrow_the_interval():
    rows = vote({"a": 0, "b": 0}, [("a", "b")] * 5000, np.random.default_rng(0))
    assert width(on_chats(rows, range(500))) == pytest.approx(width(rows), rel=0.15)


def test_a_rout_on_one_chat_is_not_certain_and_on_thirty_is():
    rout = duel("a", "b", 300, 0)
    one, thirty = (rate(Battles.of(on_chats(rout, range(chats)))).rows[0] for chats in (1, 30))
    assert one.low < 1000 < thirty.low


def test_a_models_chats_are_counted_once_each():
    rows = on_chats(duel("a", "b", 4, 2), "xy") + duel("b", "c", 2, 1) + on_chats(duel("c", "c", 2, 0), "z")
    ratings = rate(Battles.of(rows, ["new"]))
    counted = {row.name: chats for row, chats in zip(ratings.rows, ratings.chats, strict=True)}
    assert counted == {"a": 2, "b": 5, "c": 3, "new": 0}


def test_a_newcomer_gets_the_battles_when_the_others_have_used_up_the_chats():
    rng = np.random.default_rng(0)
    battles = greedy("abcd", 10, 4000, rng)
    ratings = rate(replace(battles, names=[*battles.names, "new"]))
    pairs = choose_pairs(ratings, [*"abcd", "new"], 2, 200, rng)
    assert sum("new" in pair for pair in pairs) > 150
