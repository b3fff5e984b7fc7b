"""Two submissions side by side."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from paddock.actions.interface import Actions
from paddock.contracts.record import Record
from paddock.contracts.status import Pool
from paddock.errors import Refusal
from paddock.registry import replies
from paddock.web.access import Me
from paddock.web.pages import charts, comparison, queries
from paddock.web.pages.duels import duels
from paddock.web.pages.figures import labelled, name_of
from paddock.web.pages.page import PageRoute, ThisPage, Trouble

_SUGGESTIONS = 200
_CHATS, _MOST_CHATS = 5, 200  # Whose replies are shown side by side.

router = APIRouter(route_class=PageRoute)


@router.get("/compare")
def compare(
    me: Me,
    page: ThisPage,
    ids: Annotated[list[str], Query(alias="id", default_factory=list)],
    chats: Annotated[int, Query(ge=1, le=_MOST_CHATS)] = _CHATS,
) -> Response:
    with me.registry.reading() as session:
        live = [row.id for row in queries.deployed(session)]
        suggestions = queries.names(session, live + queries.newest(session, _SUGGESTIONS))
    form = {"me": me, "ids": [*ids, "", ""][:2], "suggestions": suggestions}
    try:
        if len(ids) > 2:
            raise Refusal(f"Two submissions can be compared at a time, and {len(ids)} were chosen.")
        records = [me.get(each.strip()) for each in ids]
        if len({record.submission_id for record in records}) < len(records):
            raise Refusal(f"Both are {records[0].submission_id}. Choose two different submissions.")
    except Refusal as refusal:
        return page.render("compare.html", Trouble.of(refusal), records=[], **form)
    if len(records) < 2:
        return page.render("compare.html", None, records=[], **form)
    return page.render(
        "compare.html", None, records=records, **form, **_compared(me, records[0], records[1], chats)
    )


def _compared(me: Actions, left: Record, right: Record, chats: int) -> dict[str, object]:
    both, pool = (
        {labelled(each.submission_id, name_of(each)): each for each in (left, right)},
        me.settings.deciding_pool,
    )
    histories = {
        name: [point for point in me.rating_history(record.submission_id) if point.pool == pool]
        for name, record in both.items()
    }
    settings = comparison.settings(left, right)
    with me.registry.reading() as session:
        found = duels(session, left, right, Pool(pool))
        answered = replies.to_the_same_chats(session, left.submission_id, right.submission_id, chats + 1)
    plots = {"Stress check": charts.stress(both), "Profile": charts.profiles(both)}
    if left.ranking_group == right.ranking_group:  # One axis would put two groups' ratings on one scale.
        plots = {"Rating over time": charts.ratings_over_time(histories), **plots}
    return {
        "duels": found,
        "standing": me.group(left.ranking_group or "single").standing,
        "answered": answered[:chats],
        "more": min(4 * chats, _MOST_CHATS) if chats < min(len(answered), _MOST_CHATS) else None,
        "figures": comparison.figures(left, right),
        "settings": settings,
        "differences": sum(row.left != row.right for row in settings),
        "plots": plots,
    }
