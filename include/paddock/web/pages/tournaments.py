"""The pages of tournaments: their list, one's standings, its grid of replies, and its exports."""

import io
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from paddock.actions.callers import Role
from paddock.actions.interface import Actions
from paddock.arena import exports
from paddock.arena.files import write_rows
from paddock.errors import Failure, Refusal
from paddock.formats.tables import JSON_LINES
from paddock.web.access import Me
from paddock.web.pages import tournament_charts
from paddock.web.pages.lists import PAGE_ROWS, Paging
from paddock.web.pages.page import HEADERS, Page, PageRoute, Posted, ThisPage, Trouble, see

CHATS_ON_A_PAGE = 10

_Number = Annotated[int, Query(alias="page", ge=1, le=10**6)]

router = APIRouter(route_class=PageRoute)


@router.get("/tournaments")
def list_(me: Me, page: ThisPage, number: _Number = 1) -> Response:
    paging = Paging(number, me.page_of_tournaments(limit=0).total)
    rows = me.page_of_tournaments(paging.skipped, PAGE_ROWS).items
    return page.render("tournaments.html", me=me, paging=paging, rows=rows)


@router.get("/tournaments/{name}")
def show(me: Me, page: ThisPage, name: str) -> Response:
    return _render(me, page, name)


@router.post("/tournaments/{name}")
def press(me: Me, page: ThisPage, posted: Posted, name: str) -> Response:
    me.caller.require(Role.SUBMITTER)
    try:
        match posted.get("do"):
            case "add":
                me.add_to_tournament(name, [*filter(str.strip, posted.get("models", "").splitlines())])
            case "cancel":
                me.cancel_tournament(name)
            case _:
                raise Refusal("do: must be add or cancel.")
    except (Refusal, Failure) as error:
        return _render(me, page, name, Trouble.of(error), posted.get("models", ""))
    return see(page.tournament(name))


@router.get("/tournaments/{name}/replies")
def replies(
    me: Me, page: ThisPage, name: str, seat: Annotated[list[str] | None, Query()] = None, number: _Number = 1
) -> Response:
    tournament = me.tournament(name)
    paging = Paging(number, me.tournament_replies(name, 0, 1).total, CHATS_ON_A_PAGE)
    labels = {each.seat: each.label for each in tournament.standings}
    rows = me.tournament_replies(name, paging.skipped, CHATS_ON_A_PAGE).rows
    return page.render(
        "tournament_replies.html",
        tournament=tournament,
        chosen=seat or [],
        shown=[each for each in tournament.standings if not seat or each.seat in seat],
        paging=paging,
        rows=[
            (row, {each.seat: each for each in row.replies}, exports.battles_by_seat(row, labels))
            for row in rows
        ],
    )


@router.get("/tournaments/{name}/export")
def export(
    me: Me,
    name: str,
    what: Literal["standings", "replies"] = "standings",
    form: Literal["csv", "jsonl"] = "csv",
) -> Response:
    tournament, text = me.tournament(name), io.StringIO(newline="")
    if what == "replies":
        write_rows(text, exports.reply_rows(tournament, me.tournament_replies), form, exports.REPLIES)
    else:
        write_rows(text, exports.standing_rows(tournament), form, exports.STANDINGS)
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{what}.{form}"'}
    # Without the byte-order mark, Excel takes a CSV file for another encoding.
    encoding, media_type = ("utf-8-sig", "text/csv") if form == "csv" else ("utf-8", JSON_LINES)
    return Response(text.getvalue().encode(encoding, "replace"), headers=headers, media_type=media_type)


def _render(me: Actions, page: Page, name: str, trouble: Trouble | None = None, typed: str = "") -> Response:
    tournament = me.tournament(name)
    plots = list(tournament_charts.plots(tournament.standings))
    return page.render("tournament.html", trouble, me=me, tournament=tournament, plots=plots, typed=typed)
