"""Follow a stage's pod to its end, from a worker or from the triggerer."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from paddock.contracts.reports import OUTCOME, PROGRESS, Outcome, Progress, Watcher
from paddock.errors import Diagnosis, Failure, Overran, stopped
from paddock.store import Store
from paddock.system.kubernetes import evidence, pods
from paddock.system.kubernetes.api import Namespace, Object
from paddock.system.kubernetes.log_cursor import LogCursor
from quantizer.errors import S3Error

CONTAINER = "base"  # The name that KubernetesPodOperator expects.
SAVED_LOG_LINES = 200
SHOWN_LOG_LINES = 5


class _Notes(LogCursor, frozen=True):
    """These notes record how far a pod's log was copied, and whether it was evicted.

    They are kept in the store, so that the next process to follow the pod can carry on from them.
    """

    eviction: Diagnosis | None = None


class StagePod:
    def __init__(
        self,
        namespace: Namespace,
        name: str,
        documents: Store,
        watcher: Watcher,
        start_timeout: float,
        timeout: float = math.inf,
    ) -> None:
        self.name = name
        self._namespace = namespace
        self._documents = documents
        self._watcher = watcher
        self._start_timeout = start_timeout
        self._timeout = timeout
        self._shown: Progress | None = None

    def follow(self) -> bool:
        """Send the pod's new log lines and progress to the watcher, and return whether the wait is over.

        The wait is over once the pod has ended, vanished, timed out or become unable to start.
        """
        pod = self._namespace.get("pods", self.name)
        if pod is None:
            return True
        trouble = pods.trouble(pod, datetime.now(UTC))
        if trouble and trouble.diagnosis.transient:  # The pod may be gone by the next look.
            self._note(eviction=trouble.diagnosis)
        ended = "terminated" in _state(pod) or pod["status"]["phase"] in ("Succeeded", "Failed")
        if cursor := self._copy_log(ended=ended):
            self._note(**cursor.model_dump())
        if ended or (trouble and not trouble.awaited):
            return True
        if "running" in _state(pod):
            with _unless_away():
                self._show(self._documents.load(PROGRESS, Progress) or Progress(note="starting"))
            return self._has_overrun(pod)
        note = f"waiting for {trouble.awaited if trouble and trouble.awaited else 'its pod to start'}"
        if self._show(Progress(note=note)) and trouble:
            self._watcher.log(note[0].upper() + note[1:])
        return (datetime.now(UTC) - pods.created_at(pod)).total_seconds() > self._start_timeout

    def collect(self, stage: str) -> Outcome:
        """Return the stage's outcome and remove the pod, once `follow` has returned True."""
        pod, outcome = self._namespace.get("pods", self.name), self._documents.load(OUTCOME, Outcome)
        # Being evicted or deleted reaches a stage only as SIGTERM, so the pod knows more than it does.
        if outcome is None or outcome.failure == stopped(stage):
            outcome = Outcome(seconds=outcome.seconds if outcome else 0, failure=self._diagnose(pod, stage))
        self.remove(routine=outcome.failure is None)
        return outcome

    def remove(self, *, routine: bool = False) -> None:
        """Log the pod's output, events and manifest, then delete the pod and wait until it is gone.

        This writes nothing to the store, where a teardown may have cleared the pod's documents already.
        """
        if (pod := self._namespace.get("pods", self.name)) is None:
            return self._watcher.log(*evidence.events(self._namespace, self.name), routine=routine)
        with suppress(Failure, S3Error):  # It must go even if the store is away.
            self._copy_log(ended=True)
        others = evidence.logs(self._namespace, pod, SAVED_LOG_LINES, but=[CONTAINER])
        self._watcher.log(*others, *evidence.description(self._namespace, pod), routine=routine)
        return self._namespace.delete("pods", self.name)

    def _has_overrun(self, pod: Object) -> bool:
        if not (started := _state(pod).get("running", {}).get("startedAt")):
            return False
        return (datetime.now(UTC) - datetime.fromisoformat(started)).total_seconds() > self._timeout

    def _diagnose(self, pod: Object | None, stage: str) -> Diagnosis:
        if pod and (trouble := pods.trouble(pod, datetime.now(UTC))):
            return trouble.diagnosis
        if pod is None or pods.is_leaving(pod):
            return self._notes.eviction or pods.deleted(self.name)
        if self._has_overrun(pod):
            return Overran(stage, self._timeout).diagnosis
        if (end := _state(pod).get("terminated")) is None:
            return Diagnosis(
                fault="platform",
                message=f"The pod {self.name} did not start within {self._start_timeout:g} s.",
                advice="Read its events in the log. If its image is large, raise PADDOCK_START_TIMEOUT.",
            )
        lines = self._read_log(tailLines=str(SHOWN_LOG_LINES)).splitlines() or [end.get("message", "")]
        code = end["exitCode"]
        how = f"was killed by signal {code - 128}" if code > 128 else f"exited with code {code}"
        return Diagnosis(
            fault="platform",
            message="\n".join([f"{stage} {how} in the pod {self.name}.", *lines]).strip(),
            advice="Read the log. `paddock doctor` checks the image, and that a pod can reach the store.",
            transient=True,
        )

    def _copy_log(self, *, ended: bool) -> LogCursor | None:
        """Send the pod's new log lines to the watcher. If there were any, return the cursor after them."""
        new, cursor = self._notes.advance(self._read_log(**self._notes.query), ended=ended)
        if not new:
            return None
        # A progress bar redraws itself after a carriage return: only its last state is a line.
        self._watcher.log(*filter(None, (line.rstrip().rpartition("\r")[2] for line in new)))
        return cursor

    def _read_log(self, **options: str) -> str:
        with _unless_away():
            return self._namespace.log(self.name, CONTAINER, **options)
        return ""

    @cached_property
    def _notes(self) -> _Notes:
        return self._documents.load(f"{self.name}.json", _Notes) or _Notes()

    def _note(self, **changes: Any) -> None:
        self._notes = self._notes.model_copy(update=changes)
        with _unless_away():
            self._documents.save(f"{self.name}.json", self._notes)

    def _show(self, progress: Progress) -> bool:
        is_new = progress != self._shown
        if is_new:
            self._watcher.progress(progress)
            self._shown = progress
        return is_new


@contextmanager
def _unless_away() -> Iterator[None]:
    """Pass over a node or a store that does not answer, which must not hide the pod's fate."""
    try:
        yield
    except Failure as failure:
        if not failure.diagnosis.transient:
            raise


def _state(pod: Object) -> dict[str, Any]:
    return next((each["state"] for each in pods.containers(pod) if each["name"] == CONTAINER), {})
