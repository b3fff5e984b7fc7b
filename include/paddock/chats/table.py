"""Read one column of texts from a CSV, JSON or JSONL file."""

import re
from collections.abc import Iterator

from paddock.chats.files import json_rows, read_text
from paddock.errors import Refusal
from paddock.formats.rows import Row, limited, read_csv, sniff
from paddock.formats.text import pieces_of

MAX_BYTES = 64 * 2**20
MAX_ROWS = 2_000_000


def read_column(location: str, column: str) -> list[str]:
    """Return the column's text for every row, in order. Rows that are wholly blank are skipped."""
    try:
        text = read_text(location, MAX_BYTES)
        is_json = sniff([text])[0] or location.lower().endswith((".json", ".jsonl"))
        if not (texts := list((_from_json if is_json else _from_csv)(text, column))):
            raise Refusal("it has no rows.")
    except Refusal as refusal:
        raise Refusal(f"{location}: {refusal}") from None
    return texts


def _from_json(text: str, column: str) -> Iterator[str]:
    rows: Iterator[Row] = ((line, tuple(row), list(row.values())) for line, row in json_rows(text))
    for line, keys, values in limited(rows, pieces_of(text), True, MAX_ROWS):
        if (place := _place(list(keys), column)) is None:
            raise Refusal(f"line {line} has no key {column!r}, only {_listed(list(keys))}.")
        if isinstance(value := values[place], dict | list):
            raise Refusal(f"line {line}: {column} is not text.")
        yield "" if value is None else str(value)


def _from_csv(text: str, column: str) -> Iterator[str]:
    def has_column(names: tuple[str, ...]) -> bool:
        return _place(list(names), column) is not None

    place = None
    rows = read_csv(pieces_of(text), has_column, trim=True)
    for line, names, cells in limited(rows, pieces_of(text), False, MAX_ROWS):
        if place is None and (place := _place(list(names), column)) is None:
            raise Refusal(f"it has no column {column!r}; it starts with {_listed(list(names))}.")
        if len(cells) <= place:
            raise Refusal(
                f"line {line} has {len(cells)} value(s) for {len(names)} columns. "
                "Put quotes around a text that holds a line break."
            )
        yield cells[place]


def _place(names: list[str], column: str) -> int | None:
    """Return the column's index, or None. Case and spaces matter only where they tell two columns apart."""
    exact = [place for place, name in enumerate(names) if name == column]
    loose = [place for place, name in enumerate(names) if _bare(name) == _bare(column)]
    if len(places := exact or loose) > 1:
        raise Refusal(f"{len(places)} columns are named {column!r}; rename all but one.")
    return places[0] if places else None


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name.strip()[:40]) for name in names[:12]) or "nothing"
