"""Rows of named values in CSV or JSON, read as people save them and written so that text stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import to_jsonable_python

from paddock.errors import Refusal

Record = tuple[int, tuple[str, ...], Sequence[Any]]  # Its line, its keys and its values.

_HEADER_WITHIN = 20  # Lines. A title may stand above the header.
_MAX_CELL = 2**24
_SPACE = re.compile(r"\s*")
_UNDECODED = re.compile("[\udc80-\udcff]")
# A spreadsheet runs such a cell. Apostrophes count too, so that the guarding one can be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")


def read_records(path: Path, is_header: Callable[[tuple[str, ...]], bool]) -> Iterator[Record]:
    """Read a file, or standard input for `-`. What it holds decides its format, and its name does not."""
    with _open(path) as stream:
        lines = _checked(stream)
        head = list(islice(lines, _HEADER_WITHIN))
        start = "".join(head).lstrip()
        if start.startswith("{"):
            yield from _json_lines(chain(head, lines))
        elif re.match(r"\[\s*[{\]\[]", start):
            yield from _json_array("".join(chain(head, lines)))
        elif start:
            yield from _csv(head, lines, is_header)


def write_csv(stream: TextIO, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    csv.writer(stream).writerows(map(_cell, row) for row in chain([columns], rows))


def write_json_lines(stream: TextIO, rows: Iterable[Any]) -> None:
    stream.writelines(json.dumps(to_jsonable_python(row)) + "\n" for row in rows)


def _cell(value: Any) -> Any:
    value = value if isinstance(value, str) else to_jsonable_python(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@contextmanager
def _open(path: Path) -> Iterator[TextIO]:
    try:
        with io.BufferedReader(io.FileIO(0, closefd=False)) if str(path) == "-" else path.open("rb") as raw:
            start = raw.peek(4)[:4]
            if start.startswith((b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1")):
                raise Refusal("it is a workbook, an archive or Parquet. Save it as CSV or JSON Lines.")
            encoding = json.detect_encoding(start)
            errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
            yield io.TextIOWrapper(raw, encoding, errors, newline="")
    except OSError as error:
        raise Refusal(f"{error.strerror}.") from None
    except UnicodeError:
        raise Refusal("it is not text, or is cut short. Save it as UTF-8.") from None


def _checked(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if not line.isascii() and _UNDECODED.search(line):
            raise Refusal(f"line {number} is not UTF-8 text. Save the file as UTF-8.")
        yield line


def _csv(
    head: list[str], rest: Iterator[str], is_header: Callable[[tuple[str, ...]], bool]
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    above, delimiter = _find_header(head, is_header)
    padded = f"{delimiter} " in head[above]
    reader = csv.reader(chain(head[above:], rest), delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = above + 1
    try:
        keys = tuple(map(_unguarded, next(reader)))
        if not is_header(keys):
            yield line, keys, keys  # For the caller to say which columns it misses.
        width, line = len(keys), above + reader.line_num + 1
        for cells in reader:
            text = "".join(cells)
            if text.strip():
                if len(cells) != width:
                    if "".join(cells[width:]).strip():
                        raise Refusal(
                            f"line {line} has {len(cells)} values for {width} columns. "
                            f"Put quotes around a value that holds {delimiter!r}."
                        )
                    cells = (cells + [""] * width)[:width]
                yield line, keys, list(map(_unguarded, cells)) if "'" in text else cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise Refusal(f"line {line} is not valid CSV: {error}. Check its quotes.") from None


def _find_header(head: list[str], is_header: Callable[[tuple[str, ...]], bool]) -> tuple[int, str]:
    """How many lines stand above the header, and its delimiter. Failing that, the first line with text."""
    for above, line in enumerate(head):
        for delimiter in ",;\t|":
            if is_header(tuple(next(csv.reader([line[:_MAX_CELL]], delimiter=delimiter), ()))):
                return above, delimiter
    above = next(above for above, line in enumerate(head) if line.strip())
    return above, max(",;\t|", key=head[above].count)


def _json_lines(lines: Iterable[str]) -> Iterator[Record]:
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if line.rstrip() == "{":  # As jq prints an object: its closing brace is the next line with no indent.
            for _, more in numbered:
                line += more
                if not more[0].isspace():
                    break
        if line.strip():
            yield _record(number, _parse(number, line))


def _json_array(text: str) -> Iterator[Record]:
    count = len(_parse(1, text))
    # Read again, an item at a time, since the parser does not tell where each one stood.
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, text.index("[")
    for _ in range(count):
        start = _skip(text, _skip(text, end) + 1)
        value, end = decoder.raw_decode(text, start)
        line, counted = line + text.count("\n", counted, start), start
        yield _record(line, value)


def _skip(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _parse(line: int, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line += text.rstrip().count("\n", 0, error.pos)
        raise Refusal(
            f"line {line} is not valid JSON: {error.msg}. Give one object a line, or an array."
        ) from None
    except (ValueError, RecursionError):
        raise Refusal(
            f"the JSON from line {line} is nested too deeply, or a number in it is too long."
        ) from None


def _record(line: int, value: Any) -> Record:
    if not isinstance(value, dict):
        raise Refusal(f"line {line} is not an object of keys and values.")
    return line, tuple(value), list(value.values())
