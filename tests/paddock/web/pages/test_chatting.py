from paddock.registry.tables import BattleRow
from tests.stand_ins.service import chat_service, last_message


def test_a_chat_carries_on_through_a_rename_and_an_error(site, visit):
    vic = visit("vic")
    with chat_service(lambda chat: 500 if last_message(chat) == "Break" else "Line\nby line") as (
        url,
        received,
    ):
        form = vic.open("/chat", model=site.add(url=url)).form
        form = vic.press("/chat", "send", form, message="One").form
        broken = vic.press("/chat", "send", form, message="Break")
        vic.press("/chat", "send", broken.form, message="Two", bot_name="Wren")
    assert (broken.status, broken.form["message"]) == (503, "Break")
    history = [tuple(turn.values()) for turn in received[-1].conversation["chat_history"]]
    assert history == [("You", "One"), ("Wren", "Line\nby line"), ("You", "Two")]


def test_a_battle_is_blind_until_the_vote_and_the_chat_goes_on_from_the_winner(site, visit):
    vic = visit("vic")
    with chat_service(lambda _: "Aye") as (one, _), chat_service(lambda _: "Nay") as (two, _):
        said = {site.add(url=one): "Aye", site.add(url=two): "Nay"}
        ballot = vic.press("/arena", "send", vic.open("/arena").form, message="Well?")
    assert "team-model" not in ballot.text + str(ballot.elements)

    after = vic.press("/arena", "right", ballot.form)
    with site.registry.reading() as session:
        battle = session.get(BattleRow, ballot.form["battle_id"])
    assert (battle.winner, battle.voter) == ("right", "vic")
    assert f"Left was {battle.left}, and right was {battle.right}" in after.text
    assert after.form["history"] == f'[[false, "Well?"], [true, "{said[battle.right]}"]]'
