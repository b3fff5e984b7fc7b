"""The quantizer on a GPU, beside the same machine's CPU: its time, its bytes, and `--verify`."""

import filecmp
import os
import shutil
import sys
import tempfile
from pathlib import Path

import torch
from quantizer_peers import PRESETS, make_checkpoint
from whole_process import measure

from quantizer.checkpoint import Checkpoint
from quantizer.sources import Folder
from quantizer.verification import compare

DEVICES = ("cpu", "cuda")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model, outs = make_checkpoint(Path(scratch, "model")), {each: Path(scratch, each) for each in DEVICES}
        print(f"{'scheme':<12}{'cpu s':>7}{'cuda s':>8}  same bytes")
        for scheme in PRESETS:
            seconds = {}
            for device in DEVICES * 2:  # The first runs compile kernels, and read libraries from the disk.
                shutil.rmtree(outs[device], ignore_errors=True)
                options = ["--scheme", scheme, "--device", device]
                seconds[device], _ = measure(sys.executable, "-m", "quantizer", model, outs[device], *options)
            names = [file.name for file in outs["cpu"].iterdir()]
            same, _, _ = filecmp.cmpfiles(outs["cpu"], outs["cuda"], names, shallow=False)
            print(f"{scheme:<12}{seconds['cpu']:>7.1f}{seconds['cuda']:>8.1f}  {same == names}", flush=True)

        for device in DEVICES:
            found = compare(Checkpoint.read(Folder(model)), str(outs["cpu"]), 1, device)
            print(f"verify on {device}: {found.seconds:.1f} s, KL {found.kl:.6f}")
        peak = torch.cuda.max_memory_allocated() / 2**20
        print(f"{torch.cuda.get_device_name()}, at most {peak:.0f} MiB of it; {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
