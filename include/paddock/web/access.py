"""The dependencies through which a route gets its caller, and the actions that are open to them."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from paddock.registry import keys
from paddock.registry.database import open_registry
from paddock.settings import Settings
from paddock.web.actions import Administering, Changing, Chatting, Reading
from paddock.web.callers import Anonymous, Caller, Forbidden, Role
from paddock.web.limits import LINE

_Actions = TypeVar("_Actions", bound=Chatting)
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
    """Browsers send the login's cookie with other sites' forms too, but they also say where a form was."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    if origin := request.headers.get("origin"):  # Over plain HTTP, it is all that they say.
        return origin.partition("://")[2] == request.headers.get("host")
    return has_bearer


def _actions(kind: type[_Actions]) -> Callable[..., object]:
    async def of_caller(request: Request, caller: Annotated[Caller, Depends(caller_of)]) -> _Actions:
        return kind(request.app.state.settings, caller, request.app.state.host, request.scope[LINE])

    return of_caller


AsApp = Annotated[Chatting, Depends(_actions(Chatting))]
AsViewer = Annotated[Reading, Depends(_actions(Reading))]
AsSubmitter = Annotated[Changing, Depends(_actions(Changing))]
AsAdmin = Annotated[Administering, Depends(_actions(Administering))]

SIGNED_IN = Depends(_actions(Reading))
