"""A stand-in for Airflow's login and REST API, as the web app's host. It keeps the runs, and does none."""

import json
import threading

import httpx

from paddock.actions.callers import Caller, Role
from paddock.client.airflow import AirflowClient
from paddock.settings.embedded import Login
from paddock.web.host import Host

USERS = {"admin": Role.ADMIN, "ada": Role.SUBMITTER, "bob": Role.SUBMITTER, "vic": Role.VIEWER}


class Airflow:
    """A user's token is their name, as a bearer or in the cookie `_token`."""

    def __init__(self):
        self.runs = []
        self.state = "queued"
        self.refuses = None  # The status with which to answer a trigger.
        self.is_paused = False
        self.returns = {}  # What each task has returned, by its id.
        self.loses = 0  # How many answers to lose, from that to the next trigger on.
        self._lost, self._lock = 0, threading.Lock()
        self.host = Host(self._identify, self._client)

    def over_http(self, request):
        """An answer for `serving`, for a command that reaches Airflow itself. Any password will do."""
        if request.path == "/auth/token":
            return 200, {}, json.dumps({"access_token": json.loads(request.body)["username"]}).encode()
        url = f"http://airflow{request.path}"
        answer = self._send(
            httpx.Request(request.command, url, headers=dict(request.headers), content=request.body)
        )
        return answer.status_code, {}, answer.read()

    async def _identify(self, request):
        name = request.headers.get("authorization", "").removeprefix("Bearer ") or request.cookies.get(
            "_token"
        )
        return Caller(name, USERS[name], name) if name in USERS else None

    def _client(self, caller):
        login = Login(url="http://airflow", username=caller.name, password="")
        return AirflowClient(login, token=caller.token, transport=httpx.MockTransport(self._send))

    def _send(self, request):
        answer = self._answer(request)
        if self._lost < self.loses and (self._lost or request.method == "POST"):
            self._lost += 1
            raise httpx.ReadTimeout("timed out")
        return answer

    def _answer(self, request):
        dag, *rest = request.url.path.split("/")[4:]
        if "xcomEntries" in rest:
            value = self.returns.get(rest[3])
            return httpx.Response(200, json={"xcom_entries": [{"key": "return_value"}], "value": value})
        if request.method == "GET":
            known = not rest or rest[-1] in [run["id"] for run in self.runs]
            return httpx.Response(
                200 if known else 404, json={"is_paused": self.is_paused, "state": self.state}
            )
        if self.refuses:
            return httpx.Response(self.refuses)
        body, user = json.loads(request.content), request.headers["authorization"].removeprefix("Bearer ")
        run_id = body["dag_run_id"] or f"manual__2026-01-01T00:00:{len(self.runs):02}+00:00"
        with self._lock:
            if (dag, run_id) in [(run["dag"], run["id"]) for run in self.runs]:
                return httpx.Response(409)
            run = {"dag": dag, "id": run_id, "user": user, "conf": body["conf"], "date": body["logical_date"]}
            self.runs.append(run)
        return httpx.Response(200, json={"dag_run_id": run_id})
