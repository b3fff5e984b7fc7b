"""What the app needs from the server that it is mounted in."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.requests import Request

from paddock.actions.callers import Caller
from paddock.client.airflow import AirflowClient
from paddock.system.connections import AMBIENT, Connections


@dataclass(frozen=True)
class Host:
    # The signed-in user, or None. It may raise `Anonymous` or `Forbidden`, to say more.
    identify: Callable[[Request], Awaitable[Caller | None]]
    airflow: Callable[[Caller], AirflowClient]  # It acts as that caller.
    connections: Connections = AMBIENT  # For inspecting a private repo.
