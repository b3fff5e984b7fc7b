"""Remove all that is left of a submission but its record."""

from paddock.actions.actor import Actor
from paddock.actions.starting import started, starting
from paddock.contracts.api import Started
from paddock.contracts.dags import JOB_DAGS
from paddock.contracts.status import Job, Status
from paddock.pipeline.teardown_model import RemoveServices, mark_tearing_down
from paddock.registry import timeline


def teardown(me: Actor, id_or_name: str) -> Started:
    if (row := me.own(id_or_name)).status == Status.TORNDOWN:
        return started(me, row.id)
    with starting(me, JOB_DAGS[Job.TEARDOWN], row.id) as start:
        if mark_tearing_down(start.session, start.row, me.caller.name):
            timeline.await_run(start.row, RemoveServices.name)
        run = start.trigger()
    return started(me, row.id, run)
