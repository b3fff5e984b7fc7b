"""Upload speed beside `rclone copy`, to one SeaweedFS on this machine, and peak memory as shards grow.

Ours is what the upload stage does with its files: hash, save a receipt, send, verify, seal. rclone keeps its
defaults. Each figure is of a whole process, start-up included, on Linux.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whole_process import measure

SERVERS = Path(__file__).parents[1] / "tests" / "servers"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("TOOLS") or CACHE / "test-cluster")
URI = "s3://benchmark/artifact"

# These run as processes of their own: a child's peak memory starts from its parent's.
UPLOAD = """
import pathlib, sys
from paddock.store import open_store
from paddock.store.artifacts import Pinned
from paddock.store.draft import Draft
draft = Draft(open_store(sys.argv[2]), Pinned(name="benchmark", version="1"), "none")
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
draft.seal({file.name: draft.finished(file.name) or draft.add(file.name, file) for file in files})
"""
EMPTY = """
import sys
from paddock.store import open_store
store = open_store(sys.argv[1])
store.prepare()
store.clear()
"""


def find_rclone() -> str | Path:
    if found := shutil.which("rclone"):
        return found
    installed = TOOLS / "rclone" / "bin" / "rclone"
    if not installed.exists():
        create = ["micromamba", "create", "-y", "-q", "-p", str(TOOLS / "rclone"), "-c", "conda-forge"]
        subprocess.run([*create, "rclone"], check=True)
    return installed


@contextmanager
def seaweedfs() -> Iterator[dict[str, str]]:
    """Yield an environment in which boto3 and rclone both reach a new server, and nothing else."""
    with tempfile.TemporaryDirectory(prefix="paddock-") as state:
        try:
            exports = subprocess.check_output([SERVERS / "s3-up.sh", state], text=True)
            aws = dict(word.split("=", 1) for word in shlex.split(exports)[1:])
            rclone = {
                "RCLONE_CONFIG": os.devnull,
                "RCLONE_S3_PROVIDER": "SeaweedFS",
                "RCLONE_S3_ENV_AUTH": "true",
                "RCLONE_S3_ENDPOINT": aws["AWS_ENDPOINT_URL"],
            }
            rest = {
                name: value for name, value in os.environ.items() if not name.startswith(("AWS", "RCLONE"))
            }
            yield rest | aws | rclone
        finally:
            subprocess.run([SERVERS / "down.sh", state], check=True)


def make_shards(folder: Path, count: int, mebibytes: int) -> Path:
    folder.mkdir()
    for number in range(count):
        with (folder / f"shard-{number}").open("wb") as shard:
            shard.writelines(os.urandom(2**20) for _ in range(mebibytes))
    return folder


def time_upload(environment: dict[str, str], *command: str | Path) -> tuple[float, float]:
    """Seconds, and peak resident MiB, of an upload to an empty prefix."""
    subprocess.run([sys.executable, "-c", EMPTY, URI], env=environment, check=True)
    return measure(*command, environment=environment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=3)
    parser.add_argument("--mebibytes", type=int, default=1024, help="the size of each shard")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    megabytes = options.shards * options.mebibytes * 2**20 / 1e6

    with tempfile.TemporaryDirectory() as scratch, seaweedfs() as environment:
        small = make_shards(Path(scratch, "small"), 1, options.mebibytes // 4)
        shards = make_shards(Path(scratch, "shards"), options.shards, options.mebibytes)
        commands: dict[str, list[str | Path]] = {
            "paddock": [sys.executable, "-c", UPLOAD, shards, URI],
            "rclone": [find_rclone(), "copy", shards, URI.replace("s3://", ":s3:")],
        }
        _, small_peak = time_upload(
            environment, sys.executable, "-c", UPLOAD, small, URI
        )  # It warms the server.
        speeds: dict[str, list[float]] = {name: [] for name in commands}
        peaks = dict.fromkeys(commands, 0.0)
        for number in range(options.rounds):
            for name in sorted(commands, reverse=bool(number % 2)):
                seconds, peak = time_upload(environment, *commands[name])
                speeds[name].append(megabytes / seconds)
                peaks[name] = max(peaks[name], peak)

    medians = {name: statistics.median(rounds) for name, rounds in speeds.items()}
    print(f"{options.shards} shards of {options.mebibytes} MiB")
    print(f"{'method':<10}{'median MB/s':>12}{'peak MiB':>10}  each round")
    for name, rounds in speeds.items():
        each = " ".join(f"{speed:.0f}" for speed in rounds)
        print(f"{name:<10}{medians[name]:>12.0f}{peaks[name]:>10.0f}  {each}")
    print(f"paddock / rclone: {medians['paddock'] / medians['rclone']:.2f}")
    print(f"paddock's peak with one shard of {options.mebibytes // 4} MiB: {small_peak:.0f} MiB")


if __name__ == "__main__":
    main()
