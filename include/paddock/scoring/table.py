"""One column of texts, from a CSV, JSON or JSONL file."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from paddock.errors import Refusal
from paddock.scoring.files import json_rows, read_text

MAX_BYTES = 64 * 2**20
HEADER_ROWS = 20  # A title and notes may stand above the header.

_DELIMITERS = ",;\t|"
_JSON = re.compile(r"(?:\s*(?:#|//).*\n)*\s*(?:\{|\[\s*[{\]])")


def read_column(location: str, column: str) -> list[str]:
    """A text for every row, in order. Rows that are blank all through do not count."""
    try:
        text = read_text(location, MAX_BYTES)
        is_json = _JSON.match(text) or location.lower().endswith((".json", ".jsonl"))
        if not (texts := list((_from_json if is_json else _from_csv)(text, column))):
            raise Refusal("it has no rows.")
    except Refusal as refusal:
        raise Refusal(f"{location}: {refusal}") from None
    return texts


def _from_json(text: str, column: str) -> Iterator[str]:
    for line, row in json_rows(text):
        if (place := _place(list(row), column)) is None:
            raise Refusal(f"line {line} has no key {column!r}, only {_listed(list(row))}.")
        if isinstance(value := list(row.values())[place], dict | list):
            raise Refusal(f"line {line}: {column} is not text.")
        yield "" if value is None else str(value)


def _from_csv(text: str, column: str) -> Iterator[str]:
    if not text.strip():
        return
    csv.field_size_limit(MAX_BYTES)
    delimiter, header_line, header, place = _header(text, column)
    for line, cells in _rows(text, delimiter, after=header_line):
        is_blank = not any(cell.strip() for cell in cells)
        # A header comes again where files were joined. In a single column, it and "" may be texts.
        if not cells or (len(header) > 1 and (is_blank or cells == header)):
            continue
        if len(cells) <= place or any(cell.strip() for cell in cells[len(header) :]):
            raise Refusal(
                f"line {line} has {len(cells)} cell(s), but the header has {len(header)}. "
                f"Put quotes around a text that holds {delimiter!r} or a line break."
            )
        yield cells[place]


def _header(text: str, column: str) -> tuple[str, int, list[str], int]:
    """The delimiter, and the line, cells and place at which the column is named."""
    lines = list(islice(io.StringIO(text), HEADER_ROWS))
    for number, line in enumerate(lines, 1):
        splits = {
            each: next(csv.reader([line], delimiter=each, skipinitialspace=True)) for each in _DELIMITERS
        }
        delimiter = max(
            splits, key=lambda each: (_place(splits[each], column) is not None, len(splits[each]))
        )
        if (place := _place(splits[delimiter], column)) is not None:
            return delimiter, number, splits[delimiter], place
    first = re.split(f"[{_DELIMITERS}]", text.lstrip().partition("\n")[0])
    raise Refusal(f"it has no column {column!r}; it starts with {_listed(first)}.")


def _rows(text: str, delimiter: str, after: int) -> Iterator[tuple[int, list[str]]]:
    lines = islice(io.StringIO(text), after, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = after + 1
    try:
        for cells in reader:
            yield line, cells
            line = after + reader.line_num + 1
    except csv.Error:
        raise Refusal(f'line {line} has an unmatched quote. Inside a quoted text, write " as "".') from None


def _place(names: list[str], column: str) -> int | None:
    """Letter case and spaces matter only where they tell two columns apart."""
    exact = [place for place, name in enumerate(names) if name == column]
    loose = [place for place, name in enumerate(names) if _bare(name) == _bare(column)]
    if len(places := exact or loose) > 1:
        raise Refusal(f"{len(places)} columns are named {column!r}; rename all but one.")
    return places[0] if places else None


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name.strip()[:40]) for name in names[:12]) or "nothing"
