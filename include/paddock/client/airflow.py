"""The few calls that Paddock makes to Airflow's REST API."""

from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx

from paddock.errors import Failure, Refusal
from paddock.settings import Settings
from paddock.settings.embedded import Login, login_at, require_running

_RESTART = "Restart it with `paddock down` and `paddock up`."


class Rejected(Failure):
    """Airflow answered, with an error."""

    def __init__(self, status: int, message: str, advice: str) -> None:
        super().__init__("platform", message, advice, transient=status >= httpx.codes.INTERNAL_SERVER_ERROR)
        self.status = status


class AirflowClient:
    def __init__(
        self,
        login: Login,
        dag_prefix: str = "",
        advice: str = _RESTART,
        *,
        token: str | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """With a `token`, the client acts as whoever that was given to, and uses no password."""
        self.login = login
        self._dag_prefix = dag_prefix
        self._advice = advice
        self._http = httpx.Client(base_url=login.url, timeout=60, trust_env=False, transport=transport)
        self._given_token = token

    def dag_id(self, name: str) -> str:
        return self._dag_prefix + name

    def call(self, method: str, path: str, body: Any = None) -> Any:
        """Call a route under /api/v2."""
        return self._send(method, f"/api/v2/{path}", body, {"Authorization": f"Bearer {self._token}"})

    def trigger(
        self, dag_id: str, run_id: str | None, conf: dict[str, Any], logical_date: datetime | None = None
    ) -> str:
        """Start a run, and return its id.

        Among tasks of one priority, Airflow starts those of the earliest `logical_date` first.
        """
        body = {"dag_run_id": run_id, "logical_date": logical_date and logical_date.isoformat(), "conf": conf}
        return str(self.call("POST", f"dags/{dag_id}/dagRuns", body)["dag_run_id"])

    def is_paused(self, dag_id: str) -> bool:
        return bool(self.call("GET", f"dags/{dag_id}")["is_paused"])

    def require_unpaused(self, dag_id: str) -> None:
        if self.is_paused(dag_id):
            raise Failure("platform", f"The DAG {dag_id} is paused.", "Unpause it in Airflow.")

    def start(self, name: str, conf: dict[str, Any]) -> str:
        """Trigger one of Paddock's DAGs, unless it is paused, which would leave the run queued."""
        self.require_unpaused(dag_id := self.dag_id(name))
        return self.trigger(dag_id, None, conf)

    def run_state(self, dag_id: str, run_id: str) -> str:
        return str(self.call("GET", f"dags/{dag_id}/dagRuns/{quote(run_id, safe='')}")["state"])

    def find_run(self, dag_id: str, run_id: str) -> str | None:
        """Return the run's state, or None if Airflow has no such run."""
        try:
            return self.run_state(dag_id, run_id)
        except Rejected as rejected:
            if rejected.status != httpx.codes.NOT_FOUND:
                raise
            return None

    def dags(self) -> dict[str, Any]:
        """Return the DAGs with Paddock's tag, by id, from however many pages Airflow needs."""
        found: list[Any] = []
        while page := self.call("GET", f"dags?tags=paddock&order_by=dag_id&offset={len(found)}")["dags"]:
            found += page
        return {dag["dag_id"]: dag for dag in found}

    def returned(self, dag_id: str, run_id: str, task_id: str) -> Any:
        """Return a task's XCom, or None if it has none."""
        task = f"dags/{dag_id}/dagRuns/{quote(run_id, safe='')}/taskInstances/{task_id}"
        keys = [entry["key"] for entry in self.call("GET", f"{task}/xcomEntries")["xcom_entries"]]
        return (
            self.call("GET", f"{task}/xcomEntries/return_value")["value"] if "return_value" in keys else None
        )

    @cached_property
    def _token(self) -> str:
        if self._given_token:
            return self._given_token
        credentials = self.login.model_dump(include={"username", "password"})
        return str(self._send("POST", "/auth/token", credentials, {})["access_token"])

    def _send(self, method: str, path: str, body: Any, headers: dict[str, str]) -> Any:
        advice = self._advice
        try:
            response = self._http.request(method, path, json=body, headers=headers)
        except httpx.HTTPError as error:
            raise Failure(
                "platform", f"Airflow at {self.login.url} does not answer: {error}.", advice, transient=True
            ) from error
        if not response.is_success:
            message = f"Airflow answered {response.status_code} to {method} {path}: {response.text[:300]}"
            raise Rejected(response.status_code, message, advice)
        return response.json() if response.content else None


def connect(settings: Settings) -> AirflowClient:
    """Reach the Airflow that `paddock up` started, unless a setting names another."""
    if settings.is_embedded:
        return AirflowClient(login_at(settings, require_running(settings).port), settings.dag_prefix)
    url = settings.url or settings.airflow_url
    password, token = settings.airflow_password.get_secret_value(), settings.token.get_secret_value()
    token = token if settings.url else ""
    if not (url and (password or token)):
        raise Refusal("PADDOCK_AIRFLOW_URL and PADDOCK_AIRFLOW_PASSWORD: this command needs Airflow's login.")
    login = Login(url=url.rstrip("/"), username=settings.airflow_username, password=password)
    advice = "Check it, and the PADDOCK_AIRFLOW_… and PADDOCK_DAG_PREFIX settings."
    return AirflowClient(login, settings.dag_prefix, advice, token=token)
