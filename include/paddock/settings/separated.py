"""Settings that hold a list, typed as one line of text."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator
from pydantic_settings import NoDecode


def separated_by(pattern: str) -> BeforeValidator:
    """Goes with `NoDecode`. Spaces around an item, and empty items, are dropped."""

    def split(value: Any) -> Any:
        items = re.split(pattern, value) if isinstance(value, str) else value
        return [item.strip() for item in items if item.strip()]

    return BeforeValidator(split)


Phrases = Annotated[list[str], NoDecode, separated_by(",")]  # An item may hold spaces.
Words = Annotated[list[str], NoDecode, separated_by(r"[,\s]")]
