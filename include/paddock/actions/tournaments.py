"""Start, add to, cancel and read tournaments. A comparison is a tournament of two that keeps nobody."""

from collections.abc import Mapping, Sequence
from typing import Any

from paddock.actions.actor import Actor
from paddock.actions.callers import Forbidden, Role
from paddock.actions.groups import store_of
from paddock.actions.starting import triggering
from paddock.client.airflow import AirflowClient
from paddock.contracts.api import Page
from paddock.contracts.dags import LOAD_DAG, TOURNAMENT_DAG
from paddock.contracts.tournaments import Grid, State, Tournament
from paddock.errors import Conflict, Refusal
from paddock.pipeline.run_tournament import entering, entries, seats
from paddock.registry import tournament_play, tournament_records
from paddock.registry import tournaments as tournament_rows
from paddock.registry.tables.tournaments import TournamentRow
from paddock.store.journal import Journal

MAX_GRID_ROWS = 1000


def run_tournament(
    me: Actor, document: Mapping[str, Any], *, idempotency_key: str | None = None
) -> Tournament:
    """Start a tournament. With the name and settings of an earlier one, resume that with what is new."""
    return _start(me, entry_of(me, document, key=idempotency_key))


def start_comparison(me: Actor, document: Mapping[str, Any]) -> Tournament:
    """Have the two `models` answer every chat. Each is left as it was, or inactive if it is new."""
    return _start(me, entry_of(me, document, is_comparison=True))


def add_to_tournament(me: Actor, name: str, models: Sequence[str]) -> Tournament:
    """Play more models against a tournament's stored replies. With none, only resume it."""
    spec = _own(me, name).spec
    if models:
        return run_tournament(me, spec | {"models": list(models)})
    with triggering(me, TOURNAMENT_DAG, LOAD_DAG) as (session, airflow):
        entering.reopen(session, me.settings, row := tournament_rows.get(session, name))
        entering.require_room(session, me.settings, row)
        _hand_over(airflow, row)
    return tournament(me, name)


def cancel_tournament(me: Actor, name: str) -> Tournament:
    """Stop a tournament. A run then frees all that it took. Its replies are kept, so it can be resumed."""
    _own(me, name)
    with triggering(me, TOURNAMENT_DAG) as (session, airflow):
        row = tournament_rows.get(session, name)
        if row.state == State.FINISHED:
            raise Conflict(f"{name} has finished. To free a winner's room, run `paddock deactivate ID`.")
        if not (row.state == State.CANCELLED and row.ended_at):
            if row.ended_at:
                entering.count_again(row)
            row.state, row.reason = State.CANCELLED, f"{me.caller.name} cancelled it."
            seats.disband(session, row)
            _hand_over(airflow, row)
    return tournament(me, name)


def tournament(me: Actor, name: str) -> Tournament:
    me.caller.require(Role.VIEWER)
    with me.registry.reading() as session:
        return tournament_records.record_of(session, tournament_rows.get(session, name))


def tournaments(me: Actor) -> list[Tournament]:
    """Return every tournament and comparison, newest first."""
    return page_of_tournaments(me).items


def page_of_tournaments(me: Actor, offset: int = 0, limit: int | None = None) -> Page[Tournament]:
    me.caller.require(Role.VIEWER)
    with me.registry.reading() as session:
        rows = tournament_rows.newest_first(session, offset, limit)
        records = [tournament_records.record_of(session, row) for row in rows]
        return Page(items=records, total=tournament_rows.count(session))


def tournament_replies(me: Actor, name: str, offset: int = 0, limit: int = 50) -> Grid:
    """Return a page of the chats, each with its replies and the verdicts on them."""
    me.caller.require(Role.VIEWER)
    if offset < 0 or not 0 < limit <= MAX_GRID_ROWS:
        raise Refusal(f"The offset must be 0 or more, and the limit from 1 to {MAX_GRID_ROWS:,}.")
    store = store_of(me)
    with me.registry.reading() as session:
        row = tournament_rows.get(session, name)
        return tournament_play.grid(session, row, Journal.of(store, row.id).chats().chats, offset, limit)


def entry_of(
    me: Actor, document: Mapping[str, Any], *, key: str | None = None, is_comparison: bool = False
) -> entries.Entry:
    me.caller.require(Role.SUBMITTER)
    user = entries.User(me.caller.name, me.caller.is_trusted, me.caller.is_dag)
    return entries.prepare(me.settings, me.connections, user, document, key=key, is_comparison=is_comparison)


def _own(me: Actor, name: str) -> TournamentRow:
    me.caller.require(Role.SUBMITTER)
    with me.registry.reading() as session:
        row = tournament_rows.get(session, name)
    if not me.caller.may_change(row.developer_uid):
        raise Forbidden(f"{name} belongs to {row.developer_uid}. Ask them, or one of PADDOCK_ADMINS.")
    return row


def _start(me: Actor, entry: entries.Entry) -> Tournament:
    with triggering(me, TOURNAMENT_DAG, LOAD_DAG) as (session, airflow):
        row = entering.enter(session, me.settings, entry)
        if row.state == State.RUNNING:
            _hand_over(airflow, row)
    started = tournament(me, row.name)
    started.warnings += entry.warnings
    return started


def _hand_over(airflow: AirflowClient, row: TournamentRow) -> None:
    """Give the tournament to a new run. An earlier one finds that it has nothing left to do."""
    conf = {"name": row.name, "models": row.spec["models"], "accepted": True}
    row.run_id = airflow.trigger(airflow.dag_id(TOURNAMENT_DAG), None, conf)
