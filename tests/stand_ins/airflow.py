"""A stand-in for Airflow's login and REST API, as the web app's host. It keeps the runs, and does none."""

import json

import httpx

from paddock.airflow_client import AirflowClient, Login
from paddock.web.app import Host
from paddock.web.callers import Caller, Role

USERS = {"admin": Role.ADMIN, "ada": Role.SUBMITTER, "bob": Role.SUBMITTER, "vic": Role.VIEWER}


class Airflow:
    """A user's token is their name, as a bearer or in the cookie `_token`."""

    def __init__(self):
        self.runs = []
        self.state = "queued"
        self.refuses = None  # The status with which to answer a trigger.
        self.host = Host(self._identify, self._client)

    async def _identify(self, request):
        name = request.headers.get("authorization", "").removeprefix("Bearer ") or request.cookies.get(
            "_token"
        )
        return Caller(name, USERS[name], name) if name in USERS else None

    def _client(self, caller):
        login = Login(url="http://airflow", username=caller.name, password="")
        return AirflowClient(login, token=caller.token, transport=httpx.MockTransport(self._answer))

    def _answer(self, request):
        dag, *rest = request.url.path.split("/")[4:]
        if request.method == "GET":
            known = not rest or rest[-1] in [run["id"] for run in self.runs]
            return httpx.Response(200 if known else 404, json={"is_paused": False, "state": self.state})
        if self.refuses:
            return httpx.Response(self.refuses)
        body, user = json.loads(request.content), request.headers["authorization"].removeprefix("Bearer ")
        run_id = body["dag_run_id"] or f"manual__2026-01-01T00:00:{len(self.runs):02}+00:00"
        self.runs.append({"dag": dag, "id": run_id, "user": user, "conf": body["conf"]})
        return httpx.Response(200, json={"dag_run_id": run_id})
