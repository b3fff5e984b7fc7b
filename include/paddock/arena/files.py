"""Battle files: CSV or JSON Lines, with the columns left,right,winner or model_a,model_b,winner."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import mkstemp
from typing import Any, Literal, TextIO

from paddock.arena.battles import Battles
from paddock.errors import Refusal
from paddock.formats.tables import read_table, write_csv, write_json_lines

MAX_BATTLES = 20_000_000  # They are rated in memory.
MAX_IMPORTED = 1_000_000  # In one file, which is checked whole before any of it is kept.

_DIALECTS = (("left", "right", "winner"), ("model_a", "model_b", "winner"))
_COLUMNS = _DIALECTS[0]
_LENGTHS = ("left_length", "right_length")
_BROKEN = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, but a database cannot hold them.
_UNKNOWN = {"", "none", "null", "nan", "na", "n/a"}  # As pandas, R and people write it.
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WINNERS = {
    **dict.fromkeys(("left", "model_a"), "left"),
    **dict.fromkeys(("right", "model_b"), "right"),
    **dict.fromkeys(("tie", "tie_(bothbad)"), "tie"),
}


def read_battles(path: Path) -> Battles:
    """Read the battles alone, without their other columns."""
    return Battles.of(battle for battle, _, _ in _read(path, MAX_BATTLES))


def read_rows(path: Path, limit: int = MAX_BATTLES) -> Iterator[dict[str, Any]]:
    """Yield each battle as left, right, winner and its other columns. A bad line is refused when reached."""
    for battle, others, values in _read(path, limit):
        known = zip(_COLUMNS + _LENGTHS, battle, strict=False)
        yield dict(known) | {key: values[place] for key, place in others}


def write_rows(stream: TextIO, rows: Iterable[Mapping[str, Any]], form: Literal["csv", "jsonl"]) -> None:
    """Write the rows to a stream that was opened with newline="".

    For CSV, all rows are held in memory to find the columns.
    """
    if form == "jsonl":
        write_json_lines(stream, map(dict, rows))
        return
    rows = list(rows)
    columns = list(dict.fromkeys([*_COLUMNS, *(key for row in rows for key in row)]))
    write_csv(stream, columns, (map(row.get, columns) for row in rows))


def save_rows(path: Path, rows: Iterable[Mapping[str, Any]], form: Literal["csv", "jsonl"]) -> None:
    """Write a new file that only its owner can read. It gets its name once it is whole."""
    descriptor, draft = mkstemp(".part", ".battles-", path.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
            write_rows(stream, rows, form)
            stream.flush()
            os.fsync(descriptor)
        path.touch(0o600, exist_ok=False)  # A file that has taken the name meanwhile is not replaced.
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


_Others = tuple[tuple[str, int], ...]


def _read(path: Path, limit: int) -> Iterator[tuple[tuple[Any, ...], _Others, Sequence[Any]]]:
    """Yield each battle as `Battles.of` takes it, the other columns' names and places, and all values."""
    try:
        header = None
        for line, keys, values in read_table(path, lambda keys: _dialect(keys) is not None, limit):
            try:
                if keys is not header:
                    header, ((left, right, winner, *lengths), others) = keys, _layout(keys)
                battle: tuple[Any, ...] = _name(values[left]), _name(values[right]), _winner(values[winner])
                if lengths:
                    battle += tuple(_length(values[place]) for place in lengths)
            except ValueError as error:
                raise Refusal(f"line {line}: {error}") from None
            yield battle, others, values
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None


@lru_cache(maxsize=256)
def column_name(text: str) -> str:
    """Normalize a column's name, so that `Model A` becomes `model_a`."""
    return re.sub(r"[\s-]+", "_", text.strip().strip('"\ufeff').lower())


def _dialect(keys: tuple[str, ...]) -> tuple[str, ...] | None:
    words = set(map(column_name, keys))
    return next((dialect for dialect in _DIALECTS if words.issuperset(dialect)), None)


@lru_cache(maxsize=64)
def _layout(keys: tuple[str, ...]) -> tuple[tuple[int, ...], _Others]:
    """Return the places of the battle's own columns, and the names and places of the rest."""
    own, words = _dialect(keys), list(map(column_name, keys))
    if own is None:
        found = _shown(",".join(keys))
        raise ValueError(
            f"expected the columns left,right,winner or model_a,model_b,winner, but found {found}."
        )
    if set(words).issuperset(_LENGTHS):
        own += _LENGTHS
    if repeated := [word for word in own if words.count(word) > 1]:
        raise ValueError(f"the column {repeated[0]} is given twice. Remove one.")
    others = ((key, place) for place, key in enumerate(keys) if key and words[place] not in own + _COLUMNS)
    return tuple(map(words.index, own)), tuple(others)


def _name(value: Any) -> str:
    if type(value) is str and (name := value.strip()) and (name.isprintable() or not _BROKEN.search(name)):
        return name
    if type(value) is int:
        return str(value)
    raise ValueError(f"expected a model's name, but found {_shown(value)}.")


def _winner(value: Any) -> str:
    if type(value) is str and (winner := _WINNERS.get(value) or _WINNERS.get(column_name(value))):
        return winner
    raise ValueError(f"the winner must be left, right, model_a, model_b or tie, but found {_shown(value)}.")


def _length(value: Any) -> float | None:
    written = str(value).strip().lower()
    if written in _UNKNOWN:
        return None
    if type(value) is str and _GROUPED.fullmatch(written):
        raise ValueError(f"the length {written} may or may not be in thousands. Write it as a whole number.")
    try:
        length = float(value)
    except (TypeError, ValueError, OverflowError):
        length = math.nan
    if not 0 <= length < 1e15:
        raise ValueError(f"a reply's length must be a number from 0 up, but found {_shown(value)}.")
    return int(length) if length.is_integer() else length


def _shown(value: Any) -> str:
    return "nothing" if value is None or value == "" else f"{value!r:.100}"
