"""The interface to whatever keeps services running: the local supervisor, or KServe."""

from datetime import datetime
from typing import Protocol

from paddock.contracts.gpus import Sizing
from paddock.contracts.service import Blueprint, ServiceSpec, ServiceState
from paddock.settings import Settings
from paddock.store import Store


class Services(Protocol):
    """This interface deploys, inspects and removes services. Every method is safe to call twice."""

    # Whether they are processes on this machine. If so they share its cores and its memory, and any of
    # Paddock's processes can see and remove them.
    run_here: bool
    has_addresses: bool  # Whether a stable name can be given an address of its own.

    def blueprint(self, settings: Settings, subject: str, sizing: Sizing | None) -> Blueprint | None:
        """Gather the settings that `deploy` needs, if any, since it runs where there are no settings."""

    def deploy(self, spec: ServiceSpec, blueprint: Blueprint | None = None) -> str:
        """Start the service without waiting for it, and return its URL."""

    def state(self, name: str) -> ServiceState: ...

    def url(self, name: str, recorded: str, *, was_down: bool) -> str | None:
        """Return where to call the service, or None if another program might get the call instead."""

    def log(self, name: str, lines: int) -> list[str]: ...

    def describe(self, name: str) -> list[str]:
        """Return the service's events and manifest, if it has any, as log lines."""

    def created(self) -> dict[str, datetime]:
        """Return every service of this installation, with when it was made."""

    def route(self, alias: str, name: str | None, port: int) -> str | None:
        """Point a stable name's address at a service and return it. With no `name`, remove the address."""

    def routes(self) -> dict[str, str]:
        """Return every stable name that has an address, with the service that it leads to."""

    def follow_store(self, store: Store, *, dry_run: bool = False) -> list[str]:
        """Point services at their files' new place after the store has moved, and return their names."""

    def remove(self, name: str) -> None:
        """Remove the service, and wait until it is gone."""
