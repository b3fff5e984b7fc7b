"""Work out how many GPUs a service needs for its weights and KV cache."""

import math
from typing import Any

from paddock.contracts.gpus import GpuOffer, Sizing
from paddock.serving.engines.geometry import Geometry
from paddock.submission.model import GenerationParams
from quantizer.errors import UnusableModel

_GIB = 2**30
_BLOCK_TOKENS = 64  # vLLM hands out its cache in blocks.


def size_service(
    config: dict[str, Any],
    weight_bytes: int,
    params: GenerationParams,
    offer: GpuOffer,
    group_size: int | None = None,
) -> Sizing:
    """Choose the fewest GPUs that hold the offer's concurrency or, failing that, the most requests.

    `group_size` is that of a quantization which `config` does not describe yet.
    """
    geometry = Geometry.of(config)
    splits = [gpus for gpus in range(1, offer.max_gpus + 1) if geometry.splits_over(gpus, group_size)]

    def request_bytes(gpus: int) -> int:
        return gpus * geometry.cache_bytes_per_token(gpus) * _cached_tokens(params)

    def requests(gpus: int) -> int:
        return min((gpus * offer.usable_bytes - weight_bytes) // request_bytes(gpus), offer.concurrency)

    gpus = max(splits, key=requests)  # On a tie, max takes the fewest GPUs.
    if requests(gpus) < 1:
        raise _too_large(weight_bytes, request_bytes(splits[-1]), splits[-1], offer)
    return Sizing(
        gpu=offer.gpu.name,
        gpus=gpus,
        tensor_parallel=gpus,
        max_model_len=params.max_input_tokens + params.reply_tokens,
        weight_bytes=weight_bytes,
        kv_cache_bytes=requests(gpus) * request_bytes(gpus),
        concurrency=requests(gpus),
    )


def _cached_tokens(params: GenerationParams) -> int:
    """Return how many tokens of KV cache one request takes.

    Candidates share the prompt's full blocks, and each has its own copy of the last block.
    """
    prompt = math.ceil(params.max_input_tokens / _BLOCK_TOKENS)
    reply = math.ceil(params.reply_tokens / _BLOCK_TOKENS)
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
        lengths = "max_input_tokens, max_output_tokens, max_reasoning_tokens"
        return UnusableModel(cause, f"Lower {lengths} or best_of, or choose a smaller quantization.")
    return UnusableModel(cause, "Choose a smaller quantization (int4 is the smallest), or a smaller model.")
