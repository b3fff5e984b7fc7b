"""The dependencies through which a route gets its caller, and Paddock's actions as that caller."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from paddock.actions.callers import Anonymous, Caller, Forbidden, Role
from paddock.actions.interface import Actions
from paddock.registry import keys
from paddock.registry.database import open_registry
from paddock.settings import Settings
from paddock.system.connections import AMBIENT
from paddock.web.limits import LINE

_BEARER = HTTPBearer(auto_error=False, description="A token from Airflow's /auth/token, or an app key.")


async def caller_of(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Caller:
    settings, host = request.app.state.settings, request.app.state.host
    caller: Caller | None
    if bearer and bearer.credentials.startswith(keys.PREFIX):
        caller = await run_in_threadpool(_app_of, settings, bearer.credentials)
    elif host is None:
        raise Anonymous("Send an app key, as `Authorization: Bearer KEY`.")
    elif (caller := await host.identify(request)) is None:
        raise Anonymous("Sign in, or send a token as `Authorization: Bearer TOKEN`.")
    if request.method not in ("GET", "HEAD") and not _is_meant(request, has_bearer=bool(bearer)):
        raise Forbidden("This request did not come from Paddock's own pages. A script must send a token.")
    return caller


def _app_of(settings: Settings, key: str) -> Caller:
    with open_registry(settings).reading() as session:
        if name := keys.name_of(session, key):
            return Caller(name, Role.APP)
    raise Anonymous("This app key was revoked, or never made.")


def _is_meant(request: Request, *, has_bearer: bool) -> bool:
    """Say whether the caller meant to send this request.

    Browsers send the login's cookie with other sites' forms too, but they also say where a form was.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    if origin := request.headers.get("origin"):  # Over plain HTTP, it is all that they say.
        return origin.partition("://")[2] == request.headers.get("host")
    return has_bearer


async def actions_of(request: Request, caller: Annotated[Caller, Depends(caller_of)]) -> Actions:
    settings, host = request.app.state.settings, request.app.state.host
    connections = host.connections if host else AMBIENT
    return Actions(settings, caller, lambda: host.airflow(caller), connections, request.scope[LINE])


async def signed_in(caller: Annotated[Caller, Depends(caller_of)]) -> None:
    """Turn an app key away from what is for users. Each action asks for whatever more it needs."""
    caller.require(Role.VIEWER)


Me = Annotated[Actions, Depends(actions_of)]
