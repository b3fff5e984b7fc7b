"""Paddock's wheel, installed by pip in a venv of its own, with nothing downloaded.

The venv holds links to just those distributions here that the wheel's own metadata asks for. So a file that
the wheel lacks, or a dependency that an extra does not declare, fails as it would for a user.
"""

import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from deploy.pin_requirements import needs_of

ROOT = Path(__file__).parents[1]


def build(folder):
    return Path(next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])))


def install(wheel, folder, extras=""):
    """Returns the venv's `bin`."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (metadata,) = (each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info"))
    for needed in map(distribution, needs_of(PathDistribution(metadata), extras)):
        for name in set(re.findall("^[^/,]+", needed.read_text("RECORD"), re.MULTILINE)):
            if name not in ("..", "__pycache__") and not (packages / name).exists():
                (packages / name).symlink_to(needed.locate_file(name))
    (packages / "sitecustomize.py").symlink_to(ROOT / "tests/site/sitecustomize.py")
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", "--no-deps", wheel], check=True)
    return folder / "bin"
