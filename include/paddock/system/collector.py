"""Tune Python's garbage collector for short-lived processes that spend much of their time importing."""

import atexit
import gc


def collect_rarely() -> None:
    """Make the garbage collector run less often.

    Importing numba or torch makes many lasting objects, which it would otherwise scan again and again.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Nor is there any point in walking them at exit.
