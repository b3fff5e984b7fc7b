"""Battles out of the registry as rows of a file, and back in."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from paddock.arena.battles import MAX_MODELS
from paddock.documents import explain
from paddock.errors import Refusal
from paddock.registry import battles
from paddock.registry.database import Registry
from paddock.registry.status import Pool
from paddock.registry.tables import BattleRow, Json, RatingRow, SubmissionRow, now

MAX_BATTLES = 1_000_000  # In one file, which is checked whole before any of it is kept.

_BATCH = 2000  # In one transaction, so that other writers get their turns.

_OWN_ID = re.compile(r"[0-9a-f]{24}(-\d+)?")


def _in_utc(time: datetime) -> datetime:
    if not 1970 < time.year < 9999:
        raise ValueError("must be a time after 1970")
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)


_Time = Annotated[datetime, AfterValidator(_in_utc)]
_Chat = Annotated[Json, BeforeValidator(lambda chat: _as_object(chat))]


class _Row(BaseModel):
    model_config = ConfigDict(from_attributes=True, coerce_numbers_to_str=True)

    left: str = Field(max_length=256)
    right: str = Field(max_length=256)
    winner: battles.Winner
    left_length: float | None = None
    right_length: float | None = None
    id: str | None = Field(
        None, validation_alias="battle_id", serialization_alias="battle_id", max_length=128
    )
    ranking_group: str | None = Field(None, max_length=128)
    pool: Pool | None = None
    voter: str | None = None
    created_at: _Time | None = None
    decided_at: _Time | None = None
    conversation: _Chat | None = None
    left_reply: str | None = None
    right_reply: str | None = None


class Imported(BaseModel):
    added: int
    known: int  # They were in the registry already.
    foreign_models: list[str]  # Rated, but no submissions here.


def export_rows(registry: Registry, group: str | None, pool: Pool | None) -> Iterator[Json]:
    """Only battles with a verdict: the others are still blind."""
    with registry.reading() as session:
        for battle in battles.whole(session, group, pool):
            row = _Row.model_validate(battle).model_copy(update={"id": battle.id})
            yield row.model_dump(mode="json", by_alias=True)


def import_rows(registry: Registry, rows: Iterable[Json], group: str | None, pool: Pool | None) -> Imported:
    """`group` and `pool` are for rows that name none. A file that is imported twice adds nothing more."""
    with registry.reading() as session:
        groups = {row.id: row.ranking_group for row in session.scalars(select(SubmissionRow))}
        checked = list(_checked(rows, groups, group, pool))
        _require_ratable(session, checked)
    _identify(checked)
    added, remaining = 0, iter(checked)
    while batch := {row["id"]: row for row in islice(remaining, _BATCH)}:
        with registry.transaction() as session:
            for known in session.scalars(select(BattleRow.id).where(BattleRow.id.in_(batch))).all():
                del batch[known]
            if batch:
                session.execute(insert(BattleRow), list(batch.values()))
        added += len(batch)
    names = {row[side] for row in checked for side in ("left", "right")}
    return Imported(added=added, known=len(checked) - added, foreign_models=sorted(names - groups.keys()))


def _checked(
    rows: Iterable[Json], groups: dict[str, str], group: str | None, pool: Pool | None
) -> Iterator[Json]:
    for number, given in enumerate(rows, 1):
        if number > MAX_BATTLES:
            raise Refusal(f"There are more than {MAX_BATTLES:,} battles. Import them in parts.")
        try:
            row = _Row.model_validate({key: value for key, value in given.items() if value not in ("", None)})
        except ValidationError as error:
            raise Refusal(*(f"battle {number}: {cause}" for cause in explain(error, {}))) from None
        own = {groups[name] for name in (row.left, row.right) if name in groups}
        row.ranking_group = row.ranking_group or group or min(own, default="single")
        row.pool = row.pool or pool
        if own - {row.ranking_group}:
            raise Refusal(
                f"battle {number}: {row.left} and {row.right} are not both in the group {row.ranking_group}."
            )
        if row.pool is None:
            raise Refusal(
                "--pool: say whether these verdicts are people's or judged; the two are never mixed."
            )
        for side in ("left", "right"):
            if getattr(row, f"{side}_length") == 0 and f"{side}_reply" in given:
                setattr(row, f"{side}_reply", "")
        yield dict(row)


def _identify(rows: list[Json]) -> None:
    """Battles can be alike in every column, and another tool's ids may be 1, 2, 3: only a file is unique."""
    digest = hashlib.sha256()
    for row in rows:
        digest.update(repr(row).encode())
    for number, row in enumerate(rows, 1):
        if not _OWN_ID.fullmatch(row["id"] or ""):
            row["id"] = f"{digest.hexdigest()[:24]}-{number}"
        row["created_at"] = row["created_at"] or now()


def _require_ratable(session: Session, rows: list[Json]) -> None:
    names = {(row["ranking_group"], row["pool"], row[side]) for row in rows for side in ("left", "right")}
    names |= {(each.ranking_group, each.pool, each.name) for each in session.scalars(select(RatingRow))}
    for (group, _), count in Counter(name[:2] for name in names).items():
        if count > MAX_MODELS // 2:  # The rest is room for submissions to come.
            raise Refusal(
                f"The group {group} would have {count:,} models; the limit here is {MAX_MODELS // 2:,}."
            )


def _as_object(chat: Any) -> Any:
    """CSV holds it as JSON text. Another tool's may be a list of turns, or plain text."""
    if isinstance(chat, str) and chat.startswith("{"):
        return json.loads(chat)
    return chat if isinstance(chat, dict) else {"as_imported": chat}
