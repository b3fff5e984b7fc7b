"""Settings that hold a list, typed as one line of text."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator
from pydantic_settings import NoDecode


def separated_by(pattern: str) -> BeforeValidator:
    """Return a validator that splits text at `pattern`, strips each item and drops the empty ones.

    Use it with `NoDecode`, so that the text is not parsed as JSON first.
    """

    def split(value: Any) -> Any:
        items = re.split(pattern, value) if isinstance(value, str) else value
        return [item.strip() for item in items if item.strip()]

    return BeforeValidator(split)


Phrases = Annotated[list[str], NoDecode, separated_by(",")]  # An item may hold spaces.
Words = Annotated[list[str], NoDecode, separated_by(r"[,\s]")]
