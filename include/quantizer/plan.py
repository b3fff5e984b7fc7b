"""Which tensors to quantize, and into which shards. Decided from headers, before any weight is read."""

import re
from dataclasses import dataclass
from typing import Any

from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.schemes import GROUP_SIZES, Scheme
from quantizer.tensorfile import StoredTensor, Tensor

MAX_SHARD_BYTES = 2 * 2**30

_PROJECTION = re.compile(r"model\.layers\.\d+\.(self_attn|mlp)\.\w+_proj\.weight")
_VOCABULARY = {"model.embed_tokens.weight": "embedding", "lm_head.weight": "output head"}
_FLOATS = ("BF16", "F16", "F32")
_AS_IT_IS = 'Choose the scheme "none" to use it as it is.'


@dataclass(frozen=True)
class Conversion:
    source: StoredTensor
    outputs: list[Tensor]

    @property
    def quantized(self) -> bool:
        return self.outputs != [self.source]


@dataclass(frozen=True)
class Plan:
    scheme: Scheme
    group_size: int | None
    shards: dict[str, list[Conversion]]
    unquantized: dict[str, str]  # Tensor name to reason.
    config: dict[str, Any]  # The output's config.json.

    @property
    def index(self) -> dict[str, Any]:
        files = {
            output: file
            for file, conversions in self.shards.items()
            for conversion in conversions
            for output in conversion.outputs
        }
        return {
            "metadata": {"total_size": sum(output.nbytes for output in files)},
            "weight_map": {output.name: file for output, file in files.items()},
        }


def make_plan(checkpoint: Checkpoint, scheme: Scheme, max_shard_bytes: int = MAX_SHARD_BYTES) -> Plan:
    _require_dense_llama(checkpoint)
    reasons = {tensor: _reason_to_keep(tensor, scheme) for tensor in checkpoint.tensors}
    widths = {tensor.shape[1] for tensor, reason in reasons.items() if reason is None}
    if not widths:
        raise UnusableModel(f"No weight of {checkpoint.source.name} fits this scheme.", _AS_IT_IS)
    group_size = None
    if scheme.type == "int":
        group_size = next(size for size in GROUP_SIZES if all(width % size == 0 for width in widths))

    conversions = [
        Conversion(tensor, [tensor] if reason else scheme.stored(tensor, group_size))
        for tensor, reason in reasons.items()
    ]
    unquantized = {tensor.name: reason for tensor, reason in reasons.items() if reason}
    # A tied lm_head has no tensor, but is a Linear all the same.
    ignore = [
        "lm_head",
        *(name.removesuffix(".weight") for name in unquantized if _PROJECTION.fullmatch(name)),
    ]
    config = checkpoint.config | {"quantization_config": scheme.describe(group_size, ignore)}
    return Plan(scheme, group_size, _shard(conversions, max_shard_bytes), unquantized, config)


def _require_dense_llama(checkpoint: Checkpoint) -> None:
    name = checkpoint.source.name
    if checkpoint.config.get("quantization_config"):
        raise UnusableModel(f"{name} is already quantized.", _AS_IT_IS)
    for tensor in checkpoint.tensors:
        known = tensor.name in _VOCABULARY or (len(tensor.shape) == 2 and _PROJECTION.fullmatch(tensor.name))
        if len(tensor.shape) > 1 and not known:
            raise UnusableModel(
                f"Only dense Llama-like models can be quantized, and {name} has {tensor.name}.", _AS_IT_IS
            )


def _reason_to_keep(tensor: Tensor, scheme: Scheme) -> str | None:
    if tensor.name in _VOCABULARY:
        return _VOCABULARY[tensor.name]
    if len(tensor.shape) < 2 or not tensor.count:
        return "norm or bias"
    if tensor.dtype not in _FLOATS:
        return f"stored as {tensor.dtype}"
    # Projections that vLLM fuses (q/k/v, gate/up) have the same width, so they stay or go together.
    if scheme.type == "int" and tensor.shape[1] % min(GROUP_SIZES):
        return f"no group size divides its width, {tensor.shape[1]}"
    return None


def _shard(conversions: list[Conversion], max_bytes: int) -> dict[str, list[Conversion]]:
    shards: list[list[Conversion]] = []
    room = 0
    for conversion in conversions:
        size = sum(output.nbytes for output in conversion.outputs)
        if size > room or not shards:
            shards.append([])
            room = max_bytes
        shards[-1].append(conversion)
        room -= size
    return {
        f"model-{number:05}-of-{len(shards):05}.safetensors": shard for number, shard in enumerate(shards, 1)
    }
