"""Read the rows of a chat set, from JSON Lines, a JSON array or CSV."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from paddock.chats.files import json_rows, require_whole_characters
from paddock.chats.shapes import LISTS, SHAPES
from paddock.errors import Refusal
from paddock.formats.documents import read_literal
from paddock.formats.rows import read_csv, sniff, unique
from paddock.formats.text import pieces_of


def chat_rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each row with the line it starts on."""
    try:
        yield from json_rows(text) if sniff([text])[0] else _csv_rows(text)
    except Refusal as refusal:
        raise Refusal(f"{refusal} {SHAPES}") from None


def unpacked(cell: str) -> Any:
    """Return the list or object that a cell holds as JSON or as pandas writes it, or else the cell's text."""
    if cell.lstrip().startswith(("[", "{")):
        for parse in (json.loads, read_literal):
            with suppress(ValueError, RecursionError):
                return parse(cell.strip())
    return cell


def _csv_rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, keys, cells in read_csv(pieces_of(text), _is_header):
        if not _is_header(keys):
            raise Refusal(
                f"line {line} is neither a JSON object nor a CSV header that names a chat's column."
            )
        if any(key.strip() for key in keys[len(cells) :]):
            raise Refusal(
                f"line {line} has {len(cells)} value(s) for {len(keys)} columns. "
                "Put quotes around a text that holds a line break."
            )
        named = zip(map(_column, keys), cells, strict=False)
        row = unique([(key, _value(key, cell)) for key, cell in named if key and cell.strip()])
        require_whole_characters(line, row)
        if row:
            yield line, row


def _column(name: str) -> str:
    return "_".join(name.lower().split())


def _is_header(names: tuple[str, ...]) -> bool:
    return any(_column(name) in (*LISTS, "prompt") for name in names)


def _value(column: str, cell: str) -> Any:
    if column in LISTS:
        return unpacked(cell)
    # A prompt that looks like a list is still the user's text, unless it is a list of messages.
    turns = unpacked(cell) if column == "prompt" else None
    return turns if turns and isinstance(turns, list) and all(map(_is_message, turns)) else cell


def _is_message(turn: Any) -> bool:
    return isinstance(turn, dict) and {"role", "content"} <= turn.keys()
