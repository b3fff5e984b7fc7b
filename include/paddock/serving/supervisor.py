"""`python -m paddock.serving.supervisor FOLDER`: keep a process running for each spec in a folder."""

import logging
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import psutil

from paddock import logs
from paddock.errors import Failure
from paddock.hub_environment import QUIET_HUB
from paddock.processes import ProcessId, describe_exit, end, python_module, without_secrets
from paddock.serving.local import LOG, RUN, SPEC, LocalServices, LocalSpec, Run, is_port_free, is_ready

POLL_SECONDS = 0.2
MAX_BACKOFF_SECONDS = 60
TROUBLE_SECONDS = 3

log = logging.getLogger("paddock.supervisor")


@dataclass
class _Child:
    popen: subprocess.Popen[bytes]
    run: Run
    backoff: float
    restart_at: float | None = None


class Supervisor:
    def __init__(self, services: LocalServices) -> None:
        self._services = services
        self._children: dict[str, _Child] = {}

    def reconcile(self) -> None:
        with self._services.lock:
            specs = self._services.specs()
            for name, child in list(self._children.items()):
                if not self._services.root.at(name).load(RUN, Run):  # Removed, and perhaps deployed anew.
                    child.popen.kill()
                    child.popen.wait()
                    del self._children[name]
            for name, spec in specs.items():
                if name in self._children:
                    self._tend(spec, self._children[name])
                else:
                    self._services.stop(name)  # A supervisor that was killed leaves its services running.
                    self._start(spec, backoff=1, last_exit=None)

    def stop(self) -> None:
        running = [child.popen for child in self._children.values() if child.popen.poll() is None]
        end([psutil.Process(popen.pid) for popen in running], grace=3)
        for popen in running:
            popen.wait()
        for name in self._children:  # Being stopped is not dying, and the next start is a first one.
            (self._services.root.at(name).path / RUN).unlink(missing_ok=True)

    def _tend(self, spec: LocalSpec, child: _Child) -> None:
        logs.rotate(self._services.root.at(spec.name).path / LOG)
        code, now = child.popen.poll(), time.monotonic()
        if code is None:
            if child.run.exit_code is not None and is_ready(spec):  # It has recovered.
                child.backoff = 1
                self._note_exit(spec, child, None)
        elif child.restart_at is None:
            child.restart_at = now + child.backoff
            self._note_exit(spec, child, code)
            log.warning("%s %s; starting it again in %g s", spec.name, describe_exit(code), child.backoff)
        elif now >= child.restart_at:
            self._start(spec, backoff=min(2 * child.backoff, MAX_BACKOFF_SECONDS), last_exit=code)

    def _note_exit(self, spec: LocalSpec, child: _Child, code: int | None) -> None:
        child.run.exit_code = code
        self._services.root.at(spec.name).save(RUN, child.run, durable=False)

    def _start(self, spec: LocalSpec, backoff: float, last_exit: int | None) -> None:
        if not is_port_free(spec.port):
            log.warning(
                "Another program has the port of %s, %d, so it is given another", spec.name, spec.port
            )
            spec = self._services.move_to_free_port(spec)
        folder = self._services.root.at(spec.name)
        command = python_module("paddock.serving", folder.path / SPEC, "--port", spec.port)
        environment = without_secrets() | QUIET_HUB | {"HF_HUB_OFFLINE": "1"}  # All it needs is in the store.
        with (folder.path / LOG).open("ab") as output:
            popen = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)
        run = Run(process=ProcessId.of(popen.pid), started_at=datetime.now(UTC), exit_code=last_exit)
        self._children[spec.name] = _Child(popen, run, backoff)
        folder.save(RUN, run, durable=False)
        log.info("Started %s on port %d", spec.name, spec.port)


def main(folder: Path) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    supervisor = Supervisor(LocalServices(folder))
    try:
        while not stopping.wait(POLL_SECONDS):
            try:
                supervisor.reconcile()
            except (
                OSError,
                Failure,
            ) as error:  # To end here would take down every service that still answers.
                log.error("%s; trying again in %g s", error, TROUBLE_SECONDS)
                stopping.wait(TROUBLE_SECONDS)
    finally:
        supervisor.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
