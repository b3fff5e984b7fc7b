"""Keep a model from being retired or torn down on a schedule, or let it be again."""

from paddock.actions.actor import Actor
from paddock.contracts.record import Record
from paddock.registry import aliases, submissions
from paddock.registry.records import read_record


def pin(me: Actor, id_or_name: str, pinned: bool = True) -> Record:
    submission_id = me.own(id_or_name).id
    with me.registry.transaction() as session:
        aliases.set_pin(session, submissions.get(session, submission_id), pinned, me.caller.name)
    return read_record(me.registry, submission_id)
