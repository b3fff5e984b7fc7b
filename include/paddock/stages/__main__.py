"""`python -m paddock.stages URI`: run the stage whose request is in the store at URI."""

import importlib
import logging
import os
import signal
import sys
import threading
import time
from typing import get_type_hints

from paddock.contracts.reports import EXIT_DISK_FULL, OUTCOME, Outcome
from paddock.contracts.request import REQUEST, Request
from paddock.errors import Failure, diagnose, is_disk_full, is_expected, stopped
from paddock.stages.progress import ProgressWriter
from paddock.store import open_store
from paddock.system.collector import collect_rarely
from paddock.system.processes import masked

log = logging.getLogger("paddock.stages")
_told_to_stop = threading.Event()


class _Terminated(BaseException):
    """The stage was told to stop. This is no `Exception`, so that no library catches it and carries on."""


class _MaskingFormatter(logging.Formatter):
    """This formatter masks secrets in the stage's log.

    A pod has its secrets from Kubernetes, so whoever reads its log does not know them and cannot mask them.
    """

    def format(self, record: logging.LogRecord) -> str:
        return masked(super().format(record))


def _terminate(*_: object) -> None:
    _told_to_stop.set()
    raise _Terminated


def main(uri: str) -> int:
    logging.basicConfig(stream=sys.stdout)
    logging.root.handlers[0].setFormatter(_MaskingFormatter())
    logging.getLogger("paddock").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, _terminate)
    documents = open_store(uri)
    request = documents.load(REQUEST, Request)
    if request is None:
        raise Failure("platform", f"There is no request at {uri}.", "Check that the store is shared.")

    started, result, failure = time.monotonic(), None, None
    try:
        stage = importlib.import_module(f"paddock.stages.{request.stage}")
        whole = documents.load(REQUEST, get_type_hints(stage.run)["request"])
        with ProgressWriter(documents) as progress:
            result = stage.run(whole, progress).model_dump(mode="json")
    except _Terminated:
        failure = stopped(request.stage)
    except Exception as error:
        failure = diagnose(error)
        failure.message = masked(failure.message)
        if not is_expected(error):
            log.exception("Unexpected error")
    if failure and _told_to_stop.is_set():  # An import that is interrupted raises an error of its own.
        failure = stopped(request.stage)
    outcome = Outcome(seconds=time.monotonic() - started, result=result, failure=failure)
    documents.save(OUTCOME, outcome, durable=False)
    return 1 if failure else 0


if __name__ == "__main__":
    collect_rarely()
    try:
        sys.exit(main(sys.argv[1]))
    except _Terminated:
        sys.exit(128 + signal.SIGTERM)
    except Exception as error:  # The store is out of reach, so only the log can say so.
        if is_disk_full(error):  # The log is on that disk too, so even flushing it would fail.
            os._exit(EXIT_DISK_FULL)
        if not is_expected(error):
            raise
        sys.exit(masked(str(diagnose(error))))
