"""Text and JSON rows, from a file as people save one."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from paddock.connections import AMBIENT, Connections
from paddock.errors import Refusal
from paddock.store import open_store

_BETWEEN_ROWS = re.compile(r"(?:[\s,\ufeff]+|(?:#|//).*)*")  # A BOM is left where files were joined.


def read_text(location: str, max_bytes: int, connections: Connections = AMBIENT) -> str:
    """Read a path, an s3:// object, or standard input for `-`."""
    try:
        with _open(location, connections) as stream:
            data = stream.read(max_bytes + 1)
    except OSError as error:
        raise Refusal(f"{error.strerror or error}.") from None
    except ValueError:
        raise Refusal("it names neither a file nor an object in a bucket.") from None
    if len(data) > max_bytes:
        raise Refusal(f"it is larger than the limit of {max_bytes // 2**20} MiB.")
    return re.sub(r"\r\n?", "\n", _decode(data).lstrip("\ufeff"))


def json_rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSONL file or of a JSON list, with the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique)
    start, line, counted = _skip(text, 0), 1, 0
    if text.startswith("[", start) and text.rstrip().endswith("]"):
        text, start = text.rstrip()[:-1], start + 1
    while (start := _skip(text, start)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            row, start = decoder.raw_decode(text, start)
            json.dumps(row, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise Refusal(f"line {line} starts a row that is not JSON: {error.msg} ({where}).") from None
        except UnicodeEncodeError:
            raise Refusal(f"line {line} holds half of a character, such as a cut emoji.") from None
        except (ValueError, RecursionError) as error:
            raise Refusal(f"line {line} cannot be read: {error}.") from None
        if not isinstance(row, dict):
            raise Refusal(f"line {line} is not an object of keys and values.")
        yield line, row


def _open(location: str, connections: Connections) -> AbstractContextManager[BinaryIO]:
    if location.startswith("s3://"):
        prefix, _, key = location.rpartition("/")
        return open_store(prefix, connections.s3).open(key)
    return nullcontext(sys.stdin.buffer) if location == "-" else Path(location).expanduser().open("rb")


def _decode(data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")):
        raise Refusal("it is a workbook or an archive; save it as text.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(f"line {line} is not UTF-8 text; save the file as UTF-8.") from None


def _skip(text: str, start: int) -> int:
    return found.end() if (found := _BETWEEN_ROWS.match(text, start)) else start


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(row := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return row
