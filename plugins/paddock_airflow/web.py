"""Host Paddock's web app in Airflow's API server, behind Airflow's login and permissions."""

from functools import partial
from urllib.parse import quote

import anyio
import httpx
from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.base_auth_manager import COOKIE_NAME_JWT_TOKEN
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.core_api.security import bearer_scheme, get_user
from airflow.models.dag import DagModel
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp

from paddock.actions.callers import Anonymous, Caller, Forbidden, Role
from paddock.client.airflow import AirflowClient
from paddock.contracts.dags import SUBMIT_DAG
from paddock.settings import Settings
from paddock.settings.embedded import Login
from paddock.web.app import create_app
from paddock.web.host import Host
from paddock_airflow.connections import connections_of

PATIENCE_SECONDS = 20  # An action holds the registry's lock while it waits for Airflow.


def hosted_in(server: ASGIApp) -> FastAPI:
    settings = Settings.load()
    host = Host(partial(_identify, settings), partial(_as_caller, settings, server), connections_of(settings))
    return create_app(settings, host)


async def _identify(settings: Settings, request: Request) -> Caller:
    bearer = await bearer_scheme(request)
    try:
        user = await get_user(request, None, bearer)
    except HTTPException as error:
        login_url = get_auth_manager().get_url_login(next_url=quote(request.url.path))
        raise Anonymous(f"{error.detail}. Sign in, or send a token from /auth/token.", login_url) from None
    token = bearer.credentials if bearer else request.cookies.get(COOKIE_NAME_JWT_TOKEN, "")
    return Caller(user.get_name(), await run_in_threadpool(_role_of, settings, user), token)


def _role_of(settings: Settings, user: BaseUser) -> Role:
    """Return a user's role, by their rights to `submit_model`. The admins are those whom tasks trust."""
    dag_id = settings.dag_prefix + SUBMIT_DAG
    details = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))
    may = partial(get_auth_manager().is_authorized_dag, details=details, user=user)
    if may(method="POST", access_entity=DagAccessEntity.RUN):
        return Role.ADMIN if user.get_name() in settings.admins else Role.SUBMITTER
    if may(method="GET"):
        return Role.VIEWER
    raise Forbidden(f"Paddock is for those who may read the DAG {dag_id}.")


def _as_caller(settings: Settings, server: ASGIApp, caller: Caller) -> AirflowClient:
    login = Login(url="http://localhost", username=caller.name, password="")
    advice = "Ask whoever runs this Airflow."
    return AirflowClient(login, settings.dag_prefix, advice, token=caller.token, transport=_InProcess(server))


class _InProcess(httpx.BaseTransport):
    """This transport calls the server that we are part of, so the token never crosses a network."""

    def __init__(self, server: ASGIApp) -> None:
        self._server = httpx.ASGITransport(server, raise_app_exceptions=False)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return anyio.from_thread.run(self._call, request)

    async def _call(self, request: httpx.Request) -> httpx.Response:
        with anyio.move_on_after(PATIENCE_SECONDS):
            response = await self._server.handle_async_request(request)
            content = b"".join([chunk async for chunk in response.aiter_raw()])
            return httpx.Response(response.status_code, headers=response.headers, content=content)
        raise httpx.ReadTimeout(f"no answer within {PATIENCE_SECONDS} s")
