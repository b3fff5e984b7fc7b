"""Keep web pages away from a service, which has no login and which a browser on its machine can reach."""

from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


def with_host_check(app: ASGIApp, address: str) -> ASGIApp:
    """On loopback, answer only to loopback's names, since a page can point its own name at 127.0.0.1.

    Any port will do, because a tunnel has its own. A pod is reached by too many names to list.
    """
    return TrustedHostMiddleware(app, [*_LOOPBACK_NAMES, address]) if _is_loopback(address) else app


async def refuse_other_sites(request: Request) -> None:
    """Refuse a POST that a browser sent for another site. Other clients send neither header."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if request.method != "POST" or (site is None and origin is None):
        return
    if site is not None:
        is_own = site == "same-origin"
    else:  # A page that has pointed its name at a forwarded port has the same Origin and Host too.
        host = request.headers.get("host", "")
        is_own = origin == f"http://{host}" and _is_loopback(request.url.hostname or "")
    if not is_own:
        raise HTTPException(403, "This service takes no request from a web page. Call it from a program.")


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name.lower() == "localhost"
