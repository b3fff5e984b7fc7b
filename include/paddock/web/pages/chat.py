"""Chat with one model, and the arena. The conversation travels in the form, so the server keeps none."""

import json
import math
from collections import Counter

from fastapi import APIRouter, Response

from paddock.actions.interface import Actions
from paddock.contracts.api import Ballot, Vote
from paddock.contracts.conversation import Conversation, Reply
from paddock.contracts.status import Winner
from paddock.errors import Failure, Refusal
from paddock.web.access import Me
from paddock.web.pages import queries
from paddock.web.pages.page import Page, PageRoute, Posted, ThisPage, Trouble

_OPENING = Conversation(memory="A friendly companion.")
_WINNERS: dict[str, Winner] = {"left": "left", "right": "right", "tie": "tie"}

router = APIRouter(route_class=PageRoute)


@router.get("/chat")
def open_chat(me: Me, page: ThisPage, model: str = "") -> Response:
    if model and (record := me.get(model)).status != "deployed":
        raise Refusal(f"{record.submission_id} is {record.status}; only a deployed model can chat.")
    return _chat(me, page, model and record.submission_id, _OPENING)


@router.post("/chat")
def chat(me: Me, page: ThisPage, posted: Posted) -> Response:
    model, so_far, message = posted.get("model", ""), _conversation(posted), posted.get("message", "")
    if posted.get("do") == "restart":
        return _chat(me, page, model, so_far.with_history([]))
    try:
        asked = so_far.then(so_far.user_name, message)
        reply = me.chat(model, asked)
    except (Refusal, Failure) as error:
        return _chat(me, page, model, so_far, message=message, trouble=Trouble.of(error))
    return _chat(me, page, model, asked.then(asked.bot_name, reply.model_output), reply)


@router.get("/arena")
def open_arena(me: Me, page: ThisPage, group: str = "single") -> Response:
    return _arena(me, page, group, _OPENING)


@router.post("/arena")
def battle(me: Me, page: ThisPage, posted: Posted) -> Response:
    group, so_far, message = posted.get("group", ""), _conversation(posted), posted.get("message", "")
    if (button := posted.get("do", "")) == "restart":
        return _arena(me, page, group, so_far.with_history([]))
    if winner := _WINNERS.get(button):
        ballot = Ballot(**{name: posted.get(name, "") for name in Ballot.model_fields})
        try:
            vote = me.vote(ballot.battle_id, winner)
        except (Refusal, Failure) as error:
            return _arena(me, page, group, so_far, ballot, trouble=Trouble.of(error))
        preferred = ballot.right_reply if winner == "right" else ballot.left_reply
        return _arena(me, page, group, so_far.then(so_far.bot_name, preferred), vote=vote)
    try:
        asked = so_far.then(so_far.user_name, message)
        return _arena(me, page, group, asked, me.ask(asked, group))
    except (Refusal, Failure) as error:
        return _arena(me, page, group, so_far, message=message, trouble=Trouble.of(error))


def _conversation(posted: dict[str, str]) -> Conversation:
    """Rebuild the conversation from the posted form.

    Each turn records its side and not a name, so that the bot or the user can be renamed in mid-chat.
    """
    names = {name: posted.get(name) or None for name in ("memory", "prompt", "bot_name", "user_name")}
    empty = Conversation.parse(names)
    try:
        history = [
            {"sender": empty.bot_name if is_bots else empty.user_name, "message": message}
            for is_bots, message in json.loads(posted.get("history") or "[]")
        ]
    except (ValueError, TypeError, RecursionError):
        raise Refusal("history: is not what this page wrote. Reload the page.") from None
    return Conversation.parse(names | {"chat_history": history})


def _chat(
    me: Actions,
    page: Page,
    model: str,
    conversation: Conversation,
    reply: Reply | None = None,
    message: str = "",
    trouble: Trouble | None = None,
) -> Response:
    with me.registry.reading() as session:
        rows = queries.deployed(session)
    best_first = sorted(
        reply.candidates if reply else [], key=lambda each: math.inf if each.reward is None else -each.reward
    )
    return page.render(
        "chat.html",
        trouble,
        me=me,
        models={row.id: f"{row.model_name} ({row.id})" if row.model_name else row.id for row in rows},
        model=model,
        conversation=conversation,
        message=message,
        reply=reply,
        candidates=best_first,
    )


def _arena(
    me: Actions,
    page: Page,
    group: str,
    conversation: Conversation,
    ballot: Ballot | None = None,
    vote: Vote | None = None,
    message: str = "",
    trouble: Trouble | None = None,
) -> Response:
    with me.registry.reading() as session:
        eligible = Counter(
            row.ranking_group for row in queries.deployed(session) if not row.ineligible_reason
        )
    return page.render(
        "arena.html",
        trouble,
        me=me,
        groups=sorted(name for name, count in eligible.items() if count > 1),
        group=group,
        conversation=conversation,
        message=message,
        ballot=ballot,
        vote=vote,
    )
