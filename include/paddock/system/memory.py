"""How much memory this process may use. In a container, psutil reports the host's."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")

# By a hierarchy's controllers, of which the second version of cgroups names none.
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def total() -> int:
    return min([psutil.virtual_memory().total, *_limits()])


def available() -> int:
    """An upper bound: swap counts, and so does what others in the same container have taken."""
    return min([psutil.virtual_memory().available + psutil.swap_memory().free, *_limits()])


def _limits() -> Iterator[int]:
    """Those of this process's control group and of each one above it."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if file := _LIMIT_FILES.get(controllers):
            group = PurePosixPath(path.lstrip("/"))
            for each in (group, *group.parents):
                with suppress(OSError, ValueError):  # It is outside the container, or says "max".
                    yield int((CGROUPS / controllers / each / file).read_text())
