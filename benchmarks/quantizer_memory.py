"""Peak memory of `paddock quantize` as the model grows, beside loading the checkpoint whole.

The checkpoints are Llama-shaped, in bf16 and in one file. Each figure is of a whole process, on Linux.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAYERS = (2, 16)

# These run as processes of their own: a child's peak memory starts from its parent's.
MAKE = """
import sys, torch, transformers
config = transformers.LlamaConfig(
    hidden_size=2048, intermediate_size=8192, num_hidden_layers=int(sys.argv[2]), num_key_value_heads=8
)
with torch.device("meta"):
    model = transformers.LlamaForCausalLM(config).to(torch.bfloat16)
for weight in model.to_empty(device="cpu").parameters():
    weight.data.uniform_(-0.05, 0.05)
model.save_pretrained(sys.argv[1])
"""
PEER = """
import sys
from safetensors.torch import load_file, save_file
from quantizer.kernels import quantize_fp8
tensors = load_file(sys.argv[1] + "/model.safetensors")
for name in [name for name in tensors if name.endswith("_proj.weight")]:
    tensors[name], tensors[name + "_scale"] = quantize_fp8(tensors[name])
save_file(tensors, sys.argv[2])
"""


def measure(*command: str | Path) -> tuple[float, float]:
    """Peak resident MiB, and seconds."""
    started = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed.")
    return usage.ru_maxrss / 1024, time.monotonic() - started


def main() -> None:
    paddock = Path(sys.executable).with_name("paddock")
    print(f"{'checkpoint':<12}{'method':<20}{'peak MiB':>9}{'of peer':>9}{'seconds':>9}")
    for layers in LAYERS:
        with tempfile.TemporaryDirectory() as scratch:
            model, out = Path(scratch, "model"), Path(scratch, "out")
            subprocess.run([sys.executable, "-c", MAKE, model, str(layers)], check=True, capture_output=True)
            size = f"{(model / 'model.safetensors').stat().st_size / 1e9:.2f} GB"
            results = {
                "fp8, loaded whole": (
                    peer := measure(sys.executable, "-c", PEER, model, Path(scratch, "peer"))
                )
            }
            for scheme in ("fp8", "int8", "int4"):
                results[scheme] = measure(paddock, "quantize", model, out, "--scheme", scheme)
                shutil.rmtree(out)
        for method, (peak, seconds) in results.items():
            print(f"{size:<12}{method:<20}{peak:>9.0f}{peak / peer[0]:>9.2f}{seconds:>9.1f}")


if __name__ == "__main__":
    main()
