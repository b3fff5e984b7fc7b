"""The plugin, which Airflow finds through the `airflow.plugins` entry point."""

import importlib
import os
import pkgutil
import sys
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

from paddock import pipeline
from paddock.contracts.api import PREFIX
from paddock.errors import Refusal
from paddock.settings import Settings
from paddock.settings.embedded import MARK
from paddock_airflow import form, tasks
from paddock_airflow.token_guard import TokenGuard
from paddock_airflow.turns import Turns

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

_ROOT = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")

# Made before the workers fork, the steps and the form cost no task its start-up time.
form.submission_form()
for _module in pkgutil.walk_packages(pipeline.__path__, f"{pipeline.__name__}."):
    importlib.import_module(_module.name)

with suppress(Refusal, ImportError):  # The DAG files report these, where an operator will look.
    tasks.stage_operator()
    if Settings.load().store_uri.startswith("s3://"):
        import airflow.providers.amazon.aws.hooks.s3  # noqa: F401
    if MARK in os.environ and sys.argv[1:2] == ["scheduler"]:  # Never in an Airflow that is not our own.
        from paddock_airflow.resting import let_waiting_runs_rest

        let_waiting_runs_rest(Settings.load().dag_prefix)


class WebApp:
    """This builds the app at its first request, since only the API server should pay for that."""

    server: "ASGIApp"
    _app: "ASGIApp | None" = None

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        if self._app is None:
            from paddock_airflow.web import hosted_in

            self._app = hosted_in(self.server)
        await self._app(scope, receive, send)


class Hosting:
    """This is a middleware, since only those learn which server they are in, and when it runs."""

    def __init__(self, app: "ASGIApp") -> None:
        self._app = app

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        # Without its last slash, the address would be answered by Airflow's own page.
        if scope["type"] == "http" and scope["path"].removeprefix(_ROOT) == PREFIX:
            from starlette.responses import RedirectResponse

            return await RedirectResponse(f"{_ROOT}{PREFIX}/")(scope, receive, send)
        if scope["type"] != "lifespan":
            return await self._app(scope, receive, send)
        from paddock.web.housekeeping import housekeeping
        from paddock_airflow.announcing import fire_assets, label_runs

        WebApp.server = scope["app"]
        with housekeeping(fire_assets, label_runs):
            return await self._app(scope, receive, send)


class PaddockPlugin(AirflowPlugin):
    name = "paddock"
    fastapi_apps = [{"name": "Paddock", "app": WebApp(), "url_prefix": PREFIX}]  # noqa: RUF012
    fastapi_root_middlewares = [  # noqa: RUF012
        {"name": "Paddock", "middleware": Hosting},
        {"name": "Paddock's turns", "middleware": Turns},
        {"name": "Paddock's guard against tokens", "middleware": TokenGuard},
    ]
    external_views = [  # noqa: RUF012
        {"name": "Paddock", "href": f"{_ROOT}{PREFIX}/", "url_route": "paddock", "nav_top_level": True}
    ]
