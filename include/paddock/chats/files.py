"""Read files of chats or texts, from disk or a bucket, and refuse text that a tokenizer cannot take."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paddock.errors import Refusal
from paddock.formats.rows import read_objects
from paddock.formats.text import file_at, pieces_of, read_whole
from paddock.store import open_store
from paddock.system.connections import AMBIENT, Connections


def read_text(location: str, max_bytes: int, connections: Connections = AMBIENT) -> str:
    """Read a path, an s3:// object, or standard input for `-`."""
    try:
        if not location.startswith("s3://"):
            return read_whole(file_at(Path(location).expanduser()), max_bytes)
        prefix, _, key = location.rpartition("/")
        return read_whole(lambda: open_store(prefix, connections.s3).open(key), max_bytes)
    except (ValueError, RuntimeError):
        raise Refusal("it names neither a file nor an object in a bucket.") from None


def json_rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object of a JSONL file or a JSON array, with the line it starts on."""
    for line, row in read_objects(pieces_of(text)):
        require_whole_characters(line, row)
        yield line, row


def require_whole_characters(line: int, row: dict[str, Any]) -> None:
    try:
        json.dumps(row, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise Refusal(f"line {line} holds half of a character, such as a cut emoji.") from None
    except RecursionError:
        raise Refusal(f"line {line} is nested too deeply.") from None
