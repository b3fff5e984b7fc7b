"""Write and read rows as CSV or JSON Lines. No text becomes a spreadsheet formula, and all reads back."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import to_jsonable_python

from paddock.formats.rows import IsHeader, Row, limited, read_csv, read_objects, sniff
from paddock.formats.text import read_twice

MAX_PIPED_BYTES = 256 * 2**20
JSON_LINES = "application/jsonl"
_BLOCK_ROWS = 200

# A spreadsheet runs such a cell. Apostrophes count too, so that the guarding one can be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")


def read_table(path: Path, is_header: IsHeader, limit: int) -> Iterator[Row]:
    """Read a file, or standard input for `-`. Each row has a value for each key."""
    text, again = read_twice(path, MAX_PIPED_BYTES)
    is_json, text = sniff(text)
    return limited(_rows(text, is_json, is_header), again, is_json, limit)


def _rows(text: Iterable[str], is_json: bool, is_header: IsHeader) -> Iterator[Row]:
    if is_json:
        yield from ((line, tuple(row), list(row.values())) for line, row in read_objects(text))
        return
    keys: tuple[str, ...] = ()
    for line, header, cells in read_csv(text, is_header):
        keys = keys or tuple(map(_unguarded, header))
        if len(cells) != len(keys):
            cells = [*cells, *[""] * len(keys)][: len(keys)]
        yield line, keys, list(map(_unguarded, cells)) if "'" in "".join(cells) else cells


def write_csv(stream: TextIO, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    csv.writer(stream).writerows(map(_cell, row) for row in chain([columns], rows))


def write_json_lines(stream: TextIO, rows: Iterable[Any]) -> None:
    stream.writelines(json.dumps(to_jsonable_python(row)) + "\n" for row in rows)


def json_line_blocks(rows: Iterable[Any]) -> Iterator[bytes]:
    """Yield rows as JSON Lines, many at a time, for a body that is streamed."""
    remaining = iter(rows)
    while block := list(islice(remaining, _BLOCK_ROWS)):
        write_json_lines(text := io.StringIO(), block)
        yield text.getvalue().encode()


def _cell(value: Any) -> Any:
    value = value if isinstance(value, str) else to_jsonable_python(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
