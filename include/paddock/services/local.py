"""Services on this machine. Each is a folder with a spec, which the supervisor keeps running."""

import random
import socket
from datetime import datetime
from pathlib import Path

import httpx
from filelock import FileLock
from pydantic import BaseModel

from paddock.contracts.gpus import Sizing
from paddock.contracts.service import Blueprint, ServiceSpec, ServiceState
from paddock.errors import Failure
from paddock.settings import Settings
from paddock.store import Store
from paddock.store.folder import FolderStore
from paddock.system.processes import ProcessId, end, last_lines

SPEC, NOTE, LOG = "spec.json", "run.json", "service.log"

# Below the ports of outgoing connections, so that a service finds its own free after a restart.
_PORTS = range(20_000, 26_000)


class LocalSpec(ServiceSpec):
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class ProcessNote(BaseModel):
    """The supervisor notes here a service's latest process, and how the last one ended."""

    process: ProcessId
    started_at: datetime
    exit_code: int | None = None


class LocalServices:
    run_here, has_addresses = True, False

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.root = FolderStore(folder)
        self.lock = FileLock(folder / ".lock")  # Held to add, start or remove a service.

    def specs(self) -> dict[str, LocalSpec]:
        names = [file.parent.name for file in self.root.path.glob(f"*/{SPEC}")]
        return {name: spec for name in names if (spec := self.spec(name))}

    def spec(self, name: str) -> LocalSpec | None:
        return self.root.at(name).load(SPEC, LocalSpec)

    def blueprint(self, settings: Settings, subject: str, sizing: Sizing | None) -> None:
        return None

    def deploy(self, spec: ServiceSpec, blueprint: Blueprint | None = None) -> str:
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

    def url(self, name: str, recorded: str, *, was_down: bool) -> str | None:
        if (spec := self.spec(name)) is None:  # A gateway need not have the services' folder.
            return None if was_down else recorded
        note = self.root.at(name).load(NOTE, ProcessNote)
        return spec.url if note and note.process.find() else None  # Or another program may have its port.

    def state(self, name: str) -> ServiceState:
        spec, note = self.spec(name), self.root.at(name).load(NOTE, ProcessNote)
        if spec is None:
            return ServiceState(phase="absent")
        if is_ready(spec):
            return ServiceState(phase="ready", url=spec.url)
        if note is None or note.exit_code is None:
            return ServiceState(phase="starting", started_at=note.started_at if note else None)
        return ServiceState(
            phase="restarting" if note.process.find() else "died",
            started_at=note.started_at,
            exit_code=note.exit_code,
        )

    def log(self, name: str, lines: int) -> list[str]:
        return last_lines(self.root.at(name).path / LOG, lines)

    def describe(self, name: str) -> list[str]:
        return []

    def created(self) -> dict[str, datetime]:
        return {name: changed for name in self.specs() if (changed := self.root.at(name).changed_at(SPEC))}

    def route(self, alias: str, name: str | None, port: int) -> str | None:
        return None

    def routes(self) -> dict[str, str]:
        return {}

    def follow_store(self, store: Store, *, dry_run: bool = False) -> list[str]:
        with self.lock:
            moved = [new for spec in self.specs().values() if (new := _in_store(spec, store)) != spec]
            for spec in () if dry_run else moved:
                self.deploy(spec)
        return [spec.name for spec in moved]

    def remove(self, name: str) -> None:
        with self.lock:
            self.stop(name)
            self.root.at(name).clear()

    def stop(self, name: str) -> None:
        note = self.root.at(name).load(NOTE, ProcessNote)
        if note and (process := note.process.find()):
            end([process], grace=3)


def _in_store(spec: LocalSpec, store: Store) -> LocalSpec:
    """Return the spec with its URIs pointing into this store, for the files that the store has."""
    uris = {key: uri for key, uri in spec.model_dump(include={"model_uri", "reward_uri"}).items() if uri}
    places = {key: store.at(*uri.split("/")[-2:]) for key, uri in uris.items()}
    return spec.model_copy(update={key: place.uri for key, place in places.items() if place.sizes()})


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
