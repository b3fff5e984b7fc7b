"""Two submissions side by side."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from paddock.actions.interface import Actions
from paddock.contracts.record import Record
from paddock.errors import Refusal
from paddock.web.access import Me
from paddock.web.pages import charts, comparison, queries
from paddock.web.pages.page import PageRoute, ThisPage, Trouble

_SUGGESTIONS = 200

router = APIRouter(route_class=PageRoute)


@router.get("/compare")
def compare(
    me: Me, page: ThisPage, ids: Annotated[list[str], Query(alias="id", default_factory=list)]
) -> Response:
    with me.registry.reading() as session:
        live = [row.id for row in queries.deployed(session)]
        suggestions = queries.names(session, live + queries.newest(session, _SUGGESTIONS))
    form = {"me": me, "ids": [*ids, "", ""][:2], "suggestions": suggestions}
    try:
        if len(ids) > 2:
            raise Refusal(f"Two submissions can be compared at a time, and {len(ids)} were chosen.")
        records = [me.get(each.strip()) for each in ids]
    except Refusal as refusal:
        return page.render("compare.html", Trouble.of(refusal), records=[], **form)
    if len(records) < 2:
        return page.render("compare.html", None, records=[], **form)
    return page.render("compare.html", None, records=records, **form, **_compared(me, *records))


def _compared(me: Actions, left: Record, right: Record) -> dict[str, object]:
    both, pool = {each.submission_id: each for each in (left, right)}, me.settings.deciding_pool
    histories = {name: [point for point in me.rating_history(name) if point.pool == pool] for name in both}
    settings = comparison.settings(left, right)
    return {
        "chances": comparison.chances(left, right),
        "figures": comparison.figures(left, right),
        "settings": settings,
        "differences": sum(row.left != row.right for row in settings),
        "plots": {
            "Rating over time": charts.ratings_over_time(histories),
            "Stress check": charts.stress(both),
            "Profile": charts.profiles(both),
        },
    }
