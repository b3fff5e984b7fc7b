"""A really running Paddock, driven from outside."""

import json
import socket
import time
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

import psutil

from paddock.client.airflow import AirflowClient
from paddock.registry import submissions
from paddock.registry.database import Registry
from paddock.registry.records import read_record, record_of
from paddock.settings.embedded import Login
from tests.command import Command
from tests.forks import is_fork

# An Airflow that lives for ten minutes beside others spends more on waiting than on its tasks.
AT_REST = {
    "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "86400",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "1",
    **{f"PADDOCK_{name}_EVERY": "86400" for name in ("BATTLES", "RETIRE", "RECONCILE")},
}


def until(probe, seconds=1200, pause=1):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return found


class Installation(Command):
    dag_prefix = ""

    def __init__(self, home, **environment):
        super().__init__(PADDOCK_HOME=home, **environment)
        self.home = home
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def up(self):
        self.sign_in(self.json("up", "--detach", "--port", self.port))

    def sign_in(self, login):
        self.login = login
        self._airflow = AirflowClient(Login(**login))

    def password_of(self, username):
        return json.loads((self.home / "airflow/passwords.json").read_text())[username]

    def rest(self, method, path, body=None):
        return self._airflow.call(method, path, body)

    def submit(self, document, *flags, code=0):
        return self.json("submit", "-", *flags, stdin=json.dumps(document), code=code, forked=True)

    def trigger(self, conf):
        """Through Airflow's REST API. Returns the submission's id."""
        run = self.rest(
            "POST", f"dags/{self.dag_prefix}submit_model/dagRuns", {"logical_date": None, "conf": conf}
        )
        return self.id_of(run["dag_run_id"])

    @property
    def registry_url(self):
        return f"sqlite:///{self.home}/registry.db"

    @cached_property
    def registry(self):
        return Registry(self.registry_url)

    def records(self, status=None):
        """What `paddock list --json` prints, for polling."""
        with self.registry.reading() as session:
            return [
                record_of(row).model_dump(mode="json") for row in submissions.newest_first(session, status)
            ]

    def record(self, submission_id):
        return read_record(self.registry, submission_id).model_dump(mode="json")

    def id_of(self, run_id):
        return until(
            lambda: next((each["submission_id"] for each in self.records() if each["run_id"] == run_id), None)
        )

    def wait(self, submission_id, code=0):
        return self.json("show", submission_id, "--wait", code=code, forked=True)

    def of_run(self, record, path=""):
        return self.rest("GET", f"{run_path(record, self.dag_prefix)}{path}")

    def final_state(self, record):
        return until(lambda: (state := self.of_run(record)["state"]) in ("success", "failed") and state)

    def xcom(self, record, task):
        return self.of_run(record, f"/taskInstances/{task}/xcomEntries/return_value")["value"]

    def processes(self, containing=""):
        """Found by their working directory, which is not how `down` finds them."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.cwd() == str(self.home) and containing in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def serving(self, record):
        return [each for each in self.processes(f"/{record['service_name']}/") if not is_fork(each)]


def run_path(record, dag_prefix=""):
    return f"dags/{dag_prefix}submit_model/dagRuns/{quote(record['run_id'], safe='')}"


def stages(record):
    return {stage["name"]: stage["state"] for stage in record["stages"]}
