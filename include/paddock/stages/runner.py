"""Run a stage as a subprocess on this machine."""

import math
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from paddock.errors import Failure, Overran, disk_full, stopped
from paddock.hub_environment import QUIET_HUB
from paddock.processes import ProcessId, describe_exit, end, python_module, without_secrets
from paddock.reports import EXIT_DISK_FULL, Watcher
from paddock.stages.contracts import OUTCOME, PROGRESS, REQUEST, Outcome, Progress, Request
from paddock.store import Store
from paddock.store.folder import path_of

POLL_SECONDS = 0.25

_PROCESS, _SCRATCH = "process.json", "scratch-"


def run_in_subprocess(
    request: Request,
    documents: Store,
    watcher: Watcher,
    secrets: Mapping[str, str] | None = None,
    environment: Mapping[str, str] | None = None,
    is_wanted: Callable[[], bool] = lambda: True,
    timeout: float = math.inf,
) -> Outcome:
    """`secrets` reach the stage through its environment, and are masked in all that it says."""
    stop(documents)  # A worker that was killed leaves its stage running.
    documents.clear()
    documents.save(REQUEST, request, durable=False)
    folder, secrets = path_of(documents.uri), secrets or {}

    def mask(text: str) -> str:
        for secret in secrets.values():
            text = text.replace(secret, "***")
        return text

    # The scratch folder is beside the store, so that moving a shard into it is a rename.
    with (
        tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch,
        Path(scratch, "output").open("wb") as output,
    ):
        process = subprocess.Popen(
            python_module("paddock.stages", documents.uri),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env={**without_secrets(), **QUIET_HUB, **(environment or {}), **secrets, "TMPDIR": scratch},
        )
        try:
            documents.save(_PROCESS, ProcessId.of(process.pid), durable=False)
            if not is_wanted():  # Whoever stops stages may have looked just before this one started.
                raise Failure.of(stopped(request.stage))
            code = _follow(process, Path(output.name), documents, watcher, mask, timeout)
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
        outcome.failure.message = mask(outcome.failure.message)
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
    """A stage has such a folder while it runs, and afterwards only if its worker could not clean up."""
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
    mask: Callable[[str], str],
    timeout: float,
) -> int | None:
    """Its exit code, or None if it still runs after `timeout`."""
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
                watcher.log(*map(mask, filter(None, texts)))
                if code is None and (progress := documents.load(PROGRESS, Progress)) and progress != reported:
                    watcher.progress(reported := progress)
            if code is not None or time.monotonic() > deadline:
                return code
