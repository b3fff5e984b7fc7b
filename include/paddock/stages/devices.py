"""The device on which a stage computes."""

import logging

log = logging.getLogger(__name__)


def usable(device: str) -> str:
    if not device.startswith("cuda"):
        return device
    import torch  # It takes seconds, and quantizing on the CPU does without.

    if torch.cuda.is_available():
        return device
    log.warning("Warning: torch finds no CUDA device, so the CPU is used. Check the GPU and the image.")
    return "cpu"
