"""Python's garbage collector, in processes that spend much of their short lives importing."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing numba or torch makes many lasting objects, which are otherwise walked again and again."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Nor is there any point in walking them at exit.
