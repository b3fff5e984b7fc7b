"""Runners, which run a stage as a process or as a pod, behind one interface."""

from collections.abc import Callable

from paddock.runners.interface import Runner
from paddock.runners.pods import PodRunner
from paddock.runners.processes import ProcessRunner
from paddock.settings import Settings
from paddock.store import Store
from paddock.system.connections import AMBIENT, Connections


def open_runner(settings: Settings, store: Callable[[], Store], connections: Connections = AMBIENT) -> Runner:
    """Return the mode's runner. It asks for the `store` only once it needs it."""
    return (ProcessRunner if settings.mode == "local" else PodRunner)(settings, store, connections)
