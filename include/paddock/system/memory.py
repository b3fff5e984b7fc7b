"""Find how much memory this process may use. In a container, psutil alone would report the host's."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")

# The file that holds the limit, by controller name. In cgroups v2 that name is empty.
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def total() -> int:
    return min([psutil.virtual_memory().total, *_limits()])


def available() -> int:
    """Return an upper bound on the available memory, in bytes.

    It includes swap, and does not subtract what other processes in the same container use.
    """
    return min([psutil.virtual_memory().available + psutil.swap_memory().free, *_limits()])


def _limits() -> Iterator[int]:
    """Yield the memory limits of this process's control group and of each group above it."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if file := _LIMIT_FILES.get(controllers):
            group = PurePosixPath(path.lstrip("/"))
            for each in (group, *group.parents):
                with suppress(OSError, ValueError):  # It is outside the container, or says "max".
                    yield int((CGROUPS / controllers / each / file).read_text())
