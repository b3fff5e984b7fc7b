"""Run a chat template in a process of its own, with limits on its memory and time.

A template is its submitter's program, and Jinja's sandbox limits neither.
"""

import multiprocessing
import resource
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from paddock.errors import Refusal
from paddock.serving.front.chat_template import Apply
from paddock.serving.front.rendering import Turns
from quantizer.errors import UnusableModel

MAX_MEBIBYTES = 256
MAX_CPU_SECONDS = 10  # For all the chats together.

_ADVICE = "Mend the template in the model's repo, or remove it and name a formatter."


@contextmanager
def confined(apply: Apply) -> Iterator[Apply]:
    """Yield a function that does what `apply` does, or raises `UnusableModel` at a limit."""
    ours, theirs = multiprocessing.Pipe()
    # A fork has the tokenizer already. It runs only Jinja, so it needs no lock of another thread's.
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(apply, theirs, ours))
    with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process.start()

    def ask(turns: Turns, **options: Any) -> str:
        try:
            ours.send((turns, options))
            answer = ours.recv()
        except (EOFError, OSError):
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

    try:
        yield ask
    finally:
        process.kill()
        process.join()
        ours.close()


def _serve(apply: Apply, connection: Connection, other_end: Connection) -> None:
    other_end.close()  # Or this process would outlive a parent that is killed.
    _limit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + MAX_MEBIBYTES * 2**20)
    _limit(resource.RLIMIT_CPU, MAX_CPU_SECONDS)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            turns, options = connection.recv()
            answer: str | Exception
            try:
                answer = apply(turns, **options)
            except Refusal as error:
                answer = error
            except MemoryError:
                answer = MemoryError()
            connection.send(answer)


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError):  # A lower limit is in force already.
        resource.setrlimit(kind, (most, most))
