"""Run a chat template in a process of its own, with limits on its memory and time.

A template is its submitter's program, and Jinja's sandbox limits neither.
"""

import gc
import multiprocessing
import os
import resource
import signal
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from paddock.errors import Refusal
from paddock.serving.front.chat_template import Apply
from paddock.serving.front.rendering import Turns
from quantizer.errors import UnusableModel

MAX_MEBIBYTES = 256
MAX_CPU_SECONDS = 10

_ADVICE = "Mend the template in the model's repo, or remove it and name a formatter."


class Confined:
    """Calling this does what `apply` does, or raises `UnusableModel` at a limit. Threads must take turns.

    The limit on time is for all the calls together or, with `timed_apart`, for each.
    """

    def __init__(self, apply: Apply, *, timed_apart: bool = False) -> None:
        self._apply, self._timed_apart = apply, timed_apart
        self._start()

    def __call__(self, turns: Turns, **options: Any) -> str:
        if not self._process.is_alive():  # One chat that reached a limit must not cost the next its reply.
            self.close()
            self._start()
        try:
            self._connection.send((turns, options))
            answer = self._connection.recv()
        except (EOFError, OSError):
            self.close()
            cause = f"The model's chat template was stopped: it may run for {MAX_CPU_SECONDS} s at most."
            raise UnusableModel(cause, _ADVICE) from None
        if isinstance(answer, MemoryError):
            cause = (
                f"The model's chat template was stopped: it may take {MAX_MEBIBYTES} MiB of memory at most."
            )
            raise UnusableModel(cause, _ADVICE)
        if isinstance(answer, Refusal):
            raise answer
        return str(answer)

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._connection.close()

    def _start(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        # A fork has the tokenizer already. It runs only Jinja, so it needs no lock of another thread's.
        self._process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(self._apply, theirs, self._timed_apart), daemon=True
        )
        with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process.start()


def _serve(apply: Apply, connection: Connection, timed_apart: bool) -> None:
    _let_go_of_parent(connection)
    with suppress(ValueError):  # A lower limit is in force already.
        most = psutil.Process().memory_info().vms + MAX_MEBIBYTES * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    with suppress(EOFError, ConnectionError):
        while True:
            turns, options = connection.recv()
            if timed_apart:
                signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
            answer: str | Exception
            try:
                answer = apply(turns, **options)
            except Refusal as error:
                answer = error
            except MemoryError:
                answer = MemoryError()
            connection.send(answer)


def _let_go_of_parent(connection: Connection) -> None:
    """Give up the parent's signal handlers and files, its callers' sockets and its end of the pipe too.

    Holding that end, this process would outlive a parent that is killed.
    """
    gc.freeze()  # A collection would copy every page that the two share.
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGPROF):
        signal.signal(each, signal.SIG_DFL)
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, connection.fileno()}:  # noqa: PTH208
        os.dup2(nothing, number)  # The numbers stay taken, since the parent's objects still name them.
