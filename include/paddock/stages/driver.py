"""Find, for `paddock doctor`, which of NVIDIA's drivers a node with a GPU has. It needs no CUDA."""

import re
from pathlib import Path

from paddock.contracts.deployment import Driver, DriverRequest
from paddock.contracts.reports import Reporter

VERSION_FILE = Path("/proc/driver/nvidia/version")


def run(request: DriverRequest, progress: Reporter) -> Driver:
    text = VERSION_FILE.read_text() if VERSION_FILE.exists() else ""
    found = re.search(r"^NVRM version:.*?\s(\d+(?:\.\d+)+)\s", text, re.MULTILINE)
    return Driver(version=found[1] if found else None)
