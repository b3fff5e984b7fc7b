"""The app, whole or with only what an app key can reach."""

from fastapi import Depends, FastAPI

from paddock.contracts.api import PREFIX
from paddock.settings import Settings
from paddock.web import api, pages
from paddock.web.access import caller_of, signed_in
from paddock.web.api.strictness import nothing_unknown
from paddock.web.host import Host
from paddock.web.limits import BodyLimit, OwnThreads
from paddock.web.problems import answer_errors

_SIGNED_IN, _STRICT = Depends(signed_in), Depends(nothing_unknown)


def create_app(settings: Settings, host: Host) -> FastAPI:
    """Return the pages and the API, to be mounted at `PREFIX`."""
    app = _app(settings, host)
    app.include_router(api.for_apps, prefix="/api", dependencies=[_STRICT])
    app.include_router(api.for_users, prefix="/api", dependencies=[_SIGNED_IN, _STRICT])
    app.include_router(pages.router, dependencies=[_SIGNED_IN], include_in_schema=False)
    return app


def create_gateway(settings: Settings) -> FastAPI:
    """Chat and votes at the same paths, for app keys alone. It needs the registry and no Airflow."""
    app = _app(settings, None)
    app.include_router(api.for_apps, prefix=f"{PREFIX}/api", dependencies=[_STRICT])
    return app


def _app(settings: Settings, host: Host | None) -> FastAPI:
    # FastAPI's own documentation routes would skip the dependency, and load from a CDN.
    app = FastAPI(
        title="Paddock", description=api.__doc__, openapi_url=None, dependencies=[Depends(caller_of)]
    )
    app.state.settings, app.state.host = settings, host
    app.add_middleware(OwnThreads, threads=settings.web_threads)
    app.add_middleware(BodyLimit)  # The last is the outermost.
    answer_errors(app)
    return app
