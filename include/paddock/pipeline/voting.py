"""People's battles: an app asks for a pair of replies, and posts the vote. Until then they are blind."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
from pydantic import BaseModel

from paddock.arena.pairing import choose_pairs
from paddock.errors import Failure, Refusal
from paddock.pipeline.rating import fit, pairable
from paddock.registry import battles, submissions
from paddock.registry.database import open_registry
from paddock.registry.status import Pool
from paddock.registry.tables import BattleRow, SubmissionRow, now
from paddock.serving.client import NoReply, ServiceClient
from paddock.serving.conversation import Conversation
from paddock.settings import Settings

MAX_VOTER_CHARS = 128
REST = timedelta(minutes=2)


class Ballot(BaseModel):
    battle_id: str
    left_reply: str
    right_reply: str


class Vote(BaseModel):
    battle_id: str
    ranking_group: str
    left: str
    right: str
    winner: battles.Winner


def ask(settings: Settings, conversation: Conversation, group: str) -> Ballot:
    registry = open_registry(settings)
    with registry.reading() as session:
        rows = {row.id: row for row in submissions.deployed_by_group(session).get(group, [])}
        if len(live := pairable(rows.values())) < 2:
            raise Refusal(
                f"A battle needs two eligible models that answer, and the group {group} has {len(live)}."
            )
        ratings = fit(session, settings, group, Pool.PEOPLE, live)
    (pair,) = choose_pairs(ratings, live, settings.keep, 1, np.random.default_rng())
    with ThreadPoolExecutor(2) as pool:
        left, right = pool.map(lambda name: _reply(settings, rows[name], conversation), pair)
    with registry.transaction() as session:
        battle = battles.add(session, group, Pool.PEOPLE, pair, conversation.model_dump())
        battles.answer(session, battle, left, right)
    return Ballot(battle_id=battle.id, left_reply=left, right_reply=right)


def vote(settings: Settings, battle_id: str, winner: battles.Winner, voter: str) -> Vote:
    if not 0 < len(voter) <= MAX_VOTER_CHARS:
        raise Refusal(f"voter: must have 1 to {MAX_VOTER_CHARS} characters.")
    with open_registry(settings).transaction() as session:
        battle = session.get(BattleRow, battle_id)
        if battle is None or battle.pool != Pool.PEOPLE:
            raise Refusal(f"There is no battle {battle_id[:80]} to vote on.")
        battles.decide(battle, winner, voter)
    return Vote(
        battle_id=battle.id,
        ranking_group=battle.ranking_group,
        left=battle.left,
        right=battle.right,
        winner=winner,
    )


def _reply(settings: Settings, row: SubmissionRow, conversation: Conversation) -> str:
    try:
        with ServiceClient(row.predict_url, settings.score_timeout) as client:
            return client.reply(conversation).model_output
    except NoReply as error:  # No battle is kept, so it is nobody's loss.
        with open_registry(settings).transaction() as session:
            submissions.get(session, row.id).resting_until = now() + REST
        raise Failure(
            "platform", f"{row.id} gave {error}.", "Ask again, for another pair.", transient=True
        ) from error
