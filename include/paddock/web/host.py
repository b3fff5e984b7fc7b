"""What the app needs from the server that it is mounted in."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.requests import Request

from paddock.airflow_client import AirflowClient
from paddock.web.callers import Caller


@dataclass(frozen=True)
class Host:
    # The signed-in user, or None. It may raise `Anonymous` or `Forbidden`, to say more.
    identify: Callable[[Request], Awaitable[Caller | None]]
    airflow: Callable[[Caller], AirflowClient]  # It acts as that caller.
    hub_token: Callable[[], dict[str, str]] = dict  # As variables, for inspecting a private repo.
