import pytest

from paddock.contracts.status import Pool
from tests.paddock.web.pages.fights import fight


@pytest.fixture
def pair(site):
    return [site.add(fields={"model_name": name}) for name in ("Wren", "Finch")]


def test_a_few_votes_are_too_early_to_tell(site, ada, pair):
    for votes, low in enumerate(("2%", "16%", "29%", "40%"), 1):
        fight(site, *pair, ["left"], pool=Pool.PEOPLE, chat=f"Chat {votes}")
        text = ada.open("/compare", id=pair).text
        assert f"People's votes Too early to tell Head to head, Wren has {votes} won, 0 tied, 0 lost" in text
        assert f"between {low} and 100%" in text
        assert "predict" not in text


def test_many_battles_on_one_chat_are_too_early_to_tell(site, ada, pair):
    fight(site, *pair, ["left"] * 30, chat="The same")
    assert (
        "Too early to tell Head to head, Wren has 30 won, 0 tied, 0 lost, on 1 chat"
        in ada.open("/compare", id=pair).text
    )


def test_a_clear_lead_is_named_from_either_side(site, ada, pair):
    fight(site, *pair, ["left"] * 30 + ["tie"] * 4 + ["right"] * 6)
    for ids, record, rate in (
        (pair, "Wren has 30 won, 4 tied, 6 lost", 80),
        (pair[::-1], "Finch has 6 won, 4 tied, 30 lost", 20),
    ):
        text = ada.open("/compare", id=ids).text
        assert f"Wren wins more of their battles Head to head, {record}" in text
        assert f"its win rate is {rate}% (95% interval" in text


def test_two_that_never_met_are_told_apart_by_their_ratings_and_their_replies_paired(site, ada, pair):
    (wren, finch), middle = pair, site.add()
    fight(site, wren, middle, ["left"] * 36 + ["right"] * 4)
    fight(site, finch, middle, ["left"] * 4 + ["right"] * 36)
    text = ada.open("/compare", id=pair).text
    assert "Wren is rated higher They have not battled each other." in text
    side_by_side = f"Wren {wren} {wren} says Finch {finch} {finch} says"
    assert (text.count(side_by_side), "Show more chats" in text) == (5, True)
    text = ada.open("/compare", id=pair, chats=40).text
    assert (text.count(side_by_side), "Show more chats" in text) == (40, False)


def test_it_warns_across_groups_and_refuses_one_model_twice(site, ada, pair):
    apart = site.add(fields={"ranking_group": "poets"})
    text = ada.open("/compare", id=[pair[0], apart]).text
    assert "cannot be compared They are in different ranking groups, single and poets." in text
    assert "Choose two different submissions" in ada.open("/compare", id=[apart, apart]).text
