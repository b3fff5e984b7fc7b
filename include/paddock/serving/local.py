"""Services on this machine. Each is a folder with a spec, which the supervisor keeps running."""

import random
import socket
from datetime import datetime
from pathlib import Path

import httpx
from filelock import FileLock
from pydantic import BaseModel

from paddock.errors import Failure
from paddock.processes import ProcessId, end, last_lines
from paddock.serving.spec import ServiceSpec, ServiceState
from paddock.store.folder import FolderStore

SPEC, RUN, LOG = "spec.json", "run.json", "service.log"

# Below the ports of outgoing connections, so that a service finds its own free after a restart.
_PORTS = range(20_000, 26_000)


class LocalSpec(ServiceSpec):
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class Run(BaseModel):
    """The supervisor's note of a service: its latest process, and how the last one ended."""

    process: ProcessId
    started_at: datetime
    exit_code: int | None = None


class LocalServices:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.root = FolderStore(folder)
        self.lock = FileLock(folder / ".lock")  # Held to add, start or remove a service.

    def specs(self) -> dict[str, LocalSpec]:
        names = [file.parent.name for file in self.root.path.glob(f"*/{SPEC}")]
        return {name: spec for name in names if (spec := self.spec(name))}

    def spec(self, name: str) -> LocalSpec | None:
        return self.root.at(name).load(SPEC, LocalSpec)

    def deploy(self, spec: ServiceSpec) -> str:
        with self.lock:
            specs = self.specs()
            present = specs.get(spec.name)
            port = present.port if present else free_port({other.port for other in specs.values()})
            wanted = LocalSpec(**dict(spec) | {"port": port})
            if wanted != present or self.state(spec.name).exit_code is not None:
                self.remove(spec.name)
                self.root.at(spec.name).save(SPEC, wanted)
        return wanted.url

    def move_to_free_port(self, spec: LocalSpec) -> LocalSpec:
        with self.lock:
            port = free_port({other.port for other in self.specs().values()})
            self.root.at(spec.name).save(SPEC, moved := spec.model_copy(update={"port": port}))
        return moved

    def is_running(self, name: str) -> bool:
        """Whether its process lives. While it does not, another program may have its port."""
        run = self.root.at(name).load(RUN, Run)
        return bool(run and run.process.find())

    def state(self, name: str) -> ServiceState:
        spec, run = self.spec(name), self.root.at(name).load(RUN, Run)
        if spec is None:
            return ServiceState(phase="absent")
        if is_ready(spec):
            return ServiceState(phase="ready", url=spec.url)
        if run is None or run.exit_code is None:
            return ServiceState(phase="starting", started_at=run.started_at if run else None)
        return ServiceState(
            phase="restarting" if run.process.find() else "died",
            started_at=run.started_at,
            exit_code=run.exit_code,
        )

    def log(self, name: str, lines: int) -> list[str]:
        return last_lines(self.root.at(name).path / LOG, lines)

    def describe(self, name: str) -> list[str]:
        return []

    def created(self) -> dict[str, datetime]:
        return {name: changed for name in self.specs() if (changed := self.root.at(name).changed_at(SPEC))}

    def route(self, alias: str, name: str | None, port: int) -> str | None:
        return None

    def remove(self, name: str) -> None:
        with self.lock:
            self.stop(name)
            self.root.at(name).clear()

    def stop(self, name: str) -> None:
        run = self.root.at(name).load(RUN, Run)
        if run and (process := run.process.find()):
            end([process], grace=3)


def is_port_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def free_port(taken: set[int], ports: range = _PORTS) -> int:
    for port in random.sample(ports, 100):
        if port not in taken and is_port_free(port):
            return port
    raise Failure(
        "platform", f"No port is free from {ports[0]} to {ports[-1]}.", "Free some, then try again."
    )


def is_ready(spec: LocalSpec) -> bool:
    try:
        # verify=False spares loading the certificate store for a plain HTTP call.
        answer = httpx.get(f"{spec.url}/v1/models/{spec.name}", timeout=2, trust_env=False, verify=False)
        return bool(answer.json() == {"name": spec.name, "ready": True})  # Not just any program on its port.
    except (httpx.HTTPError, ValueError):
        return False
