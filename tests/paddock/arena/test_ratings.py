import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock.arena.battles import MAX_MODELS, Battles
from paddock.arena.files import read_battles
from paddock.arena.ratings import ELO, MAX_PRIOR, MIN_PRIOR, rate
from paddock.errors import Refusal
from tests.paddock.arena.votes import duel, round_robin, vote


def rated(rows, names=(), **options):
    return {row.name: row for row in rate(Battles.of(rows, names), **options).rows}


def points(rows, **options):
    return {name: row.rating for name, row in rated(rows, **options).items()}


@pytest.mark.parametrize("file", ["food.csv", "llmfao.csv"])
def test_no_prior_gives_the_maximum_likelihood_of_other_libraries(shared, file):
    folder = shared / "data" / "arena"
    expected = json.loads((folder / "expected.json").read_text())["datasets"][file]["log_strengths"]
    rows = rate(read_battles(folder / file), prior=0).rows
    assert {row.name: (row.rating - 1000) / ELO for row in rows} == pytest.approx(expected, abs=1e-7)


def test_odds_of_ten_to_one_are_400_points_and_a_tie_is_half_a_win():
    b, a = reversed(rated(duel("b", "a", 0, 9, tied=2), prior=0).values())
    assert (a.name, a.battles, a.wins, a.ties, b.wins) == ("a", 11, 9, 2, 0)
    assert (a.rating, b.rating) == pytest.approx((1200, 800))


def test_order_sides_and_self_battles_change_nothing():
    rows = duel("a", "b", 5, 3, 1) + duel("b", "c", 4, 2)
    mirrored = duel("c", "b", 2, 4) + duel("a", "a", 7, 0, 2) + duel("b", "a", 3, 5, 1)
    assert points(mirrored) == pytest.approx(points(rows))
    assert points(mirrored, control_length=True) == pytest.approx(points(rows))
    assert rated(mirrored)["a"].battles == 9


@pytest.mark.parametrize(("rounds", "ties"), [(3, 0), (3, 0.5), (30, 0), (30, 0.5)])
def test_intervals_cover_about_95_percent(rounds, ties):
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        drawn = rng.normal(0, 100, 10)
        truth = dict(zip("abcdefghij", drawn - drawn.mean() + 1000, strict=True))
        rows = rated(vote(truth, round_robin(truth, rounds), rng, ties)).values()
        held += [row.low <= truth[row.name] <= row.high for row in rows]
    assert 0.935 < np.mean(held) < 0.97


def test_a_few_ties_do_not_look_certain():
    row = rated(duel("a", "b", 0, 0, tied=3))["a"]
    assert row.high - row.low > 200


ODD = [
    *duel("a", "b", 20, 20),
    *duel("winless", "a", 0, 5),
    *duel("unbeaten", "a", 5, 0),
    *duel("x", "y", 2, 2),
    *duel("p", "q", 2, 2),
    *duel("p", "a", 0, 3),
]


def test_models_that_the_battles_cannot_place_are_flagged():
    assert {name: row.flags for name, row in rated(ODD, ["new", "a"]).items() if row.flags} == {
        "winless": ["winless"],
        "unbeaten": ["unbeaten"],
        "x": ["disconnected"],
        "y": ["disconnected"],
        "p": ["one-sided"],
        "q": ["one-sided"],
        "new": ["no battles"],
    }


def test_no_prior_is_refused_where_there_is_no_maximum():
    with pytest.raises(Refusal, match=r"winless \(winless\).* and 1 more. Use a prior above 0"):
        rated(ODD, prior=0)


@pytest.mark.parametrize("prior", [-1, math.nan, math.inf, 1e-300])
def test_a_senseless_prior_is_refused(prior):
    with pytest.raises(Refusal, match="prior: must be 0, or"):
        rated(ODD, prior=prior)


@given(
    st.lists(
        st.tuples(*[st.sampled_from("abcdef")] * 2, *[st.sampled_from([0, 0, 1, 3000])] * 3), max_size=8
    ),
    st.sampled_from([MIN_PRIOR, 1, MAX_PRIOR]),
)
def test_any_battles_give_finite_ratings_best_first(duels, prior):
    rows = list(rated([row for one in duels for row in duel(*one)], prior=prior).values())
    assert all(-math.inf < row.low <= row.rating <= row.high < math.inf for row in rows)
    assert all(above.rating > below.rating - 1e-5 for above, below in itertools.pairwise(rows))


def test_a_model_with_no_battles_leaves_the_others_as_they_were():
    rows = duel("a", "b", 60, 40)
    before, after = rated(rows)["a"], rated(rows, ["new"])["a"]
    assert (after.rating, after.low) == pytest.approx((before.rating, before.low))


def test_length_control_takes_away_what_length_alone_won():
    rng = np.random.default_rng(0)
    wordy, terse = rng.uniform(50, 400, 4000), rng.uniform(20, 200, 4000)
    won = rng.random(4000) < 1 / (1 + np.exp(-2 * (wordy - terse) / (wordy + terse)))
    rows = [
        ("wordy", "terse", "left" if w else "right", *both)
        for w, *both in zip(won, wordy, terse, strict=True)
    ]
    rows += [("wordy", "terse", "tie"), ("wordy", "terse", "tie", None, 3), ("wordy", "terse", "tie", 0, 0)]
    assert rated(rows)["wordy"].low > 1030
    controlled = rated(rows, control_length=True)["wordy"]
    assert controlled.low < 1000 < controlled.high < 1020


def test_too_many_models_are_refused_before_the_rest_is_read():
    with pytest.raises(Refusal, match=f"more than {MAX_MODELS:,} models"):
        Battles.of((str(i), "a", "tie") for i in itertools.count())
