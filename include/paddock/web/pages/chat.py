"""Chat with one model."""

import math

from fastapi import APIRouter, Response

from paddock.actions.interface import Actions
from paddock.contracts.conversation import Reply
from paddock.errors import Failure, Refusal
from paddock.web.access import Me
from paddock.web.pages import queries
from paddock.web.pages.figures import labelled
from paddock.web.pages.page import Page, PageRoute, Posted, ThisPage, Trouble
from paddock.web.pages.talk import OPENING, Talk, suited

router = APIRouter(route_class=PageRoute)


@router.get("/chat")
def open_chat(me: Me, page: ThisPage, model: str = "") -> Response:
    if model and (record := me.get(model)).status != "deployed":
        raise Refusal(f"{record.submission_id} is {record.status}; only a deployed model can chat.")
    with me.registry.reading() as session:
        model = record.submission_id if model else next((row.id for row in queries.deployed(session)), "")
    return _render(me, page, model, suited(me, OPENING, id=model))


@router.post("/chat")
def chat(me: Me, page: ThisPage, posted: Posted) -> Response:
    model, so_far, message = posted.get("model", ""), Talk.of(posted), posted.get("message", "")
    if posted.get("do") == "restart":
        return _render(me, page, model, so_far.restarted())
    try:
        asked = suited(me, so_far, id=model).asking(message)
        reply = me.chat(model, asked.conversation)
    except (Refusal, Failure) as error:
        return _render(me, page, model, so_far, message=message, trouble=Trouble.of(error))
    return _render(me, page, model, asked.answered(reply.model_output, model), reply)


def _render(
    me: Actions,
    page: Page,
    model: str,
    talk: Talk,
    reply: Reply | None = None,
    message: str = "",
    trouble: Trouble | None = None,
) -> Response:
    with me.registry.reading() as session:
        live = [row.id for row in queries.deployed(session)]
        names = queries.names(session, {*live, *talk.authors})
    best_first = sorted(
        reply.candidates if reply else [], key=lambda each: math.inf if each.reward is None else -each.reward
    )
    return page.render(
        "chat.html",
        trouble,
        me=me,
        models={each: labelled(each, names[each]) for each in live},
        model=model,
        names=names,
        talk=talk,
        message=message,
        reply=reply,
        candidates=best_first,
    )
