"""`keys create`, `list` and `revoke`, and `gateway`, which serves the apps that hold them."""

from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, emit, say
from paddock.cli.remote import refuse_remote, remote
from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock.client import Client
    from paddock.web.keyring import Keyring

_Name = Annotated[str, typer.Argument(help="The app's name, such as ios.")]


def create(name: _Name, as_json: AsJson = False) -> None:
    """Make a key that can only chat and vote."""
    made = _keyring().create_key(name)
    emit(as_json, made, made.key)
    say("Keep it now: it is not stored, and cannot be shown again.", "dim")


def list_(as_json: AsJson = False) -> None:
    """List the keys, newest first."""
    keys = _keyring().list_keys()
    lines = [
        f"{key.name}  …{key.hint}  made {key.created_at.astimezone():%F} by {key.created_by}"
        + (f", revoked {key.revoked_at.astimezone():%F}" if key.revoked_at else "")
        for key in keys
    ]
    emit(as_json, keys, "\n".join(lines) or "No keys yet. Make one with `paddock keys create NAME`.")


def revoke(name: _Name, as_json: AsJson = False) -> None:
    """Refuse a key from now on. Its votes stay."""
    emit(as_json, _keyring().revoke_key(name), f"Revoked {name}.")


def gateway(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8090,
) -> None:
    """Serve the chat and vote routes to app keys, in a process that needs no Airflow."""
    import socket

    import uvicorn

    from paddock.registry.database import open_registry
    from paddock.settings import Settings
    from paddock.web.app import PREFIX, create_gateway

    refuse_remote("`gateway`")
    settings = Settings.load()
    open_registry(settings)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
    say(f"Serving http://{host}:{listener.getsockname()[1]}{PREFIX}/api")
    uvicorn.Server(uvicorn.Config(create_gateway(settings))).run([listener])


def _keyring() -> "Client | Keyring":
    from paddock.cli.airflow import user_of
    from paddock.registry.database import open_registry
    from paddock.settings import Settings
    from paddock.web.keyring import Keyring

    settings = Settings.load()
    return remote() or Keyring(open_registry(settings), user_of(settings))
