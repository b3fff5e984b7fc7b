"""Read rows of named values from CSV or JSON, as people save them. Only one row is held at a time."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, cast

from paddock.errors import Refusal

Row = tuple[int, tuple[str, ...], Sequence[Any]]  # Its line, its keys and its values.
IsHeader = Callable[[tuple[str, ...]], bool]

MAX_ROW_CHARS = 2**24
HEADER_WITHIN = 20  # Lines. A title and notes may stand above the header.

_GLANCE_CHARS = 2**16  # Enough to tell a format, or a header.
_GLANCE_ROWS = 10_000  # A fault in these is reported before the rest are counted.
_DELIMITERS = ",;\t|"
_GAP = r"(?:[\s\ufeff]|(?:#|//).*+)*+"  # A BOM is left where files were joined.
_BETWEEN_OBJECTS = re.compile(f"{_GAP}(?:,{_GAP})*+")
_OPENS_JSON = re.compile(_GAP + r"(?:\{|\[" + _GAP + r"[{\]\[])")
_LONGEST_TOKEN = 16  # In JSON, strings aside. An error this near a piece's end may be only a cut token.


def sniff(pieces: Iterable[str]) -> tuple[bool, Iterator[str]]:
    """Return whether a text is JSON, and an iterator over the whole text, since looking uses up its start."""
    rest, head = iter(pieces), ""
    while len(head) < _GLANCE_CHARS and (piece := next(rest, None)) is not None:
        head += piece
    return bool(_OPENS_JSON.match(head)), chain([head], rest)


def read_csv(pieces: Iterable[str], is_header: IsHeader, *, trim: bool = False) -> Iterator[Row]:
    """Yield each CSV row that is not blank. It may have fewer values than keys, or extra blank ones.

    If no line `is_header`, the first is given as a row, so that the caller can say which columns it misses.
    Spaces after a delimiter are dropped with `trim`, or if the header has them too.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARS))
    text = _Text(pieces)
    lines = text.lines()
    head = list(islice(lines, HEADER_WITHIN))
    above, delimiter = _find_header(head, is_header)
    padded = trim or f"{delimiter} " in "".join(head[above : above + 1])
    reader = csv.reader(chain(head[above:], lines), delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = above + 1
    try:
        header = next((cells for cells in reader if "".join(cells).strip()), [])
        keys, width = tuple(header), len(header)
        if keys and not is_header(keys):
            yield line, keys, keys
        line = above + reader.line_num + 1
        for cells in reader:
            # A header comes again where files were joined. In a single column, it and "" may be values.
            is_again = cells and cells[-1] == header[-1] and _without_bom(cells) == header
            if cells and (width == 1 or (not is_again and (cells[0].strip() or "".join(cells).strip()))):
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise Refusal(
                        f"line {line} has {len(cells)} values for {width} column(s). "
                        f"Put quotes around a value that holds {delimiter!r} or a line break."
                    )
                text.since_row = 0
                yield line, keys, cells
            line = above + reader.line_num + 1
    except csv.Error:
        raise Refusal(f'line {line} has an unmatched quote. Inside a quoted value, write " as "".') from None


def read_objects(pieces: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each JSON object with the line it starts on. Objects may follow one another or be in an array."""
    reader = _JsonReader(_Text(pieces))
    if in_array := reader.peek() == "[":
        reader.step()
    while character := reader.peek():
        if in_array and character == "]":
            in_array = False
            reader.step()
        elif character == "{":
            yield reader.line, reader.take()
        elif character in '["0123456789':
            raise Refusal(f"line {reader.line} is not an object of keys and values.")
        else:
            raise Refusal(f"line {reader.line} is not valid JSON. Give one object a line, or an array.")
    if in_array:
        raise Refusal(f"it ends at line {reader.line} without the ] that closes its array.")


def limited(rows: Iterator[Row], text: Iterable[str], is_json: bool, limit: int) -> Iterator[Row]:
    """Pass on the rows of a text, and refuse more than `limit` without waiting for them to be parsed.

    `text` is a second reader of the same text, on which the rows are counted ahead.
    """

    def parts() -> Iterator[Iterable[Row]]:
        if (first := next(rows, None)) is None:
            return
        line, keys, _ = first
        allowed = islice(chain([first], rows), limit)
        counts = _count_objects(text, keys[:3]) if is_json else _count_csv_rows(text, line)
        for number, row in enumerate(allowed):
            yield [row]
            if max(number, row[0]) > _GLANCE_ROWS:
                if any(count > limit for count in counts):
                    raise too_many
                break
        yield allowed
        if next(rows, None):
            raise too_many

    too_many = Refusal(f"it has more than {limit:,} rows, which is the limit.")
    return chain.from_iterable(parts())


def unique(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Build a dict, and refuse a repeated key. A parser would silently keep that key's last value."""
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Refusal(f"the key {key[:80]} is given twice.")
    return mapping


class _Text:
    """This reader refuses a row that never ends: one long line, a quote left open, or endless blanks."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces = filter(None, pieces)
        self.since_row = 0  # Characters. A reader sets it back at each row.

    def more(self) -> str:
        """Return the next piece of text, or "" at the end."""
        piece = next(self._pieces, "")
        if piece and self.since_row > MAX_ROW_CHARS:
            raise Refusal(f"a row is longer than the limit of {MAX_ROW_CHARS:,} characters.")
        self.since_row += len(piece)
        return piece

    def lines(self) -> Iterator[str]:
        def batches() -> Iterator[list[str]]:
            unfinished = ""
            while piece := self.more():
                lines = io.StringIO(piece, newline="").readlines()
                lines[0] = unfinished + lines[0]
                unfinished = "" if piece.endswith(("\n", "\r")) else lines.pop()
                yield lines
            yield [unfinished] if unfinished else []

        return chain.from_iterable(batches())


class _JsonReader:
    def __init__(self, text: _Text) -> None:
        self._text, self._decoder = text, json.JSONDecoder(object_pairs_hook=unique)
        self._buffer, self._position = "", 0
        self.line = 1

    def peek(self) -> str:
        """Skip spaces, commas and comments, and return the next character, or "" at the end."""
        while True:
            gap = _BETWEEN_OBJECTS.match(self._buffer, self._position)
            end = gap.end() if gap else self._position
            if end + 1 < len(self._buffer) or not self._extend():  # The last may be half of a //.
                self.step(end - self._position)
                return self._buffer[end : end + 1]

    def step(self, length: int = 1) -> None:
        self.line += self._buffer.count("\n", self._position, self._position + length)
        self._position += length

    def take(self) -> dict[str, Any]:
        while True:
            try:
                found, end = self._decoder.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                is_cut = "Unterminated" in error.msg or error.pos > len(self._buffer) - _LONGEST_TOKEN
                if not (is_cut and self._extend()):
                    line = self.line + self._buffer[self._position : error.pos].rstrip().count("\n")
                    raise Refusal(f"line {line} is not valid JSON: {error.msg}.") from None
            except Refusal as refusal:
                raise Refusal(f"line {self.line}: {refusal}") from None
            except (ValueError, RecursionError):
                raise Refusal(f"line {self.line} is nested too deeply, or has too long a number.") from None
            else:
                self.step(end - self._position)
                self._text.since_row = 0
                return cast(dict[str, Any], found)

    def _extend(self) -> bool:
        """Double the unread part of the buffer, so that a long row is parsed only a few times over."""
        pieces, size = [self._buffer[self._position :]], 0
        while size <= len(pieces[0]) and (piece := self._text.more()):
            pieces.append(piece if "\r" not in piece else re.sub(r"\r\n?", "\n", piece))
            size += len(piece)
            if self._text.since_row > MAX_ROW_CHARS:
                break
        if size:
            self._buffer, self._position = "".join(pieces), 0
        return size > 0


def _count_objects(pieces: Iterable[str], keys: Sequence[str]) -> Iterator[int]:
    """Count the objects so far by their rarest key, since a nested object may have one of the keys too."""
    counts = {json.dumps(key) + ":": 0 for key in keys}
    tail = ""  # A key may be cut in two.
    for piece in pieces:
        joined = tail + piece
        for key in counts:
            counts[key] += joined.count(key) - tail.count(key)
        tail = joined[-256:]
        yield min(counts.values(), default=0)


def _count_csv_rows(pieces: Iterable[str], first_line: int) -> Iterator[int]:
    """Count the lines so far, from `first_line` on, that are not blank and do not start inside quotes."""
    import numpy as np  # Every command imports this module, and few need NumPy.

    count, above, before = 0, first_line - 1, b"\n"  # One character stands for the text before a piece.
    for piece in pieces:
        if above:
            *skipped, piece = re.split(r"\r\n?|\n", piece, maxsplit=above)
            if above := above - len(skipped):
                continue
        data = np.frombuffer(before + piece.encode().translate(None, f" {_DELIMITERS}".encode()), np.uint8)
        quoted = np.logical_xor.accumulate(data == ord('"'))
        ends = ((data == ord("\n")) | (data == ord("\r"))) & ~quoted
        count += int(np.count_nonzero(ends[:-1] & ~ends[1:]))
        before = b'"' if quoted[-1] else b"\n" if ends[-1] else b"x"
        yield count


def _without_bom(cells: list[str]) -> list[str]:
    """Strip a BOM from the first cell, and the quotes that were read as text because of it."""
    return [cells[0].strip('\ufeff"'), *cells[1:]]


def _find_header(head: list[str], is_header: IsHeader) -> tuple[int, str]:
    """Return how many lines stand above the header, and its delimiter.

    If no line is a header, the first line with text is taken for one.
    """
    for above, line in enumerate(head):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line[:_GLANCE_CHARS]], delimiter=delimiter, skipinitialspace=True))
            if is_header(tuple(cells)):
                return above, delimiter
    above = next((above for above, line in enumerate(head) if line.strip()), 0)
    return above, max(_DELIMITERS, key="".join(head[above : above + 1]).count)
