from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from paddock.client import Client
from paddock.registry import battles
from paddock.registry.status import Pool
from paddock.registry.tables import BattleRow, now
from paddock.web.housekeeping import forget_old_chats
from tests.paddock.web.site import eventually, listening
from tests.stand_ins.service import chat_service, last_message

CHAT = {"memory": "m", "prompt": "p", "chat_history": [{"sender": "Al", "message": "hi"}], "user_name": "Al"}


@pytest.fixture
def service():
    with chat_service(
        lambda chat: 500 if last_message(chat) == "crash" else last_message(chat) * 2
    ) as served:
        yield served[0]


def stored(site):
    with site.registry.reading() as session:
        return list(session.scalars(select(BattleRow).order_by(BattleRow.created_at)))


def test_a_chat_is_answered_and_not_stored_and_a_broken_service_is_named(site, service):
    client, model = site.client("vic"), site.add(url=service)
    assert client.post(f"/models/{model}/chat", json=CHAT).json()["model_output"] == "hihi"
    failed = client.post(
        f"/models/{model}/chat", json={"chat_history": [{"sender": "You", "message": "crash"}]}
    )
    assert (failed.status_code, f"{model} gave HTTP 500" in failed.text, stored(site)) == (503, True, [])


def test_a_battle_is_blind_has_one_vote_and_reaches_the_ratings_and_the_feedback(either_site, service):
    site = either_site
    models = {site.add(url=service), site.add(url=service)}
    app = site.client(site.client("admin").post("/keys", json={"name": "ios"}).json()["key"])
    ballot = app.post("/battles", json=CHAT)
    assert not any(model in ballot.text for model in models)

    route, vote = f"/battles/{ballot.json()['battle_id']}/vote", {"winner": "right", "voter": 17}
    assert site.client("vic").post(route, json=vote).status_code == 403
    first, again = (app.post(route, json=vote).json() for _ in range(2))
    assert (first, {first["left"], first["right"]}) == (again, models)
    assert app.post(route, json=vote | {"winner": "tie"}).status_code == 409

    vic, winner = site.client("vic"), first["right"]
    assert eventually(lambda: vic.get(f"/models/{winner}").json()["ratings"])["people"]["wins"] == 1
    assert vic.get(f"/feedback/{first['left']}").json()["thumbs_down"] == 1
    for user, voter, reply in (("ada", "app:ios/17", "hihi"), ("bob", None, None)):
        (verdict,) = site.client(user).get(f"/feedback/{winner}").json()["feedback"].values()
        assert (verdict["thumbs_up"], verdict["user_id"], verdict["reply"]) == (True, voter, reply)


def test_fifty_voters_at_once_lose_no_vote(either_site, service):
    site = either_site
    site.add(url=service), site.add(url=service)
    with listening(site.server) as url, Client(url, token="admin") as client, ThreadPoolExecutor(50) as pool:
        with site.registry.transaction() as session:
            ids = [battles.add(session, "single", Pool.PEOPLE, ("a", "b"), {}).id for _ in range(100)]
        list(pool.map(lambda battle: client.vote(battle, "left", voter=battle), ids))
    assert {battle.voter for battle in stored(site)} == set(ids)


def test_past_retention_a_chat_is_erased_and_its_vote_stays(either_site):
    site = either_site
    with site.registry.transaction() as session:
        for days, pool in ((40, Pool.JUDGED), (31, Pool.PEOPLE), (29, Pool.PEOPLE)):
            battle = battles.add(session, "single", pool, ("a", "b"), CHAT)
            battles.answer(session, battle, "one", "three")
            battles.decide(battle, "left", "me")
            battle.created_at = now() - timedelta(days=days)
    site.settings.chat_retention_days = 30
    forget_old_chats(site.settings)
    kept = [(each.conversation, each.left_reply, each.right_length, each.winner) for each in stored(site)]
    assert kept == [(CHAT, "one", 5, "left"), (None, None, 5, "left"), (CHAT, "one", 5, "left")]
