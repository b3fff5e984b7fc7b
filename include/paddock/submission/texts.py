"""The kinds of text that a submission holds: names, notes, tags, and a chat template's variables."""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, StringConstraints

from paddock.errors import Refusal
from paddock.formats.documents import parse_document

MAX_TAGS = 32
MAX_KWARGS_BYTES = 8192
NO_NUL = "must not hold a NUL character"  # PostgreSQL cannot store one in a run's conf.

_JOINERS = str.maketrans("", "", "\u200c\u200d")  # Emoji and Persian need them.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
# `apply_chat_template` would take these for itself, or they would replace the chat.
_RESERVED = frozenset({
    "add_generation_prompt", "chat_template", "continue_final_message", "conversation", "conversations",
    "max_length", "messages", "padding", "return_assistant_tokens_mask", "return_dict", "return_tensors",
    "sanitize_control_tokens", "self", "tokenize", "tokenizer_kwargs", "tools", "truncation",
})  # fmt: skip


def _printable(text: str) -> str:
    text = text.replace("\xa0", " ")  # It comes with a copy from a web page, and would make another name.
    if not text.translate(_JOINERS).isprintable():
        raise ValueError("must be one line of printable text")
    return text


def _prose(text: str) -> str:
    if "\0" in text:
        raise ValueError(NO_NUL)
    return text.replace("\r\n", "\n")  # A browser sends a text area's lines so.


def _mapping(value: Any) -> Any:
    """Read a mapping as people type one into a field: as JSON, or as `name=value` pairs."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("{"):
        try:
            return parse_document(value)
        except Refusal as refusal:
            raise ValueError(str(refusal).removesuffix(".")) from None
    pairs = [pair.partition("=") for pair in re.split(r"\n|,(?=[^,\n]*=)", value) if pair.strip()]
    if not all(sign for _, sign, _ in pairs):
        raise ValueError('must be names with values, written as {"name": "value"} or as name=value')
    mapping = {name.strip(): text.strip() for name, _, text in pairs}
    if len(mapping) < len(pairs):
        raise ValueError("has a name twice")
    return mapping


def _as_text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _tag_name(name: str) -> str:
    if {"=", ","} & set(name):
        raise ValueError("a tag's name must have no comma and no equals sign")
    return name


def _typed(name: str, value: JsonValue) -> JsonValue:
    """Give a variable the type that was meant. YAML and forms give text, and "false" is true to Jinja."""
    if not isinstance(value, str):
        return value
    word = value.lower()
    if word in ("true", "false") or _NUMBER.fullmatch(word):
        typed: JsonValue = json.loads(word)
        return typed
    return _SWITCHES.get(word, value) if name.startswith("enable_") or name == "thinking" else value


def _variables(kwargs: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if reserved := sorted(_RESERVED & kwargs.keys()):
        raise ValueError(f"{reserved[0]} is Paddock's to set; leave it out")
    if not all(name.isidentifier() for name in kwargs):
        raise ValueError("each name must be that of a variable, such as enable_thinking")
    written = json.dumps(kwargs, allow_nan=False, ensure_ascii=False)
    if re.search(r"[\ud800-\udfff]", written) or "\\u0000" in written.replace("\\\\", ""):
        raise ValueError(f"{NO_NUL}, or half of a surrogate pair")
    if len(written.encode()) > MAX_KWARGS_BYTES:
        raise ValueError(f"must be at most {MAX_KWARGS_BYTES:,} bytes as JSON")
    return {name: _typed(name, value) for name, value in kwargs.items()}


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128), AfterValidator(_printable)
]
Notes = Annotated[str, StringConstraints(max_length=10_000), AfterValidator(_prose)]
SystemPrompt = Annotated[str, StringConstraints(max_length=32_000), AfterValidator(_prose)]
TagName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=64),
    AfterValidator(_printable),
    AfterValidator(_tag_name),
]
TagValue = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=256),
    AfterValidator(_printable),
    BeforeValidator(_as_text),
]
Tags = Annotated[dict[TagName, TagValue], Field(max_length=MAX_TAGS), BeforeValidator(_mapping)]
TemplateKwargs = Annotated[dict[str, JsonValue], AfterValidator(_variables), BeforeValidator(_mapping)]
