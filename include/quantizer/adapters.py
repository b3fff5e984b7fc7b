"""A LoRA adapter and its base, seen as the one model that merging them makes."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from quantizer import families
from quantizer.checkpoint import (
    ADAPTER_CONFIG,
    VOCABULARIES,
    Checkpoint,
    companions,
    has_weights,
    read_json,
    read_tensors,
)
from quantizer.downloads import Downloading, read_range
from quantizer.errors import UnusableModel
from quantizer.floats import FLOATS
from quantizer.sources import Source, open_source
from quantizer.tensorfile import StoredTensor
from quantizer.weights import MergedTensor

OpenBase = Callable[[str, str | None], Source]  # From the name and the revision that an adapter gives.

_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
_FACTOR = re.compile(r"(?P<layer>.+)\.lora_(?P<embedding>embedding_)?A(\.weight)?")
_MAX_NAME = 200
_MERGE_IT = "Merge it into its base model (PEFT's merge_and_unload) and use the result."


class Adapted(Downloading):
    """The base's files, with the adapter's weights and, where it has them, its tokenizer and template."""

    def __init__(self, adapter: Source, base: Source) -> None:
        self.adapter, self.base = adapter, base
        self.name, self.version = adapter.name, adapter.version
        own = {*companions(adapter), *adapter.files.intersection(_WEIGHTS)}
        has_tokenizer = any(file.endswith(VOCABULARIES) for file in own)
        outdated = {file for file in companions(base) if has_tokenizer and _is_tokenizers(file)}
        self._owners = dict.fromkeys(base.files - outdated, base) | dict.fromkeys(own, adapter)
        self.files = frozenset(self._owners)
        self.keeps_downloads = base.keeps_downloads

    def read(self, file: str, offset: int, length: int) -> bytes:
        if (fetched := self.downloads / file).exists():
            return read_range(fetched, offset, length)
        return self._owners[file].read(file, offset, length)

    def size(self, file: str) -> int:
        return self._owners[file].size(file)

    def fetch(self, file: str) -> Path:
        """As a link, because a tokenizer's files must be in one folder."""
        if not (link := self.downloads / file).exists():
            link.symlink_to(self._owners[file].fetch(file))
        return link


def with_base(source: Source, open_base: OpenBase = open_source) -> Source:
    """The source itself, unless it is an adapter."""
    if has_weights(source) or ADAPTER_CONFIG not in source.files:
        return source
    config = read_json(source, ADAPTER_CONFIG)
    name, revision = config.get("base_model_name_or_path"), config.get("revision")
    advice = f"Set base_model_name_or_path in {ADAPTER_CONFIG} to the model that it was trained on."
    if not (name and isinstance(name, str)):
        raise UnusableModel(f"{source.name} holds only a LoRA adapter, and names no base.", advice)
    try:
        return Adapted(source, open_base(name, str(revision) if revision else None))
    except UnusableModel as error:
        raise UnusableModel(f"The base of the adapter {source.name}: {error.cause}", advice) from error


def read_model(source: Source) -> Checkpoint:
    """Like `Checkpoint.read`, but the source may be what `with_base` made of an adapter."""
    if not isinstance(source, Adapted):
        return Checkpoint.read(source)
    base, settings = Checkpoint.read(source.base), read_json(source.adapter, ADAPTER_CONFIG)
    _require_mergeable(source, base, settings)
    file = next(file for file in _WEIGHTS if file in source.files)
    stored = [tensor for tensor in read_tensors(source, file) if ".original_module." not in tensor.name]
    own = {_layer_name(tensor.name): tensor for tensor in stored}
    tensors = {families.bare(tensor.name): tensor for tensor in base.tensors}
    before = _untied(tensors)
    merged = _replaced(before, own)
    for name, right in own.items():
        if factor := _FACTOR.fullmatch(name):
            left = own.get(re.sub(r"A(?=(\.weight)?$)", "B", name))
            layer = families.bare(factor["layer"]) + ".weight"
            # An embedding is [tokens, size], and so the other way round from a Linear, as Conv1D is.
            transposed = bool(factor["embedding"]) or (
                families.is_transposed(base.config) and layer != "lm_head.weight"
            )
            scale = _scale(settings, factor["layer"], rank=right.rows)
            merged[layer] = _merged(merged.get(layer), left, right, scale, transposed)
    config = _config(base.config, before, merged)
    if config.get("tie_word_embeddings") is not False and not any(map(families.is_head, base.tensors)):
        merged.pop("lm_head.weight", None)
    return Checkpoint(source, config, list(merged.values()), needs_rewriting=True)


