"""`gateway` and `supervise`, which run until they are stopped."""

from typing import Annotated

import typer

from paddock.cli.output import say
from paddock.cli.reach import only_here
from paddock.errors import Refusal


def gateway(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8090,
) -> None:
    """Serve the chat and vote routes to app keys, in a process that needs no Airflow."""
    import socket

    import uvicorn

    from paddock.contracts.api import PREFIX
    from paddock.registry.database import open_registry
    from paddock.web.app import create_gateway

    settings = only_here("`gateway`").settings
    open_registry(settings)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
    say(f"Serving http://{host}:{listener.getsockname()[1]}{PREFIX}/api")
    uvicorn.Server(uvicorn.Config(create_gateway(settings))).run([listener])


def supervise() -> None:
    """Keep this home's services running. `up` does so itself; this is for an Airflow of your own."""
    from paddock.services import supervisor
    from paddock.settings import Settings

    supervisor.supervise(Settings.of_home_alone().home / "services")
