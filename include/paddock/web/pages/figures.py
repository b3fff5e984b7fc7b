"""Format numbers, times and templates for the pages. A figure that was not measured is a dash, never 0."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from paddock.chats.shapes import conversation_of
from paddock.contracts.artifacts import Training
from paddock.contracts.conversation import Conversation
from paddock.contracts.record import Record
from paddock.contracts.status import Pool
from paddock.errors import Refusal
from paddock.submission.formatter import Formatter, stock_name
from paddock.system.clock import now

UNMEASURED = "\N{EN DASH}"
POOLS = {Pool.JUDGED: "model-judged", Pool.PEOPLE: "people's votes"}


def figure(value: float | None, spec: str, unit: str = "") -> str:
    return UNMEASURED if value is None else f"{value:{spec}}{unit}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def day(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d}"


def ago(time: datetime) -> str:
    seconds = (now() - time).total_seconds()
    for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def outcomes(wins: int, ties: int, battles: int) -> str:
    return f"{wins:,} won, {ties:,} tied, {battles - wins - ties:,} lost"


def name_of(record: Record) -> str:
    """Return a model's display name, or else its repo. A record has its id in place of a missing name."""
    is_named = record.model_name != record.submission_id
    return record.model_name if is_named else record.model_repo or record.submission_id


def labelled(submission_id: str, name: str | None) -> str:
    return submission_id if name in (None, submission_id) else f"{name} ({submission_id})"


def trained(training: Training) -> str:
    titles = {"step": "step", "epoch": "epoch", "loss": "training loss", "eval_loss": "evaluation loss"}
    known = ((titles[name], value) for name, value in training if value is not None)
    return ", ".join(f"{title} {value:{',' if title == 'step' else '.4g'}}" for title, value in known)


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def formatter_name(formatter: Formatter | None) -> str:
    """Return a stock formatter's name, "custom" for any other, or "" if the choice was left to Paddock."""
    return "" if formatter is None else stock_name(formatter) or "custom"


def readable(chat: dict[str, Any]) -> Conversation | str:
    """Return a stored chat as a conversation, or as text if it was imported in an unknown shape."""
    document = chat.get("as_imported", chat)
    try:
        return conversation_of(document, keep_reply=True)
    except Refusal:
        return document if isinstance(document, str) else as_json(document, 2)


def turns(conversation: Conversation) -> list[tuple[bool, str]]:
    return [(conversation.is_bot(turn), turn.message) for turn in conversation.chat_history]


FILTERS: dict[str, Callable[..., object]] = {
    each.__name__: each
    for each in (
        *(figure, duration, moment, day, ago, counted, outcomes),
        *(name_of, labelled, trained, as_json, formatter_name, readable, turns),
    )
}
