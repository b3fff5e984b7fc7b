"""Run a stage as a subprocess on this machine."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from paddock.contracts.reports import EXIT_DISK_FULL, OUTCOME, PROGRESS, Outcome, Progress, Watcher
from paddock.contracts.request import REQUEST, Needs, Request
from paddock.errors import Failure, Overran, disk_full, stopped
from paddock.runners.interface import Leftover, Order, documents_of
from paddock.runners.keys import LentKeys
from paddock.settings import Settings
from paddock.store import Store
from paddock.store.folder import path_of
from paddock.system.connections import Connections, Variables
from paddock.system.hub_environment import QUIET_HUB
from paddock.system.processes import (
    HUB_SECRETS,
    JUDGE_SECRETS,
    S3_SECRETS,
    ProcessId,
    describe_exit,
    end,
    python_module,
    without_secrets,
)
from quantizer.downloads import DOWNLOADS_VARIABLE

POLL_SECONDS = 0.25

_PROCESS, _SCRATCH = "process.json", "scratch-"


class ProcessRunner:
    runs_here, gpus = True, 0

    def __init__(self, settings: Settings, store: Callable[[], Store], connections: Connections) -> None:
        self._downloads = settings.downloads
        self._store = store
        self._connections = connections

    def run(self, request: Request, order: Order) -> Outcome:
        variables = granted(request.needs, self._connections) | {DOWNLOADS_VARIABLE: str(self._downloads)}
        documents = documents_of(self._store(), order.subject, order.step)
        is_from_connection = variables.get("AWS_ACCESS_KEY_ID") not in (None, os.getenv("AWS_ACCESS_KEY_ID"))
        renew = self._connections.s3_variables if is_from_connection else None
        return run_in_subprocess(request, documents, order, variables, renew)

    def stop(self, subject: str, steps: Sequence[str], watcher: Watcher) -> None:
        for step in steps:
            stop(documents_of(self._store(), subject, step))

    def leftovers(self, failed: Iterable[tuple[str, str]], before: datetime) -> Iterator[Leftover]:
        for subject, step in failed:
            if scratch_of(documents_of(self._store(), subject, step)):
                description = f"The {step} of {subject} failed, and was not cleaned up"
                yield Leftover(subject, step, description, False, partial(self.stop, subject, [step]))


def granted(needs: Needs, connections: Connections) -> Variables:
    """Return the credentials that a stage needs: those of Airflow's connections, or else this process's."""
    variables: Variables = {}
    for is_needed, names, connected in (
        (needs.hub, HUB_SECRETS, connections.hub_variables),
        (needs.s3, ("AWS_ACCESS_KEY_ID", *S3_SECRETS), connections.s3_variables),
        (needs.judge_key, JUDGE_SECRETS, connections.judge_variables),
    ):
        if is_needed:
            variables |= connected() or {name: os.environ[name] for name in names if name in os.environ}
    return variables


def run_in_subprocess(
    request: Request,
    documents: Store,
    order: Order,
    variables: Variables,
    renew: Callable[[], Variables] | None = None,
) -> Outcome:
    """Run a stage with these `variables` in its environment. Their secrets are masked in all that it says.

    While it runs, `renew` is asked now and then for newer keys to S3.
    """
    stop(documents)  # A worker that was killed leaves its stage running.
    documents.clear()
    documents.save(REQUEST, request, durable=False)
    folder, watcher, timeout = path_of(documents.uri), order.watcher, order.timeout

    # The scratch folder is beside the store, so that moving a shard into it is a rename.
    with (
        tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch,
        Path(scratch, "output").open("wb") as output,
    ):
        keys = LentKeys(variables, renew, Path(scratch))
        process = subprocess.Popen(
            python_module("paddock.stages", documents.uri),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env={**without_secrets(), **QUIET_HUB, **keys.variables, "TMPDIR": scratch},
        )
        try:
            documents.save(_PROCESS, ProcessId.of(process.pid), durable=False)
            if not order.is_wanted():  # Whoever stops stages may have looked just before this one started.
                raise Failure.of(stopped(request.stage))
            code = _follow(process, Path(output.name), documents, watcher, keys, timeout)
            # A stage that found no room even to start cannot say so, and its scratch files are about to go.
            is_full = code == EXIT_DISK_FULL or (bool(code) and _has_no_room(folder))
        finally:
            process.kill()
            process.wait()

    if code is None:
        last = documents.load(PROGRESS, Progress)  # The record forgets it once the stage is over.
        with suppress(Failure):
            watcher.log(f"It was ended at: {last.note}" if last else "It was ended before it said anything.")
        raise Overran(request.stage, timeout)
    outcome = documents.load(OUTCOME, Outcome)
    if outcome is None and code in (-signal.SIGTERM, 128 + signal.SIGTERM):
        raise Failure.of(stopped(request.stage))
    if outcome is None and is_full:
        raise Failure.of(disk_full(folder))
    if outcome is None:
        raise Failure("platform", f"{request.stage} {describe_exit(code)}.", "Read the log.", transient=True)
    if outcome.failure:
        outcome.failure.message = keys.mask(outcome.failure.message)
        documents.save(OUTCOME, outcome, durable=False)
    return outcome


def stop(documents: Store) -> None:
    """End the stage that was last started from these documents, if it still runs, and free its disk."""
    identity = documents.load(_PROCESS, ProcessId)
    if identity and (process := identity.find()):
        end([process], grace=3)
    for scratch in scratch_of(documents):
        shutil.rmtree(scratch, ignore_errors=True)


def scratch_of(documents: Store) -> list[Path]:
    """Return a stage's scratch folders. One outlasts it only if its worker could not clean up."""
    return list(path_of(documents.uri).glob(f"{_SCRATCH}*"))


def _has_no_room(folder: Path) -> bool:
    with suppress(FileNotFoundError):  # A teardown has cleared it.
        return shutil.disk_usage(folder).free == 0
    return False


def _follow(
    process: subprocess.Popen[bytes],
    output: Path,
    documents: Store,
    watcher: Watcher,
    keys: LentKeys,
    timeout: float,
) -> int | None:
    """Pass on a stage's lines and progress. Return its exit code, or None after `timeout`."""
    unfinished, reported, deadline = b"", None, time.monotonic() + timeout
    with output.open("rb") as stream:
        while True:
            try:
                code = process.wait(POLL_SECONDS)
            except subprocess.TimeoutExpired:
                code = None
            *lines, unfinished = (unfinished + stream.read() + (b"" if code is None else b"\n")).split(b"\n")
            # A progress bar redraws itself after a carriage return: only its last state is a line.
            texts = [line.decode(errors="replace").rstrip().rpartition("\r")[2] for line in lines]
            with suppress(Failure):  # The registry may well be back before the stage is over.
                watcher.log(*map(keys.mask, filter(None, texts)))
                if code is None and (progress := documents.load(PROGRESS, Progress)) and progress != reported:
                    watcher.progress(reported := progress)
            if code is not None or time.monotonic() > deadline:
                return code
            keys.renew()
