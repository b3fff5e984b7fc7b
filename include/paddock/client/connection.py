"""Requests to the API: signing in, trying again, paging, and errors as exceptions."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
from pydantic import ValidationError

from paddock.contracts.api import Problem
from paddock.errors import Conflict, Failure, NotFound, Refusal, is_transient
from paddock.system.retrying import retrying

PAUSES = (0.5, 2, 5)  # Seconds between the tries of a request that is safe to repeat.

_PAGE = 200
_REFUSALS = {404: NotFound, 409: Conflict}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def path(*parts: str) -> str:
    """Join the parts of a route. Each stays one part, whatever it holds."""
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
        self._http = httpx.Client(timeout=timeout, trust_env=urlsplit(url).hostname not in _LOOPBACK)

    def close(self) -> None:
        self._http.close()

    def get(self, route: str, **query: Any) -> Any:
        return self.request("GET", route, query=query, repeatable=True).json()

    def post(self, route: str, body: Any = None, **query: Any) -> Any:
        return self.request("POST", route, body, query=query).json()

    def each(self, route: str, **query: Any) -> Iterator[Any]:
        """Yield the items of every page, fetching each page when it is needed."""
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
        send = partial(self._signed, method, route, query or {}, headers or {}, json=body)
        return retrying(PAUSES if repeatable else (), is_transient)(send)

    def download(self, route: str, **query: Any) -> Iterator[Any]:
        """Return the rows of an answer in JSON Lines, as they come. A refusal is raised at once."""
        return self._rows_of(self._signed("GET", route, query, {}, stream=True))

    def upload(self, route: str, blocks: Iterable[bytes], **query: Any) -> Any:
        """Stream a file, and wait for the answer however long it takes."""
        self.get("me")  # Blocks can be sent only once, so a token that has expired is renewed first.
        timeout = httpx.Timeout(self._http.timeout.connect, read=None)
        headers = {"Content-Type": "application/octet-stream"}
        return self._signed("POST", route, query, headers, content=blocks, timeout=timeout).json()

    def _rows_of(self, response: httpx.Response) -> Iterator[Any]:
        received = 0
        with closing(response), suppress(httpx.HTTPError, json.JSONDecodeError):
            for line in response.iter_lines():
                yield json.loads(line)
                received += 1
            if received >= int(response.headers["X-Total-Count"]):  # A proxy may end a broken stream cleanly.
                return
        message = f"The answer of {self.url} broke off after {received:,} rows."
        raise Failure("platform", message, "Try again.", transient=True)

    def _signed(
        self, method: str, route: str, query: dict[str, Any], headers: dict[str, str], **options: Any
    ) -> httpx.Response:
        params = {name: value for name, value in query.items() if value is not None}

        def send() -> httpx.Response:
            self._token = self._token or self._sign_in()
            signed = {**headers, "Authorization": f"Bearer {self._token}"}
            return self._send(method, f"/paddock/api/{route}", params=params, headers=signed, **options)

        response = send()
        if response.status_code == httpx.codes.UNAUTHORIZED and self._credentials:
            self._token = None  # A training run outlasts a token.
            response.close()
            response = send()
        if response.is_success and "json" in response.headers.get("Content-Type", ""):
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

    def _send(self, method: str, route: str, *, stream: bool = False, **options: Any) -> httpx.Response:
        try:
            return self._http.send(
                self._http.build_request(method, self.url + route, **options), stream=stream
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            message = f"Paddock at {self.url} does not answer: {error}."
            raise Failure("platform", message, "Check it, and the URL.", transient=True) from error

    def _error(self, response: httpx.Response) -> Exception:
        status = response.status_code
        try:
            problem = Problem.model_validate_json(response.read())
        except ValidationError:
            message = f"{self.url} answered {status}, and not as Paddock's API does."
            advice = "Check that it is the URL of an Airflow that has Paddock, and read its log."
            return Failure("platform", message, advice, transient=response.is_server_error)
        if problem.error == "failed":
            return Failure("platform", " ".join(problem.causes), "", transient=True)
        return _REFUSALS.get(status, Refusal)(*problem.causes)
