"""Bring the embedded installation up and down."""

import secrets
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import psutil
from filelock import BaseFileLock, FileLock

from paddock.client.airflow import AirflowClient
from paddock.contracts.dags import DAG_IDS, SCHEDULED_DAGS
from paddock.embedded import configuration, machine
from paddock.embedded.launcher import log_file
from paddock.errors import Failure, Refusal
from paddock.registry.database import open_registry
from paddock.registry.own_store import require_own
from paddock.services import open_services
from paddock.settings import Settings
from paddock.settings.embedded import INSTANCE_FILE, MARK, Instance, Login, last_instance, running
from paddock.store import open_store
from paddock.store.folder import FolderStore
from paddock.system.processes import ProcessId, end, is_alive, last_lines, python_module

DEFAULT_PORT = 8080
START_SECONDS = 300


def up(settings: Settings, port: int | None, on_launch: Callable[[], None] = lambda: None) -> Login:
    """Start the installation, and return its login once the DAGs are parsed and unpaused.

    If the start fails, nothing is left running.
    """
    if settings.mode != "local":
        raise Refusal(f"PADDOCK_MODE: `paddock up` runs the local mode, not {settings.mode}.")
    machine.require_airflow()
    store = require_own(open_registry(settings), open_store(settings.store_uri))
    with _lock(settings):
        if instance := running(settings):
            if port not in (None, instance.port):
                raise Refusal(
                    f"Paddock is already running on port {instance.port}; run `paddock down` first."
                )
            return _wait_until_ready(settings, instance)
        down(settings)  # Whatever outlived a launcher that was killed.
        open_services(settings.services_uri).follow_store(store)
        try:
            instance = _launch(settings, port or DEFAULT_PORT)
            on_launch()
            login = _wait_until_ready(settings, instance)
            # The LocalExecutor queues any number of tasks, first come first served. Only a pool keeps
            # them with the scheduler, where priorities count and no queue's timeout runs.
            slots = configuration.parallelism()
            AirflowClient(login).call("PATCH", "pools/default_pool?update_mask=slots", {"slots": slots})
            return login
        except BaseException:
            down(settings)
            raise


def wait(settings: Settings) -> None:
    """Block until `paddock down` is run. If the launcher ends first, stop the rest and raise the cause."""
    while running(settings):
        time.sleep(0.5)
    with _lock(settings):
        if not running(settings) and down(settings):
            raise _launcher_failure(settings, "Paddock stopped", "its launcher was killed.")


def down(settings: Settings) -> int | None:
    """Stop every process that `up` started, and return the port, or None if it was stopped already.

    The services' specs are kept, so the services come back with the next `up`.
    """
    with _lock(settings):
        if not (settings.home / INSTANCE_FILE).exists():
            return None
        instance = last_instance(settings)
        marked = partial(_marked, settings, instance)
        everyone = marked()
        end([process for process in everyone if _runs(process, ".launcher")], grace=2)
        # The API servers go last, so that tasks can still tell theirs that they were stopped.
        end([process for process in marked() if not _runs(process, "api-server")], grace=8)
        while survivors := marked():
            end(survivors, grace=5)
        psutil.wait_procs(everyone, timeout=5)  # Until init has collected them, they still show in `ps`.
        (settings.home / INSTANCE_FILE).unlink()
        return instance.port if instance else DEFAULT_PORT if everyone else None


def _lock(settings: Settings) -> BaseFileLock:
    settings.prepare_home()
    return FileLock(settings.home / "instance.lock", is_singleton=True)


def _launcher_failure(settings: Settings, what: str, otherwise: str) -> Failure:
    cause = "\n".join(last_lines(log_file(settings, "launcher"), 15)) or otherwise
    return Failure("platform", f"{what}: {cause}", f"The logs are in {settings.home / 'logs'}.")


def _launch(settings: Settings, port: int) -> Instance:
    machine.require_room(port)
    mark, started = secrets.token_hex(16), datetime.now(UTC)
    with log_file(settings, "launcher").open("ab") as log:
        log.truncate(0)
        launcher = subprocess.Popen(
            python_module("paddock.embedded.launcher"),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            cwd=settings.home,
            env=configuration.environment(settings, port, machine.spare_port(port)) | {MARK: mark},
            start_new_session=True,
        )
    instance = Instance(
        mark=mark,
        launcher=ProcessId.of(launcher.pid),
        port=port,
        started=started,
        model_roots=settings.model_roots,
    )
    FolderStore(settings.home).save(INSTANCE_FILE, instance)
    return instance


def _wait_until_ready(settings: Settings, instance: Instance) -> Login:
    airflow = AirflowClient(configuration.login(settings, instance.port), settings.dag_prefix)
    deadline, waiting_for = time.monotonic() + START_SECONDS, "the API server"
    while instance.launcher.find() and time.monotonic() < deadline:
        with suppress(Failure):
            if not (waiting_for := _what_is_not_ready(airflow, instance.started)):
                return airflow.login
        time.sleep(0.5)
    raise _launcher_failure(settings, "Airflow did not start", f"it was still waiting for {waiting_for}.")


def _what_is_not_ready(airflow: AirflowClient, since: datetime) -> str:
    parts = airflow.call("GET", "monitor/health")
    for part in ("scheduler", "triggerer", "dag_processor"):
        heartbeat = parts[part][f"latest_{part}_heartbeat"]
        if not heartbeat or datetime.fromisoformat(heartbeat) < since:
            return f"the {part}"
    if (dag_ids := {*map(airflow.dag_id, DAG_IDS)}) - airflow.dags().keys():
        errors = [error["stack_trace"] for error in airflow.call("GET", "importErrors")["import_errors"]]
        return " ".join(["the DAGs to be parsed", *errors])
    for dag_id in dag_ids - {*map(airflow.dag_id, SCHEDULED_DAGS)}:  # Whoever paused those meant it.
        airflow.call("PATCH", f"dags/{dag_id}", {"is_paused": False})
    return ""


def _marked(settings: Settings, instance: Instance | None) -> list[psutil.Process]:
    """Find the live processes that have this instance's mark in their environment.

    If the instance's file is damaged, match every marked process with the same PADDOCK_HOME.
    """

    def is_marked(environment: dict[str, str]) -> bool:
        if instance:
            return environment.get(MARK) == instance.mark
        return MARK in environment and environment.get("PADDOCK_HOME") == str(settings.home)

    processes = psutil.process_iter(["environ"])
    return [each for each in processes if is_marked(each.info["environ"] or {}) and is_alive(each)]


def _runs(process: psutil.Process, program: str) -> bool:
    with suppress(psutil.Error):
        return program in " ".join(process.cmdline()).replace("api_server", "api-server")
    return False
