"""The arena, where a person chats with two unnamed models at once and votes on their replies."""

from collections import Counter

from fastapi import APIRouter, Response

from paddock.actions.interface import Actions
from paddock.contracts.api import Ballot, Vote
from paddock.contracts.status import Winner
from paddock.errors import Failure, Refusal
from paddock.registry import listing
from paddock.web.access import Me
from paddock.web.pages import queries
from paddock.web.pages.lists import require_group
from paddock.web.pages.page import Page, PageRoute, Posted, ThisPage, Trouble
from paddock.web.pages.talk import OPENING, Talk, suited

_WINNERS: dict[str, Winner] = {"left": "left", "right": "right", "tie": "tie"}

router = APIRouter(route_class=PageRoute)


@router.get("/arena")
def open_arena(me: Me, page: ThisPage, group: str = "") -> Response:
    if group:
        with me.registry.reading() as session:
            require_group(group, listing.groups(session))
    return _render(me, page, group, suited(me, OPENING, ranking_group=group or "single"))


@router.post("/arena")
def battle(me: Me, page: ThisPage, posted: Posted) -> Response:
    group, so_far, message = posted.get("group", ""), Talk.of(posted), posted.get("message", "")
    if (button := posted.get("do", "")) == "restart":
        return _render(me, page, group, so_far.restarted())
    if winner := _WINNERS.get(button):
        ballot = Ballot(**{name: posted.get(name, "") for name in Ballot.model_fields})
        try:
            vote = me.vote(ballot.battle_id, winner)
        except (Refusal, Failure) as error:
            return _render(me, page, group, so_far, ballot, trouble=Trouble.of(error))
        preferred = (ballot.right_reply, vote.right) if winner == "right" else (ballot.left_reply, vote.left)
        return _render(me, page, group, so_far.answered(*preferred), vote=vote)
    try:
        asked = suited(me, so_far, ranking_group=group).asking(message)
        return _render(me, page, group, asked, me.ask(asked.conversation, group))
    except (Refusal, Failure) as error:
        return _render(me, page, group, so_far, message=message, trouble=Trouble.of(error))


def _render(
    me: Actions,
    page: Page,
    group: str,
    talk: Talk,
    ballot: Ballot | None = None,
    vote: Vote | None = None,
    message: str = "",
    trouble: Trouble | None = None,
) -> Response:
    with me.registry.reading() as session:
        eligible = Counter(
            row.ranking_group for row in queries.deployed(session) if not row.ineligible_reason
        )
        names = queries.names(session, {*talk.authors, *((vote.left, vote.right) if vote else ())})
    return page.render(
        "arena.html",
        trouble,
        me=me,
        groups=sorted(name for name, count in eligible.items() if count > 1),
        group=group,
        names=names,
        talk=talk,
        message=message,
        ballot=ballot,
        vote=vote,
    )
