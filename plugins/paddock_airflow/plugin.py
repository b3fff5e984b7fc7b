"""The plugin, which Airflow finds through the `airflow.plugins` entry point."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

from paddock.errors import Refusal
from paddock.local.settings import MARK

# Imported before the workers fork, these cost no task its start-up time.
from paddock.pipeline import battling, promoting, reconciling, retiring  # noqa: F401
from paddock.settings import Settings
from paddock_airflow import form, tasks  # noqa: F401
from paddock_airflow.turns import Turns

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

_ROOT = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")

with suppress(Refusal, ImportError):  # The DAG files report these, where an operator will look.
    if Settings.load().on_cluster:
        import airflow.providers.amazon.aws.hooks.s3  # noqa: F401

        import paddock_airflow.pod_operator  # noqa: F401
    elif MARK in os.environ and sys.argv[1:2] == ["scheduler"]:  # Never in an Airflow that is not our own.
        from paddock_airflow.resting import let_waiting_runs_rest

        let_waiting_runs_rest(Settings.load().dag_prefix)


class WebApp:
    """Every Airflow process loads the plugin, and only the API server should pay for building the app."""

    server: "ASGIApp"
    _app: "ASGIApp | None" = None

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        if self._app is None:
            from paddock_airflow.web import hosted_in

            self._app = hosted_in(self.server)
        await self._app(scope, receive, send)


class Hosting:
    """A middleware, since only those are told which server they are in, and when it starts and stops."""

    def __init__(self, app: "ASGIApp") -> None:
        self._app = app

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        if scope["type"] != "lifespan":
            return await self._app(scope, receive, send)
        from paddock.web.housekeeping import housekeeping

        WebApp.server = scope["app"]
        with housekeeping():
            return await self._app(scope, receive, send)


class PaddockPlugin(AirflowPlugin):
    name = "paddock"
    fastapi_apps = [{"name": "Paddock", "app": WebApp(), "url_prefix": "/paddock"}]  # noqa: RUF012
    fastapi_root_middlewares = [  # noqa: RUF012
        {"name": "Paddock", "middleware": Hosting},
        {"name": "Paddock's turns", "middleware": Turns},
    ]
    external_views = [  # noqa: RUF012
        {"name": "Paddock", "href": f"{_ROOT}/paddock/", "url_route": "paddock", "nav_top_level": True}
    ]
