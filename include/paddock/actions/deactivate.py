"""Stop a model's service and free its room, keeping its artifact."""

from paddock.actions.actor import Actor
from paddock.actions.starting import perform_here, started, starting
from paddock.contracts.api import Started
from paddock.contracts.dags import DEACTIVATE_DAG
from paddock.pipeline.deactivate_model import Deactivate, make_inactive
from paddock.registry import timeline


def deactivate(me: Actor, id_or_name: str) -> Started:
    submission_id = me.own(id_or_name).id
    if me.caller.is_local and me.settings.is_embedded:  # So that it works while Paddock is down, too.
        return perform_here(me, Deactivate, submission_id)
    with starting(me, DEACTIVATE_DAG, submission_id) as start:
        if make_inactive(start.session, start.row, me.caller.name):
            timeline.await_run(start.row, Deactivate.name)
        run = start.trigger(finishing=True)
    return started(me, submission_id, run)
