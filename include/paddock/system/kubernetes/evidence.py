"""Collect the logs, events and manifest of a pod or a service before it is deleted, as log lines.

If something cannot be read, a line says so. That never stops a clean-up.
"""

from collections.abc import Container, Iterator
from copy import deepcopy

import yaml

from paddock.errors import Failure
from paddock.system.kubernetes import pods
from paddock.system.kubernetes.api import Namespace, Object

_KEPT_METADATA = ("name", "namespace", "labels", "annotations")
_SECRET_WORDS = ("SECRET", "TOKEN", "PASSWORD", "KEY")


def logs(namespace: Namespace, pod: Object, lines: int, but: Container[str] = ()) -> Iterator[str]:
    """Yield the last lines of each container's log. For a restarted one, its previous log comes first."""
    for container in pods.containers(pod):
        name = container["name"]
        restarted = container["restartCount"] and "running" in container["state"]
        for previous in () if name in but else ("true", "false") if restarted else ("false",):
            try:
                text = namespace.log(pod["metadata"]["name"], name, tailLines=str(lines), previous=previous)
            except Failure as failure:
                text = failure.diagnosis.message
            yield from (f"{name} | {line}" for line in text.splitlines() if line.strip())


def description(namespace: Namespace, thing: Object) -> Iterator[str]:
    yield from events(namespace, thing["metadata"]["name"])
    yield from (f"manifest | {line}" for line in _manifest(thing).splitlines())


def events(namespace: Namespace, name: str) -> list[str]:
    try:
        found = namespace.find("events", fieldSelector=f"involvedObject.name={name}")
    except Failure as failure:
        return [f"event | {failure.diagnosis.message}"]
    found.sort(key=lambda event: event.get("firstTimestamp") or event.get("eventTime") or "")
    return [f"event | {name}: {event.get('reason')}: {event.get('message')}" for event in found]


def _manifest(thing: Object) -> str:
    metadata = {key: thing["metadata"][key] for key in _KEPT_METADATA if key in thing["metadata"]}
    spec = deepcopy(thing["spec"])
    pod_spec = spec.get("predictor", spec)
    # Ours hold only references. An operator's template, or a webhook, may have put a secret in.
    for container in (*pod_spec.get("initContainers", []), *pod_spec.get("containers", [])):
        for variable in container.get("env", []):
            if "value" in variable and any(word in variable["name"].upper() for word in _SECRET_WORDS):
                variable["value"] = "***"
    kind = {"apiVersion": thing.get("apiVersion", "v1"), "kind": thing.get("kind", "Pod")}
    return yaml.safe_dump(kind | {"metadata": metadata, "spec": spec}, sort_keys=False)
