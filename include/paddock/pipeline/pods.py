"""A step's stage as a pod: what to make it from, and how to find it again."""

import hashlib
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

from paddock.cluster import manifests, pods
from paddock.cluster.api import Namespace
from paddock.cluster.stage_pod import StagePod
from paddock.pipeline.chores import INSTALLATION
from paddock.pipeline.step import Step
from paddock.pipeline.work import Work
from paddock.registry import timeline
from paddock.registry.tables import SubmissionRow, now
from paddock.stages.contracts import REQUEST, Request

OTHER_RUN_SECONDS = 30
COLLECTED_WITHIN = timedelta(minutes=10)


class StepPods:
    def __init__(self, step: Work) -> None:
        self._step = step
        self._namespace = Namespace(step.settings.namespace, step.connections.kubernetes)
        self._labels = manifests.labels(step.settings, step.subject)
        self._run = hashlib.sha256(step.run.id.encode()).hexdigest()[:16]  # A run's id is no label value.

    def manifest(self, request: Request) -> dict[str, Any]:
        step, labels = (
            self._step,
            self._labels | {manifests.STEP_LABEL: self._step.name, manifests.RUN_LABEL: self._run},
        )
        return manifests.stage_pod(
            step.settings,
            request.stage,
            step.documents.uri,
            labels,
            gpus=step.gpus,
            reads_the_hub=step.reads_the_hub,
            asks_a_judge=step.asks_a_judge,
        )

    def prepare(self, request: Request) -> None:
        """Leave the request for a new pod. One that an earlier try left going keeps its own, and goes on."""
        going = False
        for pod in self._find(self._step.name):
            name, is_own = (
                pod["metadata"]["name"],
                pod["metadata"]["labels"].get(manifests.RUN_LABEL) == self._run,
            )
            if is_own and pod["status"]["phase"] != "Failed" and not pods.is_leaving(pod):
                self._step.log(f"Reattaching to the pod {name}")
                going = True
                continue
            # Another run's shares these documents. If that run is alive, it will soon have collected it.
            deadline = time.monotonic() + (0 if is_own else OTHER_RUN_SECONDS)
            while time.monotonic() < deadline and self._namespace.get("pods", name):
                time.sleep(1)
            self.named(name).remove()
        if not going:
            self._step.store.prepare()
            self._step.documents.clear()
            self._step.documents.save(REQUEST, request)

    def named(self, name: str, step_name: str | None = None) -> StagePod:
        step = self._step
        documents = step.documents_of(step_name or step.name)
        return StagePod(self._namespace, name, documents, step, step.settings.start_timeout, step.timeout)

    def remove_those_of(self, *step_names: str) -> None:
        for pod in self._find(*step_names):
            metadata = pod["metadata"]
            self._step.log(f"Removing the pod {metadata['name']}")
            self.named(metadata["name"], metadata["labels"][manifests.STEP_LABEL]).remove()

    def _find(self, *step_names: str) -> list[dict[str, Any]]:
        ours = [f"{name}={value}" for name, value in self._labels.items()]
        selector = ",".join([*ours, f"{manifests.STEP_LABEL} in ({','.join(step_names)})"])
        return self._namespace.find("pods", labelSelector=selector)


class _Stray(Step):
    """Puts a stray pod's last lines in its submission's log, as the cleanup that missed it would have."""

    name = "settle"


def strays(work: Work, before: datetime) -> Iterator[tuple[str, Callable[[], None]]]:
    """Our stage pods that are older than `before` and that no task follows, each with its removal."""
    namespace = Namespace(work.settings.namespace, work.connections.kubernetes)
    selector = f"{manifests.INSTALLATION_LABEL}={work.settings.installation},{manifests.STEP_LABEL}"
    for pod in namespace.find("pods", labelSelector=selector):
        name, labels = pod["metadata"]["name"], pod["metadata"]["labels"]
        subject, step_name = (
            labels.get(manifests.SUBMISSION_LABEL, INSTALLATION),
            labels[manifests.STEP_LABEL],
        )
        with work.registry.reading() as session:
            row = session.get(SubmissionRow, subject)
            is_open = row is not None and timeline.find_open(row, step_name) is not None
        # A chore's stage has no row, and that of a run that died stays open. But a task is quick to collect.
        ends = [each["state"].get("terminated", {}).get("finishedAt") for each in pods.containers(pod)]
        is_long_over = pod["status"]["phase"] in ("Succeeded", "Failed") and all(
            datetime.fromisoformat(end) <= min(before, now() - COLLECTED_WITHIN) for end in ends if end
        )
        is_followed = (is_open or subject == INSTALLATION) and not is_long_over
        if not is_followed and pods.created_at(pod) <= before:
            owner = _Stray(work.settings, subject, connections=work.connections) if row else work
            yield name, StepPods(owner).named(name, step_name).remove
