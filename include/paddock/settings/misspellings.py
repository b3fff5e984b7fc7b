"""Find the settings that would be ignored, because their name or their line is mistyped."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from dotenv.parser import parse_stream

PREFIX = "PADDOCK_"
# Paddock sets the first two for its own processes, and docker-compose.yaml reads the others.
_NOT_SETTINGS = {"PADDOCK_INSTANCE", "PADDOCK_SERVICE_SPEC", "PADDOCK_GID", "PADDOCK_KUBECONFIG"}
# Kubernetes gives each pod such variables for every Service, whose name may well start with "paddock".
_OF_A_SERVICE = re.compile(r"\w+_(SERVICE_(HOST|PORT\w*)=.*|PORT_\d+_(TCP|UDP|SCTP)\w*=.*|PORT=\w+://.*)")


def in_environment(settings: frozenset[str]) -> Iterator[str]:
    """Yield a message for each environment variable that looks like a misspelling of one of `settings`."""
    for name, value in os.environ.items():
        is_suspect = (
            name.upper().startswith("PAD") and value and not _OF_A_SERVICE.fullmatch(f"{name}={value}")
        )
        if is_suspect and (cause := _mistake(name, settings)):
            yield cause


def in_file(text: str, settings: frozenset[str], home: Path) -> Iterator[str]:
    """Yield a message for each line of a settings file that is malformed or would be ignored.

    The messages leave out values, since a value may be a secret.
    """
    for line in parse_stream(io.StringIO(text)):
        blank_lines = line.original.string.count("\n") - line.original.string.lstrip().count("\n")
        if line.error or (line.key and line.value is None):
            yield f"paddock.env: line {line.original.line + blank_lines} is not NAME=value."
        elif line.key and line.value and (cause := _mistake(line.key, settings)):
            yield f"paddock.env: {cause}"
        elif line.key == "PADDOCK_HOME" and line.value and Path(line.value).expanduser().resolve() != home:
            yield "paddock.env: PADDOCK_HOME: only the environment can set it."


@lru_cache
def _mistake(name: str, settings: frozenset[str]) -> str | None:
    if name.upper() in settings | _NOT_SETTINGS:
        return None
    # Every setting has the prefix, which would make any two of them look alike.
    stems = [setting.removeprefix(PREFIX) for setting in settings]
    stem, is_ours = re.sub(r"^PAD+O[CK]+_?", "", name.upper()), name.upper().startswith(PREFIX)
    if nearest := difflib.get_close_matches(stem, stems, n=1, cutoff=0.5 if is_ours else 0.9):
        return f"{name[:80]}: is not a setting; did you mean {PREFIX}{nearest[0]}?"
    return f"{name[:80]}: is not a setting." if is_ours else None
