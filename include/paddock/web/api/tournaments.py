"""Tournaments, and comparisons of two models."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Header
from pydantic import BaseModel, ConfigDict, Field

from paddock.contracts.tournaments import MAX_ENTRANTS, Grid, Tournament
from paddock.web.access import Me
from paddock.web.api.paging import Paging

_EXAMPLE = {"models": ["/runs/17"], "vary": {"temperature": [0.7, 1.0]}, "keep": 3}
_Document = Annotated[
    dict[str, Any],
    Body(description="A tournament, with the keys of an answer's `spec`.", examples=[_EXAMPLE]),
]
_Key = Annotated[
    str | None, Header(max_length=200, description="With no name, it gives the same tournament again.")
]

router = APIRouter(tags=["Tournaments"])


class Newcomers(BaseModel):
    model_config = ConfigDict(extra="forbid")

    models: list[str] = Field(min_length=1, max_length=MAX_ENTRANTS, examples=[["/runs/17/checkpoint-900"]])


@router.post("/tournaments")
def run_tournament(
    me: Me, document: _Document, dry_run: bool = False, idempotency_key: _Key = None
) -> Tournament:
    """Start a tournament, or with `dry_run` only list its entrants. Paths are the server's."""
    if dry_run:
        return me.plan_tournament(document)
    return me.run_tournament(document, idempotency_key=idempotency_key)


@router.get("/tournaments")
def list_tournaments(me: Me, paging: Paging) -> list[Tournament]:
    """List the tournaments, newest first."""
    page = me.page_of_tournaments(paging.offset, paging.limit)
    paging.announce(page.total)
    return page.items


@router.get("/tournaments/{name}")
def get_tournament(me: Me, name: str) -> Tournament:
    """Return a tournament with its standings, best first."""
    return me.tournament(name)


@router.get("/tournaments/{name}/replies")
def tournament_replies(me: Me, name: str, paging: Paging) -> Grid:
    """Return a page of the chats, each with every reply to it and the judge's verdicts."""
    grid = me.tournament_replies(name, paging.offset, paging.limit)
    paging.announce(grid.total)
    return grid


@router.post("/tournaments/{name}/add")
def add_to_tournament(me: Me, name: str, newcomers: Newcomers) -> Tournament:
    """Play more models against the stored replies."""
    return me.add_to_tournament(name, newcomers.models)


@router.post("/tournaments/{name}/cancel")
def cancel_tournament(me: Me, name: str) -> Tournament:
    """Stop a tournament, and free all that it took."""
    return me.cancel_tournament(name)


@router.post("/compare")
def start_comparison(me: Me, document: _Document) -> Tournament:
    """Start a tournament of two `models` that keeps neither. Once it has finished, it has a `comparison`."""
    return me.start_comparison(document)
