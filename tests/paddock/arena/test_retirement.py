import json

import numpy as np
import pytest

from paddock.arena.battles import Battles
from paddock.arena.pairing import choose_pairs
from paddock.arena.ratings import rate
from paddock.arena.retirement import Rule, decide
from tests.paddock.arena.votes import duel, on_chats, vote


def decisions(rows, live, protected=(), **rule):
    return decide(rate(Battles.of(rows, live)), live, protected, Rule(**rule))


def retired(*arguments, **rule):
    return [decision.name for decision in decisions(*arguments, **rule)]


LADDER = duel("a", "b", 150, 50) + duel("b", "c", 150, 50) + duel("c", "d", 150, 50)


@pytest.mark.parametrize(("keep", "expected"), [(1, "dcb"), (2, "dc"), (3, "d"), (4, ""), (9, "")])
def test_clear_losers_go_and_the_best_stay(keep, expected):
    assert retired(LADDER, "abcd", keep=keep) == list(expected)


def test_a_protected_model_stays_and_still_counts_as_a_rival():
    assert retired(LADDER, "abcd", {"b", "d"}, keep=2) == ["c"]


def test_retired_models_take_no_place_so_the_last_one_serving_stays():
    assert retired(LADDER, "cd", keep=1) == ["d"]
    assert retired(LADDER, "d", keep=1, quota=1) == []


def test_no_model_is_judged_or_judges_before_the_minimum():
    assert retired(LADDER, "abcd", keep=1, min_battles=201, quota=1) == ["c"]


def test_groups_that_never_met_are_not_compared():
    rows = duel("a", "b", 900, 100) + duel("x", "y", 510, 490)
    assert retired(rows, "axy", keep=2, quota=100) == []
    assert retired(rows + duel("a", "x", 900, 100), "axy", keep=2, quota=100) == ["y"]


@pytest.mark.parametrize(
    ("won", "lost", "tied"), [(0, 10, 0), (1, 12, 0), (3, 17, 0), (0, 12, 4), (4, 19, 0)]
)
def test_a_rout_is_enough_after_a_dozen_or_two(won, lost, tied):
    assert retired(duel("weak", "strong", won, lost, tied), ["weak", "strong"], keep=1, min_battles=10) == [
        "weak"
    ]


@pytest.mark.parametrize(("won", "lost", "tied"), [(0, 4, 0), (4, 8, 0), (0, 2, 30), (470, 530, 0)])
def test_what_luck_explains_is_not_enough(won, lost, tied):
    assert retired(duel("a", "b", won, lost, tied), "ab", keep=1, min_battles=1) == []


def test_the_quota_ends_a_close_race():
    assert retired(duel("a", "b", 2500, 2499), "ab", keep=1) == []
    [decision] = decisions(duel("a", "b", 2510, 2490), "ab", keep=1)
    assert (decision.name, decision.figures["reason"]) == ("b", "quota")
    assert "it has had its quota of 5,000 battles, and a (1001) is ranked above it" in decision.sentence


def test_a_lucky_newcomer_does_not_push_out_a_model_past_its_quota():
    past = duel("old", "retired", 3000, 3000)
    assert retired(past + duel("new", "old", 55, 45), ["old", "new"], keep=1) == []
    assert retired(past + duel("new", "old", 80, 20), ["old", "new"], keep=1) == ["old"]
    assert retired(past + duel("new", "old", 1260, 1240), ["old", "new"], keep=1) == ["old"]


def test_a_decision_gives_its_figures_in_a_sentence():
    [decision] = decisions(LADDER, "abcd", keep=3)
    figures = json.loads(json.dumps(decision.figures))
    assert (figures["reason"], figures["battles"], list(figures["behind"])) == ("evidence", 200, list("abc"))
    assert decision.sentence.startswith(
        "Retired after 200 battles (50 won, 0 tied, 150 lost) on 200 chats, "
        f"with a rating of {figures['rating']:.0f} (95% interval "
    )
    assert "not among the best 3: a (" in decision.sentence


@pytest.mark.parametrize("ties", [0, 0.5])
def test_equals_are_retired_within_the_risk_when_looked_at_after_every_battle(ties):
    """Exact, by following the chance of each record that has not been retired yet."""
    rule, running, risked = Rule(keep=1, min_battles=1), {(0, 0, 0): 1.0}, 0.0
    odds = {(1, 0, 0): (1 - ties) / 2, (0, 1, 0): (1 - ties) / 2} | ({(0, 0, 1): ties} if ties else {})
    for _ in range(16 if ties else 40):
        after = {}
        for record, chance in running.items():
            for outcome, odd in odds.items():
                key = tuple(np.add(record, outcome).tolist())
                after[key] = after.get(key, 0) + chance * odd
        gone = [r for r in after if r[0] < r[1] and retired(duel("a", "b", *r), "ab", **rule.model_dump())]
        risked += sum(map(after.pop, gone))
        running = after
    assert 0 < risked < rule.risk


def test_pairing_and_the_rule_find_the_best_two_on_a_part_of_the_quota():
    truth, rng = {"a": 120, "b": 100, "c": 30, "d": 0, "e": 0, "f": -200}, np.random.default_rng(0)
    rows, live = [], list(truth)
    while len(live) > 2 and len(rows) < 3000:
        rows += vote(truth, choose_pairs(rate(Battles.of(rows, live)), live, 2, 50, rng), rng, ties=0.2)
        live = sorted(set(live).difference(retired(rows, live, keep=2)))
    assert live == ["a", "b"]


@pytest.mark.parametrize(("won", "lost", "expected"), [(0, 3, []), (4, 6, []), (12, 18, []), (3, 27, ["a"])])
def test_meeting_the_same_chats_again_is_no_further_evidence(won, lost, expected):
    rows = duel("a", "b", won, lost) * 100
    assert retired(rows, "ab", keep=1) == ["a"]
    assert retired(on_chats(rows, range(won + lost)), "ab", keep=1) == expected


def test_a_rout_by_many_rivals_on_three_chats_is_not_enough():
    rivals = [f"r{number}" for number in range(20)]
    rows = [row for rival in rivals for row in duel("weak", rival, 0, 6) + duel("r0", rival, 3, 3)]
    assert retired(on_chats(rows, range(3)), ["weak", "r0"], keep=1) == []
    assert retired(on_chats(rows, range(97)), ["weak", "r0"], keep=1) == ["weak"]


def test_the_quota_does_not_call_a_model_worse_on_a_few_chats():
    [decision] = decisions(on_chats(duel("a", "b", 4, 5, 1) * 500, range(10)), "ab", keep=1)
    assert [decision.figures[key] for key in ("reason", "chats", "losses")] == ["quota", 10, 2500]
    assert "(2,000 won, 500 tied, 2,500 lost) on 10 chats" in decision.sentence
    assert "so it may still be the best model. More chats would tell more" in decision.sentence