def _require_mergeable(source: Adapted, base: Checkpoint, settings: dict[str, Any]) -> None:
    if not source.adapter.files.intersection(_WEIGHTS):
        raise UnusableModel(f"{source.name} has no {_WEIGHTS[0]}.", "Save the adapter again.")
    if base.quantized_with:
        raise UnusableModel(
            f"The base of {source.name}, {source.base.name}, is already quantized.",
            f"Name the unquantized model as base_model_name_or_path in {ADAPTER_CONFIG}.",
        )
    if (kind := settings.get("peft_type", "LORA")) != "LORA":
        raise UnusableModel(f"{source.name} is a {kind} adapter, not a LoRA one.", _MERGE_IT)
    for option in ("use_dora", "layer_replication", "target_parameters", "alora_invocation_tokens"):
        if settings.get(option):
            raise UnusableModel(f"The adapter {source.name} sets {option}.", _MERGE_IT)
    # These change the base as training starts, so the adapter belongs to a base that was never published.
    if re.match("pissa|olora|corda|loftq", start := str(settings.get("init_lora_weights"))):
        raise UnusableModel(f"The adapter {source.name} was initialised with {start}.", _MERGE_IT)


def _layer_name(stored: str) -> str:
    return re.sub(r"^base_model\.model\.|\b(base_layer|modules_to_save)\.", "", stored)


def _untied(tensors: dict[str, StoredTensor]) -> dict[str, StoredTensor]:
    """With a head of its own, since an adapter may change only one of the head and the embedding."""
    embedding = next(filter(families.is_embedding, tensors.values()), None)
    if embedding is None or any(map(families.is_head, tensors.values())):
        return tensors
    name = "language_model.lm_head.weight" if embedding.name.startswith("language_") else "lm_head.weight"
    return tensors | {"lm_head.weight": replace(embedding, name=name)}


def _replaced(tensors: dict[str, StoredTensor], own: dict[str, StoredTensor]) -> dict[str, StoredTensor]:
    """With the tensors that the adapter holds whole, as it does those of `modules_to_save`."""
    result = dict(tensors)
    for name, tensor in own.items():
        if _FACTOR.fullmatch(right := re.sub(r"B(?=(\.weight)?$)", "A", name)) and right in own:
            continue
        original = tensors.get(families.bare(name))
        may_grow = original and (families.is_embedding(original) or families.is_head(original))
        if not original or original.shape[bool(may_grow) :] != tensor.shape[bool(may_grow) :]:
            raise _misfit(tensor)
        result[families.bare(name)] = replace(tensor, name=original.name)
    return result


def _merged(
    weight: StoredTensor | None,
    left: StoredTensor | None,
    right: StoredTensor,
    scale: float,
    transposed: bool,
) -> MergedTensor:
    if not (weight and left and len(left.shape) == len(right.shape) == 2 and left.shape[1] == right.rows):
        raise _misfit(right)
    shape = (right.shape[1], left.rows) if transposed else (left.rows, right.shape[1])
    if weight.shape != shape or not {weight.dtype, left.dtype, right.dtype} <= set(FLOATS):
        raise _misfit(right)
    stored = weight.name, weight.dtype, weight.shape, weight.file, weight.offset
    return MergedTensor(*stored, left, right, scale, transposed)


def _scale(settings: dict[str, Any], layer: str, rank: int) -> float:
    try:
        patterns = (settings.get("alpha_pattern") or {}).items()
        if any(_is_intricate(pattern) for pattern, _ in patterns) or len(layer) > _MAX_NAME:
            raise ValueError("it could take too long to match")
        chosen = (alpha for pattern, alpha in patterns if re.fullmatch(rf"(.*\.)?({pattern})", layer))
        alpha = float(next(chosen, settings.get("lora_alpha", 8)))
        return alpha / (math.sqrt(rank) if settings.get("use_rslora") else rank)
    except (AttributeError, TypeError, ValueError, ZeroDivisionError, re.error) as error:
        raise UnusableModel(f"The alpha or rank in {ADAPTER_CONFIG} is malformed.", "Correct it.") from error


def _is_intricate(pattern: str) -> bool:
    return len(pattern) > _MAX_NAME or bool({*"({"} & {*pattern}) or sum(map(pattern.count, "*+?")) > 2


def _config(
    config: dict[str, Any], before: dict[str, StoredTensor], after: dict[str, StoredTensor]
) -> dict[str, Any]:
    vocabulary = [
        name for name, each in before.items() if families.is_embedding(each) or families.is_head(each)
    ]
    if all(before[name] == after[name] for name in vocabulary):
        return config
    if len(sizes := {after[name].rows for name in vocabulary}) > 1:
        raise UnusableModel("The adapter resizes only one of the embedding and the output head.", _MERGE_IT)
    changes = {"tie_word_embeddings": False, "vocab_size": sizes.pop()}
    if isinstance(text := config.get("text_config"), dict):
        return config | {"tie_word_embeddings": False, "text_config": text | changes}
    return config | changes


def _is_tokenizers(file: str) -> bool:
    return file.endswith(VOCABULARIES) or bool(re.search("token|merges", file))


def _misfit(tensor: StoredTensor) -> UnusableModel:
    return UnusableModel(
        f"The adapter's {tensor.name} fits no tensor of its base.", "Check which model it was trained on."
    )
