"""Work out from a pod's JSON whether it is held up or has died, and why. These are pure functions."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from paddock.errors import Diagnosis

Pod = dict[str, Any]

DOWNLOADER = "storage-initializer"  # A service's init container, by the name that KServe knows.
PULL_PATIENCE = timedelta(minutes=2)  # A registry's hiccup passes; a wrong name or password does not.
START_PATIENCE = timedelta(seconds=30)  # A Secret that an operator is still making appears by then.

_PULLING = ("ErrImagePull", "ImagePullBackOff")
_UNPULLABLE = ("ErrImageNeverPull", "InvalidImageName")
_UNSTARTABLE = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")
# The kubelet says these while it, or its cache of Secrets, is catching up. It then tries again.
_NODE_IS_BUSY = ("failed to sync", "timed out", "deadline exceeded", "is reserved for")


@dataclass(frozen=True)
class Trouble:
    diagnosis: Diagnosis
    awaited: str | None = None  # What would end it. None if waiting will not help.


def containers(pod: Pod) -> list[dict[str, Any]]:
    """Return the status of each container, init containers first."""
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def condition(thing: dict[str, Any], kind: str) -> dict[str, Any]:
    return next((each for each in thing.get("status", {}).get("conditions", []) if each["type"] == kind), {})


def created_at(thing: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(thing["metadata"]["creationTimestamp"])


def is_leaving(thing: dict[str, Any]) -> bool:
    return "deletionTimestamp" in thing["metadata"]


def last_exit(container: dict[str, Any]) -> dict[str, Any]:
    """Return how the container last ended, even if it has been restarted since."""
    ended: dict[str, Any] = container["state"].get("terminated") or container["lastState"].get(
        "terminated", {}
    )
    return ended


def trouble(pod: Pod, now: datetime) -> Trouble | None:
    return _evicted(pod) or _out_of_memory(pod) or _unschedulable(pod) or _unstartable(pod, now)


def deleted(name: str) -> Diagnosis:
    return _diagnosis(
        f"The pod {name} was deleted before it finished, by hand or along with its node.",
        "Clear the task to resume there.",
        transient=True,
    )


def _evicted(pod: Pod) -> Trouble | None:
    status, disruption = pod.get("status", {}), condition(pod, "DisruptionTarget")
    # A pod that a node turns away, for lack of a GPU say, has failed with a reason and no container.
    if not (disruption.get("status") == "True" or (status.get("phase") == "Failed" and "reason" in status)):
        return None
    cause = (status.get("message") or disruption.get("message") or "no reason was given").strip(". ")
    return Trouble(
        _diagnosis(
            f"The pod {_name(pod)} was evicted: {cause}.",
            "If its node ran short of disk or memory, request more in PADDOCK_RESOURCES. Clear the task.",
            transient=True,
        )
    )


def _out_of_memory(pod: Pod) -> Trouble | None:
    for container in containers(pod):
        if last_exit(container).get("reason") == "OOMKilled" and not container["ready"]:
            limit = _spec_of(pod, container).get("resources", {}).get("limits", {}).get("memory", "not set")
            is_kserves = container["name"] == DOWNLOADER and "command" not in _spec_of(pod, container)
            where = "KServe's ClusterStorageContainer" if is_kserves else "PADDOCK_RESOURCES"
            return Trouble(
                _diagnosis(
                    f"The pod {_name(pod)} ran out of memory in its container {container['name']}, "
                    f"whose limit is {limit}.",
                    f"Raise the limit in {where}, then clear the task.",
                )
            )
    return None


def _unschedulable(pod: Pod) -> Trouble | None:
    scheduled = condition(pod, "PodScheduled")
    if scheduled.get("reason") != "Unschedulable":
        return None
    why = scheduled.get("message", "").partition(" preemption:")[0].strip(". ")
    if any("gpu" in part.lower() for part in why.split(",") if "Insufficient" in part):
        return Trouble(
            _diagnosis(
                f"No GPU is free, so the pod {_name(pod)} is unschedulable: {why}.",
                "Free or add GPUs, or lower PADDOCK_MAX_GPUS to what the cluster can spare. "
                "If a node takes longer to start, raise PADDOCK_START_TIMEOUT.",
            ),
            awaited=f"a free GPU; it is unschedulable ({why})",
        )
    return Trouble(
        _diagnosis(
            f"The pod {_name(pod)} is unschedulable: {why}.",
            "Check the resources, node selectors and tolerations in the settings.",
        ),
        awaited=f"a node; it is unschedulable ({why})",
    )


def _unstartable(pod: Pod, now: datetime) -> Trouble | None:
    for container in containers(pod):
        waiting, image = container["state"].get("waiting", {}), _spec_of(pod, container)["image"]
        cause = waiting.get("message", "").strip(". ")
        if waiting.get("reason") in (*_PULLING, *_UNPULLABLE):
            may_pass = waiting["reason"] in _PULLING and _trying_for(pod, now) < PULL_PATIENCE
            return Trouble(
                _diagnosis(
                    f"The image {image} cannot be pulled: {cause}.",
                    "Check its name, and PADDOCK_IMAGE_PULL_SECRETS.",
                ),
                awaited=f"the image {image}, which cannot be pulled yet" if may_pass else None,
            )
        if waiting.get("reason") in _UNSTARTABLE:
            may_pass = (
                any(words in cause for words in _NODE_IS_BUSY) or _trying_for(pod, now) < START_PATIENCE
            )
            return Trouble(
                _diagnosis(
                    f"The container {container['name']} of the pod {_name(pod)} cannot start: {cause}.",
                    "Check the Secrets that the settings name, and the templates.",
                ),
                awaited=f"its container, which cannot start yet ({cause})" if may_pass else None,
            )
    return None


def _trying_for(pod: Pod, now: datetime) -> timedelta:
    """Return for how long the pod has been starting a container: since the last one that ran has ended."""
    ends = [
        end.get("finishedAt") for end in map(last_exit, containers(pod)) if end.get("reason") != "StartError"
    ]
    return now - max(map(datetime.fromisoformat, filter(None, [pod["status"]["startTime"], *ends])))


def _spec_of(pod: Pod, container: dict[str, Any]) -> dict[str, Any]:
    specs: list[dict[str, Any]] = [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]
    return next(spec for spec in specs if spec["name"] == container["name"])


def _name(pod: Pod) -> str:
    return str(pod["metadata"]["name"])


def _diagnosis(message: str, advice: str, *, transient: bool = False) -> Diagnosis:
    return Diagnosis(fault="platform", message=message, advice=advice, transient=transient)
