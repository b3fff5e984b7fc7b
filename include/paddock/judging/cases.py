"""The cases that a judge is checked on or fitted to: a file of battles, or the built-in chats."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from paddock.arena.layouts import column_name, winner_of
from paddock.chats.files import require_whole_characters
from paddock.chats.rows import unpacked
from paddock.chats.shapes import conversation_of
from paddock.contracts.conversation import MAX_TEXT_CHARS, Conversation
from paddock.contracts.judges import Case
from paddock.errors import Refusal
from paddock.formats.rows import unique
from paddock.formats.tables import read_table

MAX_CASES = 100_000

_NEEDED = ("conversation", "left_reply", "right_reply")


def read_cases(path: Path) -> list[Case]:
    """Read the battles of a file that still have their texts."""
    return [case for case in read_rows(path) if case]


def read_rows(path: Path) -> list[Case | None]:
    """Read battles as `battles export` writes them. Only the chat and the two replies are needed.

    None stands for a battle that has none of the three, as an export has once its chat is erased.
    """
    cases = []
    try:
        for line, keys, values in read_table(path, _is_header, MAX_CASES):
            named = [(column_name(key), value) for key, value in zip(keys, values, strict=True)]
            used = [(key, value) for key, value in named if key in (*_NEEDED, "winner")]
            require_whole_characters(line, dict(used))
            try:
                cases.append(_case(unique(used)))
            except (Refusal, ValueError) as error:
                raise Refusal(f"line {line}: {' '.join(str(error).splitlines())}") from None
        if not any(cases):
            raise Refusal("it has no battles with a conversation, a left_reply and a right_reply.")
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
    return cases


def built_in_cases() -> list[Case]:
    """Return model-written chats with a sound reply on the left, and no vote."""
    rows = yaml.safe_load(files(__package__).joinpath("cases.yaml").read_text(encoding="utf-8"))
    return [
        Case(
            conversation=Conversation(bot_name=row.get("bot", "Bot"), memory=row.get("memory", "")).then(
                "You", row["user"]
            ),
            left_reply=row["reply"],
            right_reply="",
        )
        for row in rows
    ]


def _is_header(keys: tuple[str, ...]) -> bool:
    return set(map(column_name, keys)).issuperset(_NEEDED)


def _case(row: Mapping[str, Any]) -> Case | None:
    if all(key in row and row[key] in (None, "") for key in _NEEDED):
        return None
    if missing := [key for key in _NEEDED if row.get(key) is None]:
        raise Refusal(f"it has no {missing[0]}. A row needs conversation, left_reply and right_reply.")
    chat, vote = row["conversation"], row.get("winner")
    if isinstance(chat, str):
        chat = unpacked(chat)
    if isinstance(chat, str) or not chat:
        raise Refusal('conversation: must hold a chat, such as {"prompt": "Hi"}, and all of it.')
    return Case.model_validate(
        {
            "conversation": conversation_of(chat, keep_reply=True),
            "winner": winner_of(vote) if str(vote).strip().lower() not in ("", "none", "nan") else None,
        }
        | {key: _reply(key, row[key]) for key in _NEEDED[1:]}
    )


def _reply(key: str, value: Any) -> str:
    if type(value) not in (str, int, float) or len(str(value)) > MAX_TEXT_CHARS:
        raise Refusal(f"{key}: must be a text of at most {MAX_TEXT_CHARS:,} characters.")
    return str(value)
