import json

from paddock.contracts.status import Pool, Status
from paddock.system.clock import now
from paddock.web.pages.lists import PAGE_ROWS
from tests.paddock.web.pages.fights import JUDGE, fight, measure_the_judge, retire_the_worse


def linked(shown):
    return [url.rpartition("/")[2] for url in shown.all("a", "href") if url.startswith("/paddock/battles/")]


def test_a_models_battles_come_losses_first_or_against_one_rival(either_site, ada):
    site = either_site
    own, rival, other = site.add(), site.add(fields={"model_name": "Wren"}), site.add()
    won, lost, tied = fight(site, rival, own, ["right", "left", "tie"])
    wins = fight(site, own, other, ["left"] * PAGE_ROWS)
    path = f"/submissions/{own}/battles"

    first, last = ada.open(path), ada.open(path, page=9)
    assert linked(first)[:2] == [lost, tied]
    assert sorted(linked(first) + linked(last)) == sorted([won, lost, tied, *wins])
    against = ada.open(path, rival=rival)
    assert (linked(against), against.form["rival"]) == ([lost, tied, won], rival)
    assert "1 won, 1 tied, 1 lost" in against.text
    assert f"lost against Wren ({rival})" in against.text
    assert f"Chat 1 Its reply {own} says The rival's {rival} says" in against.text


def test_a_battle_is_shown_whole(site, visit):
    measure_the_judge(site)
    (battle,) = fight(site, left := site.add(), right := site.add(), ["right"])
    text = visit("vic").open(f"/battles/{battle}").text
    for part in (
        "The chat You Chat 0",
        f"Left lost score 0.25 team/model ({left}) {left} says",
        f"Right won score 0.5 team/model ({right}) {right} says",
        f"the right reply is better It is apt. The judge {JUDGE} trusted It agrees with 75% of votes.",
    ):
        assert part in text


def test_a_persons_chat_is_only_for_admins_and_those_whom_they_name(site, visit):
    site.settings.chat_readers = ["bob"]
    own, rival = site.add("ada"), site.add("ada")
    (battle,) = fight(site, own, rival, ["left"], pool=Pool.PEOPLE, chat="A secret", said="A secret too")
    for name, may_read in (("admin", True), ("bob", True), ("ada", False), ("vic", False)):
        for shown in (
            visit(name).open(f"/battles/{battle}"),
            visit(name).open(f"/submissions/{own}/battles", pool="people"),
        ):
            assert ("A secret" in shown.text, "only to admins" in shown.text) == (may_read, not may_read)
        assert "A secret" not in visit(name).open("/compare", id=[own, rival]).text


def test_an_imported_battle_is_shown_whatever_its_chat_and_its_rival(site, visit):
    own = site.add()
    row = {
        "left": own,
        "right": "elsewhere/model",
        "winner": "right",
        "left_reply": "Aye",
        "right_reply": "Nay",
    }
    chats = ["Plain text", [{"role": "user", "content": "In turns"}], {"odd": "Unknown shape"}, None]
    lines = "\n".join(json.dumps(row | {"conversation": chat}) for chat in chats)
    site.client("admin").post(
        "/battles/import", params={"pool": "people", "group": "single"}, content=lines
    ).raise_for_status()
    battles = linked(visit("admin").open(f"/submissions/{own}/battles", pool="people"))
    text = " ".join(visit("admin").open(f"/battles/{battle}").text for battle in battles)
    for part in (
        "Plain text",
        "You In turns",
        "Unknown shape",
        "was not imported",
        "won elsewhere/model Nay",
    ):
        assert part in text


def test_a_retirement_gives_its_date_pool_judge_and_battles(site, ada):
    _, worse = retire_the_worse(site)
    for shown in (ada.open("/"), ada.open(f"/submissions/{worse}")):
        assert f"Retired on {now():%Y-%m-%d}, by model-judged battles" in shown.text
        assert f"The judge {JUDGE} trusted It agrees with 75% of votes." in shown.text
        assert f"/paddock/submissions/{worse}/battles?pool=judged&judge=team%2Fjudge%401" in shown.all(
            "a", "href"
        )


def test_a_retirement_with_no_pool_links_to_battles_only_if_it_rests_on_them(site, ada):
    said = {"sentence": "Retired.", "dry_run": False, "time": "2026-01-02T03:04:05+00:00"}
    for figures, has_link in (
        ({"reason": "quota", "behind": {"a_v1": 1}}, True),
        ({"reason": "idle"}, False),
    ):
        model = site.add(status=Status.INACTIVE, retirement=said | {"figures": figures})
        text = ada.open(f"/submissions/{model}").text
        assert ("Retired on 2026-01-02 Retired." in text, "the battles behind it" in text) == (True, has_link)


def test_the_leaderboard_warns_of_a_judge_that_is_not_trusted(site, ada):
    measure_the_judge(site, trusted=False, summary="It prefers an echo.")
    fight(site, site.add(), site.add(), ["left"])
    text = ada.open("/").text
    assert (f"{JUDGE} not trusted It prefers an echo." in text, "judge is not trusted" in text) == (
        True,
        True,
    )
    assert JUDGE not in ada.open("/", pool="people").text
