"""Time and peak memory of `paddock quantize --verify` as the model grows, beside its size in fp32."""

import tempfile
from pathlib import Path

from quantizer_peers import PADDOCK, make_checkpoint
from whole_process import measure


def main() -> None:
    print(f"{'layers':<8}{'fp32 MiB':>9}{'seconds':>9}{'peak MiB':>10}{'of fp32':>9}")
    for layers in (4, 16):
        with tempfile.TemporaryDirectory() as scratch:
            model = make_checkpoint(Path(scratch, "model"), layers)
            whole = 2 * sum(file.stat().st_size for file in model.iterdir()) / 2**20
            seconds, peak = measure(PADDOCK, "quantize", model, Path(scratch, "out"), "--verify")
        print(f"{layers:<8}{whole:>9.0f}{seconds:>9.1f}{peak:>10.0f}{peak / whole:>9.2f}", flush=True)


if __name__ == "__main__":
    main()
