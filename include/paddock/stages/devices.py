"""The device on which a stage computes."""

import logging

from paddock.errors import Failure

log = logging.getLogger(__name__)

MIN_DRIVER = 580  # What CUDA 13 needs, which the images' torch and vLLM are built with.


def usable(device: str) -> str:
    """Return the device, or fail if its driver does not work, so that no GPU is held for nothing."""
    if not device.startswith("cuda"):
        return device
    import torch  # It takes seconds, and quantizing on the CPU does without.

    if torch.version.cuda is None:
        log.warning(
            "Warning: this image's torch has no CUDA, so the CPU is used. Set PADDOCK_QUANTIZE_GPUS to 0."
        )
        return "cpu"
    try:
        torch.cuda.init()  # Unlike is_available, it says what is wrong.
    except RuntimeError as error:
        raise Failure(
            "platform",
            f"CUDA {torch.version.cuda} cannot use the GPU: {str(error).partition('. ')[0].rstrip('.')}.",
            f"Give the nodes NVIDIA's driver {MIN_DRIVER} or later, or set PADDOCK_QUANTIZE_GPUS to 0.",
        ) from error
    return device
