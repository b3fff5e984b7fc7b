"""The text by which a submission is found.

It is folded here and stored, because SQLite ignores case only in ASCII, and PostgreSQL by its locale.
"""

from collections.abc import Iterable, Mapping

from paddock.formats.text import folded


def searchable(texts: Iterable[str | None], tags: Mapping[str, str]) -> str:
    """Join a submission's texts and tags. Folding leaves no tab or line break, so those can part them."""
    lines = [f"{folded(text)}\n" for text in texts if text]
    return "".join([*lines, *(tag_mark(f"{name}={value}") for name, value in tags.items())])


def tag_mark(tag: str) -> str:
    """Return what the text of a submission holds if it has the tag `NAME=VALUE`, or any tag `NAME`."""
    name, has_value, value = tag.partition("=")
    return f"\t{folded(name)}={folded(value)}\n" if has_value else f"\t{folded(name)}="
