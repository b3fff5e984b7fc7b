from contextlib import suppress

import psutil


def is_fork(process):
    """A service's chat template runs in a fork, which has the service's command line."""
    with suppress(psutil.Error):
        return process.cmdline() == psutil.Process(process.ppid()).cmdline()
    return False
