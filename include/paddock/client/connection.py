"""Requests to the API: signing in, trying again, paging, and errors as exceptions."""

import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
from pydantic import ValidationError

from paddock.errors import Conflict, Failure, NotFound, Refusal
from paddock.web.bodies import Problem

PAUSES = (0.5, 2, 5)  # Seconds between the tries of a request that is safe to repeat.

_PAGE = 200
_REFUSALS = {404: NotFound, 409: Conflict}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def path(*parts: str) -> str:
    """Whatever an id holds, it stays one part."""
    return "/".join(quote(part, safe="", errors="replace").replace(".", "%2E") or "%20" for part in parts)


class Connection:
    def __init__(
        self, url: str, token: str | None, credentials: tuple[str, str] | None, timeout: float
    ) -> None:
        self.url = url.rstrip("/").removesuffix("/paddock/api").removesuffix("/paddock")
        if not self.url.startswith(("http://", "https://")):
            raise Refusal("url: must start with http:// or https://.")
        if not (token or credentials):
            raise Refusal(
                "Give a token, or a username and password: PADDOCK_TOKEN or PADDOCK_AIRFLOW_PASSWORD."
            )
        self._token, self._credentials = token and token.strip(), credentials
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise Refusal("token: holds characters that no token has.")
        self.has_answered = False
        self._http = httpx.Client(timeout=timeout, trust_env=urlsplit(url).hostname not in _LOOPBACK)

    def close(self) -> None:
        self._http.close()

    def get(self, route: str, **query: Any) -> Any:
        return self.request("GET", route, query=query, repeatable=True).json()

    def post(self, route: str, body: Any = None, **query: Any) -> Any:
        return self.request("POST", route, body, query=query).json()

    def each(self, route: str, **query: Any) -> Iterator[Any]:
        """Of all the pages, which are fetched as they are needed."""
        query = {"offset": 0, **query, "limit": _PAGE}
        while True:
            response = self.request("GET", route, query=query, repeatable=True)
            page = response.json()
            yield from page.values() if isinstance(page, dict) else page
            if "next" not in response.links:
                return
            query["offset"] += _PAGE

    def request(
        self,
        method: str,
        route: str,
        body: Any = None,
        *,
        query: dict[str, Any] | None = None,
        headers: dict[str, str] | None = None,
        repeatable: bool = False,
    ) -> httpx.Response:
        params = {name: value for name, value in (query or {}).items() if value is not None}
        for pause in PAUSES if repeatable else ():
            try:
                return self._signed(method, route, headers or {}, json=body, params=params)
            except Failure as failure:
                if not failure.diagnosis.transient:
                    raise
            time.sleep(pause)
        return self._signed(method, route, headers or {}, json=body, params=params)

    def _signed(self, method: str, route: str, headers: dict[str, str], **options: Any) -> httpx.Response:
        def send() -> httpx.Response:
            self._token = self._token or self._sign_in()
            signed = {**headers, "Authorization": f"Bearer {self._token}"}
            return self._send(method, f"/paddock/api/{route}", headers=signed, **options)

        response = send()
        if (
            response.status_code == httpx.codes.UNAUTHORIZED and self._credentials
        ):  # Training outlasts a token.
            self._token = None
            response = send()
        if response.is_success and "json" in response.headers.get("Content-Type", ""):
            self.has_answered = True
            return response
        raise self._error(response)

    def _sign_in(self) -> str:
        username, password = self._credentials or ("", "")
        response = self._send("POST", "/auth/token", json={"username": username, "password": password})
        if response.status_code in (400, 401, 403):
            raise Refusal(f"Airflow at {self.url} did not accept the password of {username}.")
        try:
            return str(response.json()["access_token"])
        except (ValueError, LookupError, TypeError):
            raise self._error(response) from None

    def _send(self, method: str, route: str, **options: Any) -> httpx.Response:
        try:
            return self._http.request(method, self.url + route, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            message = f"Paddock at {self.url} does not answer: {error}."
            raise Failure("platform", message, "Check it, and the URL.", transient=True) from error

    def _error(self, response: httpx.Response) -> Exception:
        status = response.status_code
        try:
            problem = Problem.model_validate_json(response.content)
        except ValidationError:
            message = f"{self.url} answered {status}, and not as Paddock's API does."
            advice = "Check that it is the URL of an Airflow that has Paddock, and read its log."
            return Failure("platform", message, advice, transient=response.is_server_error)
        if problem.error == "failed":
            return Failure("platform", " ".join(problem.causes), "", transient=True)
        return _REFUSALS.get(status, Refusal)(*problem.causes)
