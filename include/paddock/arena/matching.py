"""Decide which rows of a battle file are battles that the registry has already.

A row is stored under an id that it is given again at any later import:

- `HEX`, the id that Paddock gave the battle, as an export has it (with any ending below);
- `HEX-id`, from another tool's id with the group, the pool and the two models, since such ids may be 1, 2, 3;
- `HEX-rowN`, for the Nth row with this content and no id.

A battle that is stored as `HEX-N` is line N of some file, and its id says no more, so it is found by content.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from typing import Any, NamedTuple

from paddock.errors import Refusal

Battle = Mapping[str, Any]

OWN_ID = re.compile(r"[0-9a-f]{24}(-id|-row\d+|-\d+)?")
LINE_ID = re.compile(r"^([0-9a-f]{24})-(\d+)$")

_VERDICT = ("ranking_group", "pool", "left", "right", "winner")
_DETAILS = ("left_length", "right_length", "voter", "decided_at")
_CHAT = ("conversation", "left_reply", "right_reply")
_encode = json.JSONEncoder(default=str).encode


class Content(NamedTuple):
    """A battle's content is split into parts, since a file or the registry may lack some of them."""

    vote: str  # A digest of the verdict and its details, which are never erased.
    chat: str  # A digest, or empty if there is no chat.
    created_at: datetime | None  # The registry has one even where the file had none.
    unkept: str  # A digest of what the file says and the registry does not keep, or empty.


def content_of(battle: Battle, unkept: Mapping[str, Any] | None = None) -> Content:
    chat = [_plain(battle[column]) for column in _CHAT]
    others = sorted((key, plain) for key, value in (unkept or {}).items() if (plain := _plain(value)))
    return Content(
        _digest(*(battle[column] for column in _VERDICT), *(_plain(battle[column]) for column in _DETAILS)),
        _digest(*chat) if any(chat) else "",
        battle["created_at"],
        _digest(*others) if others else "",
    )


def stored_id(row: Battle, content: Content, seen: Counter[str]) -> str:
    """Return the id to store a row under. `seen` counts the file's equal rows, which are separate battles."""
    if row["id"] is None:
        seen[digest := _digest(*content)] += 1
        return f"{digest}-row{seen[digest]}"
    if OWN_ID.fullmatch(row["id"]):
        return str(row["id"])
    return _digest(row["id"], row["ranking_group"], row["pool"], *sorted((row["left"], row["right"]))) + "-id"


def difference(row: Battle, other: Battle) -> str | None:
    """Name a column in which two battles with one id disagree. A value that either lacks is no difference."""
    # Paddock's own ids are never reused, so there a time that a spreadsheet has rounded does not matter.
    details = () if OWN_ID.fullmatch(row["id"]) else (*_DETAILS, "created_at", *_CHAT)
    for column in _VERDICT + details:
        one, two = row[column], other[column]
        if one != two and None not in (one, two) and (column in _VERDICT or _plain(one) != _plain(two)):
            return column
    return None


def unmatched(
    rows: Sequence[Content], unknown: Sequence[int], stored: Iterable[tuple[str, Content]]
) -> list[int]:
    """Return the places in `unknown` whose rows match no stored battle by content either.

    Each stored battle stands for one row. A row that says more than a stored battle, such as an id or a chat
    that has been erased, may be that battle or another. It is taken for that battle only if `rows` hold the
    whole of the file that the battle came from.
    """
    is_dated = all(row.created_at for row in rows)
    files: defaultdict[str, dict[int, Content]] = defaultdict(dict)
    singles = []
    for name, battle in stored:
        if line := LINE_ID.match(name):
            files[line[1]][int(line[2])] = battle
        elif is_dated or "-row" not in name:  # Without a time, an equal row would have had this very id.
            singles.append(battle)

    @cache
    def counted(chats: bool) -> Counter[Content]:
        return Counter(_part(row, chats, is_dated) for row in rows)

    left = list(unknown)
    for lines in sorted(files.values(), key=len, reverse=True):
        file = [lines[number] for number in sorted(lines)]
        chats = all(battle.chat for battle in file)
        part = partial(_part, chats=chats, times=is_dated)
        if not (needed := Counter(map(part, file))) <= counted(chats):
            singles += file
        elif len(file) <= len(left):
            rest = _less(left, needed, (part(rows[place]) for place in left))
            if len(rest) == len(left) - len(file):
                if not (chats or is_dated):
                    _require_the_same_file(rows, file)
                left = rest
    spare = Counter(_part(battle, True, is_dated) for battle in singles)
    whole = (rows[place] if is_dated else rows[place]._replace(created_at=None) for place in left)
    return _less(left, spare, whole) if spare else left


def _part(content: Content, chats: bool, times: bool) -> Content:
    return Content(content.vote, content.chat if chats else "", content.created_at if times else None, "")


def _less(places: Iterable[int], spare: Counter[Content], contents: Iterable[Content]) -> list[int]:
    """Return the places whose content is not in `spare`. Each match uses up one of `spare`'s counts."""
    rest = []
    for place, content in zip(places, contents, strict=True):
        if spare[content]:
            spare[content] -= 1
        else:
            rest.append(place)
    return rest


def _require_the_same_file(rows: Sequence[Content], file: Sequence[Content]) -> None:
    """Refuse rows that may hold a file's verdicts only by chance, as any long file of those models would."""
    if len(rows) == len(file) or not any(row.chat or row.unkept for row in rows):
        return
    if "".join(battle.vote for battle in file) not in "".join(row.vote for row in rows):
        raise Refusal(
            f"The file has the verdicts of {len(file):,} battles that were imported together, in another "
            "order, and the registry has no ids to tell whether these are the same. If they are, put them in "
            "their former order. If they are not, add a column created_at with the date of each battle."
        )


def _plain(value: Any) -> str:
    """Spell a value the same, whether CSV, JSON or the registry held it, with whichever line endings."""
    if value is None:
        return ""
    if isinstance(value, dict) and value.keys() == {"as_imported"}:
        value = value["as_imported"]
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    text = json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else str(value)
    return " ".join(text.replace("\0", "\ufffd").lower().split()).removesuffix(".0")


def _digest(*values: Any) -> str:
    """Hash the values. Stored ids depend on this and `_plain`: change either and every file counts as new."""
    return hashlib.sha256(_encode(values).encode()).hexdigest()[:24]
