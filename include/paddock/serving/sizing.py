"""How many GPUs a service needs: its weights and KV cache against their memory."""

import math
import re
from typing import Any

from pydantic import BaseModel, Field

from paddock.serving.geometry import Geometry
from paddock.submission.model import GenerationParams
from quantizer.errors import UnusableModel

_GIB = 2**30
_BLOCK_TOKENS = 64  # vLLM hands out its cache in blocks.

# What CUDA reports, rounded down: less than the number on the box. A bare "A100" is the smaller one.
_MEMORY_GIB = {
    "T4": 14.5,
    "L4": 21.9,
    "A10": 21.9,
    "A10G": 21.9,
    "A40": 44.3,
    "L40": 44.3,
    "L40S": 44.3,
    "A100": 39.3,
    "A100 80GB": 79.1,
    "H100": 79.1,
    "H100 NVL": 93.0,
    "H200": 139.7,
    "B200": 178.3,
}


class Gpu(BaseModel):
    name: str
    memory_gib: float = Field(gt=0, allow_inf_nan=False)


class GpuOffer(BaseModel):
    gpu: Gpu
    max_gpus: int = Field(ge=1)  # For one replica.
    memory_utilization: float = Field(0.9, gt=0, le=1)
    concurrency: int = Field(10, ge=1)  # Chat requests whose KV cache should fit at once.

    @property
    def usable_bytes(self) -> int:
        """On each GPU, less an estimate for activations and CUDA graphs, which vLLM scales to the card."""
        memory = self.gpu.memory_gib
        return max(int((memory * self.memory_utilization - max(2, 0.07 * memory)) * _GIB), 0)


class Sizing(BaseModel):
    gpu: str
    gpus: int
    tensor_parallel: int
    max_model_len: int
    weight_bytes: int
    kv_cache_bytes: int  # On all the GPUs together, for `concurrency` requests.
    concurrency: int = 1  # The offer's, or as many as fit.


def gpu_named(name: str, memory_gib: float | None = None) -> Gpu:
    """Read a name as drivers and node labels write it, such as "NVIDIA-A100-SXM4-80GB"."""
    if memory_gib is not None:
        return Gpu(name=name, memory_gib=memory_gib)
    words = _words(name)
    cards = [card for card in _MEMORY_GIB if _words(card) <= words]
    if not cards or "mig" in words:  # A MIG slice has only a part of its card's memory.
        raise ValueError(
            f"The memory of the GPU {name!r} is not known. "
            f"Give it in GiB, or name one of {', '.join(_MEMORY_GIB)}."
        )
    return Gpu(name=name, memory_gib=_MEMORY_GIB[max(cards, key=len)])


def size_service(
    config: dict[str, Any],
    weight_bytes: int,
    params: GenerationParams,
    offer: GpuOffer,
    group_size: int | None = None,
) -> Sizing:
    """The fewest GPUs that hold the offer's concurrency or, failing that, as many requests as can be held.

    `group_size` is that of a quantization which `config` does not describe yet.
    """
    geometry = Geometry.of(config)
    splits = [gpus for gpus in range(1, offer.max_gpus + 1) if geometry.splits_over(gpus, group_size)]

    def request_bytes(gpus: int) -> int:
        return gpus * geometry.cache_bytes_per_token(gpus) * _cached_tokens(params)

    def requests(gpus: int) -> int:
        return min((gpus * offer.usable_bytes - weight_bytes) // request_bytes(gpus), offer.concurrency)

    gpus = max(splits, key=requests)  # Of equals, the first.
    if requests(gpus) < 1:
        raise _too_large(weight_bytes, request_bytes(splits[-1]), splits[-1], offer)
    return Sizing(
        gpu=offer.gpu.name,
        gpus=gpus,
        tensor_parallel=gpus,
        max_model_len=params.max_input_tokens + params.max_output_tokens,
        weight_bytes=weight_bytes,
        kv_cache_bytes=requests(gpus) * request_bytes(gpus),
        concurrency=requests(gpus),
    )


def _words(name: str) -> set[str]:
    return {word.removesuffix("gb") for word in re.findall("[a-z0-9]+", name.lower())}


def _cached_tokens(params: GenerationParams) -> int:
    """Of one request. Candidates share the prompt's full blocks, and each has its own copy of the last."""
    prompt = math.ceil(params.max_input_tokens / _BLOCK_TOKENS)
    reply = math.ceil(params.max_output_tokens / _BLOCK_TOKENS)
    return (prompt + params.candidates * (1 + reply)) * _BLOCK_TOKENS


def _too_large(weight_bytes: int, request_bytes: int, gpus: int, offer: GpuOffer) -> UnusableModel:
    room = gpus * offer.usable_bytes
    cause = (
        f"The model needs {weight_bytes / _GIB:.1f} GiB for its weights and {request_bytes / _GIB:.1f} GiB "
        f"for one request's KV cache, but there is room for {room / _GIB:.1f} GiB on {gpus} {offer.gpu.name}."
    )
    if gpus < offer.max_gpus:
        cause += f" Its layers do not split evenly over more of the {offer.max_gpus} that a service may take."
    if weight_bytes < room:
        return UnusableModel(
            cause, "Lower max_input_tokens, max_output_tokens or best_of, or choose a smaller quantization."
        )
    return UnusableModel(cause, "Choose a smaller quantization (int4 is the smallest), or a smaller model.")
