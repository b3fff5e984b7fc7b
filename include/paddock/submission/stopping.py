"""Decide where a reply ends: at a stopping word, or at a marker that ends the bot's turn."""

import json
import re
import string
from contextlib import suppress
from typing import Any

from paddock.formats.documents import read_literal
from paddock.submission.formatter import Formatter, Templates

TAG = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]")  # Such as <|im_end|>, </s> or [INST].

_NAME = re.compile(r"(?P<user>\{user_name\}|\{\{user\}\})|\{bot_name\}|\{\{char\}\}", re.IGNORECASE)
_OPENS_WITH_QUOTE = re.compile("\\[\\s*[\"'\u201c\u201d\u201e\u2018\u2019]")


def read_words(text: str) -> list[Any]:
    """Read a list as people type one into a field. Any other text, such as `[INST]`, is one word."""
    bare = text.strip()
    listed = f"[{bare}]" if bare.startswith(('"', "'")) else bare
    with suppress(ValueError, RecursionError):
        if isinstance(words := json.loads(listed, strict=False), list):
            return words
    if listed.startswith(("[", "(")):
        for source in (listed, listed.replace("\n", "\\n")):  # A line break may be between words, or in one.
            with suppress(ValueError, RecursionError):
                if isinstance(words := read_literal(source), list):
                    return words
    if _OPENS_WITH_QUOTE.match(bare):
        raise ValueError('looks like a list but cannot be read as one; write it as ["\\n", "You:"]')
    if bare.startswith("[") and bare.endswith("]") and "," in bare:
        if {'"', "'"} & set(bare):
            raise ValueError("looks like a list with only some words in quotes; put each in double quotes")
        return [word.strip() for word in bare[1:-1].split(",") if word.strip()]
    if ", " in bare or "\n" in bare:
        raise ValueError('may be one word or several; write it as a list, such as ["Well, then", "You:"]')
    return [text]


def with_names(words: list[str], *, user_name: str, bot_name: str) -> list[str]:
    """Put a conversation's names in the words, in one pass, so that no name is read as a placeholder.

    A model that was trained on character cards writes `{{user}}` itself, so such a word stays as it is too.
    """
    named = (_NAME.sub(lambda found: user_name if found["user"] else bot_name, word) for word in words)
    return list(dict.fromkeys(filter(None, [*named, *(word for word in words if "{{" in word)])))


def default_words(formatter: Formatter, purpose: str = "roleplay") -> list[str]:
    """Return the default stopping words: none, unless only a line break ends the bot's turn.

    An assistant writes several lines, so its reply then ends where the user's turn would open.
    """
    if not (isinstance(formatter, Templates) and _ends_at_line_break(formatter)):
        return []
    opening = _between_turns(formatter)[1].strip() if purpose == "assistant" else ""
    return [f"\n{opening}"[:128]]


def markers_of(templates: Templates) -> list[str]:
    """Return the markers that end the bot's turn in these templates.

    A line break alone is no marker: it is a stopping word, which a submission may do without.
    """
    return [] if _ends_at_line_break(templates) else markers_between(*_between_turns(templates))


def markers_between(ending: str, opening: str) -> list[str]:
    """Choose at most two markers from what follows the bot's message, and what precedes the user's."""
    if tag := TAG.search(ending):
        markers = [tag[0]]
    elif ending.strip() and "\n" in ending:
        markers = [ending]  # With its line break, since a closing quote alone may be part of a reply.
    elif not ending.strip() and (tag := TAG.match(opening.lstrip())):
        return [tag[0]]
    else:
        markers = [(ending + opening).rstrip()]
    if TAG.match(opening := opening.strip()):  # A model may open the user's turn without closing its own.
        markers.append(opening.splitlines()[0])
    return list(filter(None, markers))


def _ends_at_line_break(templates: Templates) -> bool:
    ending, opening = _between_turns(templates)
    return not ending.strip() and (ending + opening).lstrip(" \t\r").startswith("\n")


def _between_turns(templates: Templates) -> tuple[str, str]:
    """Return the text after the bot's message and the text before the user's, with names as placeholders."""
    ending = _unescaped(templates.bot_template).rpartition("{message}")[2]
    return ending, _unescaped(templates.user_template).partition("{message}")[0]


def _unescaped(template: str) -> str:
    parts = string.Formatter().parse(template)
    return "".join(text + (f"{{{name}}}" if name else "") for text, name, _, _ in parts)
