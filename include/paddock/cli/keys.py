"""`keys create`, `list` and `revoke`."""

from typing import Annotated

import typer

from paddock.cli.output import AsJson, emit, say
from paddock.cli.reach import reach

_Name = Annotated[str, typer.Argument(help="The app's name, such as ios.")]


def create(name: _Name, as_json: AsJson = False) -> None:
    """Make a key that can only chat and vote."""
    made = reach().create_key(name)
    emit(as_json, made, made.key)
    say("Keep it now: it is not stored, and cannot be shown again.", "dim")


def list_(as_json: AsJson = False) -> None:
    """List the keys, newest first."""
    keys = reach().list_keys()
    lines = [
        f"{key.name}  …{key.hint}  made {key.created_at.astimezone():%F} by {key.created_by}"
        + (f", revoked {key.revoked_at.astimezone():%F}" if key.revoked_at else "")
        for key in keys
    ]
    emit(as_json, keys, "\n".join(lines) or "No keys yet. Make one with `paddock keys create NAME`.")


def revoke(name: _Name, as_json: AsJson = False) -> None:
    """Refuse a key from now on. Its votes stay."""
    emit(as_json, reach().revoke_key(name), f"Revoked {name}.")
