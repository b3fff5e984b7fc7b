import numpy as np
import pytest
from scipy.stats import binomtest

from paddock.arena.head_to_head import HeadToHead, head_to_head


def test_no_battle_says_nothing():
    assert head_to_head([]) == HeadToHead(0, 0, 0, 0, None, 0, 1, "undecided")


@pytest.mark.parametrize(("won", "lost"), [(1, 0), (5, 0), (6, 0), (3, 17), (520, 480)])
def test_wins_and_losses_on_new_chats_get_the_exact_binomial_interval(won, lost):
    record = head_to_head([(1, None)] * won + [(0, None)] * lost)
    assert (record.low, record.high) == pytest.approx(tuple(binomtest(won, won + lost).proportion_ci()))


@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        ([(1, "one")] * 100, "undecided"),
        ([(1, str(chat)) for chat in range(6)], "better"),
        ([(0, str(chat)) for chat in range(6)], "worse"),
        ([(0.5, None)] * 100, "undecided"),
    ],
)
def test_an_outcome_needs_several_chats(rows, outcome):
    assert head_to_head(rows).outcome == outcome


def test_a_tie_counts_half_and_a_chat_once():
    record = head_to_head([(1, "x"), (0.5, "x"), (0.5, None), (0, "y"), (1, None)])
    assert (record.wins, record.ties, record.losses, record.chats, record.win_rate) == (2, 2, 1, 4, 0.6)


@pytest.mark.parametrize("chats", [3, 10, 50])
def test_the_interval_holds_when_chats_are_met_unevenly_and_decide_the_winner(chats):
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        scores = rng.choice([0, 0.5, 1], chats, p=[0.2, 0.2, 0.6])
        record = head_to_head((scores[chat], str(chat)) for chat in rng.geometric(2 / chats, 100) % chats)
        held.append(record.low <= 0.7 <= record.high)
    assert np.mean(held) > 0.94
