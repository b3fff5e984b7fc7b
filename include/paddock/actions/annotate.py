"""Edit a submission's tags and notes."""

from collections.abc import Mapping

from pydantic import BaseModel, ValidationError

from paddock.actions.actor import Actor
from paddock.contracts.record import Record
from paddock.errors import Refusal
from paddock.formats.documents import explain
from paddock.registry import submissions
from paddock.registry.records import read_record
from paddock.submission.texts import Notes, Tags


class _Annotations(BaseModel, coerce_numbers_to_str=True):
    tags: Tags
    notes: Notes | None


def annotate(
    me: Actor, id_or_name: str, *, tags: Mapping[str, str | None] | None = None, notes: str | None = None
) -> Record:
    """Set these tags and keep the others; a tag set to None goes. Notes are replaced, and empty ones go."""
    submission_id = me.own(id_or_name).id
    with me.registry.transaction() as session:
        row = submissions.get(session, submission_id)
        merged = {**(row.tags or {}), **(tags or {})}
        kept = {name: value for name, value in merged.items() if value is not None}
        try:
            checked = _Annotations(tags=kept, notes=row.notes if notes is None else notes.strip() or None)
        except ValidationError as error:
            raise Refusal(*explain(error, {})) from None
        row.tags, row.notes = checked.tags, checked.notes
    return read_record(me.registry, submission_id)
