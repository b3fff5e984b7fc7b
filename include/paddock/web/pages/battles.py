"""A model's battles, and one battle whole."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from paddock.contracts.status import Pool
from paddock.registry import judges
from paddock.web.access import Me
from paddock.web.pages import queries
from paddock.web.pages.figures import labelled
from paddock.web.pages.lists import PAGE_ROWS, Paging
from paddock.web.pages.page import PageRoute, ThisPage

router = APIRouter(route_class=PageRoute)


@router.get("/submissions/{submission_id}/battles")
def battles_of(
    me: Me,
    page: ThisPage,
    submission_id: str,
    *,
    rival: str = "",
    pool: Pool | None = None,
    judge: str | None = None,
    number: Annotated[int, Query(alias="page", ge=1, lt=2**24)] = 1,
) -> Response:
    read = partial(me.battles_of, submission_id, rival=rival, pool=pool, judge=judge, limit=PAGE_ROWS)
    found = read(offset=(number - 1) * PAGE_ROWS)
    if (paging := Paging(number, found.total)).number != number:
        found = read(offset=paging.skipped)
    with me.registry.reading() as session:
        rivals = queries.rivals(session, found.submission_id, found.pool)
        rivals += [rival] if rival and rival not in rivals else []
        names = queries.names(session, [found.submission_id, *rivals])
        judges_record = judges.record_of(session, found.judge)
    return page.render(
        "battles.html",
        found=found,
        paging=paging,
        names=names,
        rival=rival,
        rivals={"": "Any rival"} | {each: labelled(each, names.get(each)) for each in rivals},
        judge=judge,
        judges_record=judges_record,
    )


@router.get("/battles/{battle_id}")
def battle(me: Me, page: ThisPage, battle_id: str) -> Response:
    found = me.battle(battle_id)
    with me.registry.reading() as session:
        names = queries.names(session, [found.left, found.right])
        judges_record = judges.record_of(session, found.voter) if found.pool == Pool.JUDGED else None
    return page.render("battle.html", battle=found, names=names, judges_record=judges_record)
