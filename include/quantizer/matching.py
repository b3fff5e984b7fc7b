"""Refuse a checkpoint whose tensors are not those that its config builds.

An engine leaves out what it has no place for, and fills what is missing with random numbers.
"""

import re
from collections import defaultdict
from importlib.util import find_spec
from typing import Any

from quantizer import families, floats
from quantizer.checkpoint import CONFIG, Checkpoint
from quantizer.errors import UnusableModel
from quantizer.layouts import Differences, Shape, compare_with_plain
from quantizer.tensorfile import StoredTensor
from quantizer.weights import read_rows

_NAMED = 3  # How many tensors a message names, of each kind of difference.
_KNOWN_METHODS = (None, "awq", "compressed-tensors", "fp8", "gptq")
_PACKED = re.compile(r"(?<=\.)(weight_packed|qweight)$")
_EXPERT = re.compile(r"(?P<experts>.*\.experts)\.(?P<number>\d{1,9})\.")


def require_match(checkpoint: Checkpoint) -> None:
    _require_layers(checkpoint)
    _require_experts_in_order(checkpoint)
    if (found := _compare(checkpoint)) is None:
        return
    if not families.is_multimodal(checkpoint.config):  # Which of its two configs decides on tying varies.
        _require_head(checkpoint, is_tied=found.is_tied, missing=found.missing)
    unused = [name for name in found.unused if not _is_spare(name, checkpoint)]
    problems = [
        f"{len(names):,} tensor(s) {problem} ({', '.join(names[:_NAMED])}{', …' * (len(names) > _NAMED)})"
        for problem, names in (
            ("would not be used", unused),
            ("are missing", found.missing),
            ("have another shape", found.misshapen),
        )
        if names
    ]
    if problems:
        raise UnusableModel(
            f"The weights of {checkpoint.source.name} do not match its {CONFIG}: {'; '.join(problems)}.",
            f"Use the {CONFIG} that they were trained with, or save the model again with save_pretrained().",
        )


def _compare(checkpoint: Checkpoint) -> Differences | None:
    """Return None where nothing here knows what the config builds."""
    if not _has_known_layout(checkpoint):
        return None
    stored = _as_unquantized(checkpoint)
    found = compare_with_plain(checkpoint.config, stored)
    if found or not find_spec("transformers"):  # The `quantize` extra comes without it.
        return found
    from quantizer.built import compare_with_built

    return compare_with_built(checkpoint.config, stored)


def _require_layers(checkpoint: Checkpoint) -> None:
    config = families.text_config(checkpoint.config)
    key = next((key for key in ("num_hidden_layers", "n_layer") if isinstance(config.get(key), int)), None)
    if key is None:
        return
    run = [tensor for tensor in checkpoint.tensors if not families.predicts_ahead(tensor.name, config)]
    stored, declared = len({families.layer_of(tensor) for tensor in run} - {None}), config[key]
    if stored and stored != declared:
        raise UnusableModel(
            f"{checkpoint.source.name} has {stored} layers, but its {CONFIG} declares {declared}.",
            f"Correct {key}, or save the model again with save_pretrained().",
        )
    if declared > len(checkpoint.tensors):  # Building so many could take any time.
        raise UnusableModel(
            f"{checkpoint.source.name} has too few tensors for the {declared} layers of its {CONFIG}.",
            f"Correct {key}.",
        )


def _require_experts_in_order(checkpoint: Checkpoint) -> None:
    """Refuse a gap in the experts' numbers: transformers closes it, and so routes to the wrong ones."""
    numbers = defaultdict(set)
    for tensor in checkpoint.tensors:
        if found := _EXPERT.match(tensor.name):
            numbers[found["experts"]].add(int(found["number"]))
    for experts, stored in numbers.items():
        if absent := set(range(len(stored))) - stored:
            raise UnusableModel(
                f"{checkpoint.source.name} lacks the expert {experts}.{min(absent)}.",
                "Save the model again with save_pretrained().",
            )


def _has_known_layout(checkpoint: Checkpoint) -> bool:
    """Return whether the tensors are weights, or codes that stand for them one to one."""
    described: Any = families.text_config(checkpoint.config).get("quantization_config")
    return checkpoint.quantized_with in _KNOWN_METHODS and not (
        isinstance(described, dict)
        and (described.get("transform_config") or described.get("sparsity_config"))
    )


def _as_unquantized(checkpoint: Checkpoint) -> dict[str, Shape]:
    weights = [tensor for tensor in checkpoint.tensors if not families.is_buffer(tensor)]
    if not checkpoint.quantized_with:
        return {tensor.name: tensor.shape for tensor in weights}
    return {
        _PACKED.sub("weight", tensor.name): None if _PACKED.search(tensor.name) else tensor.shape
        for tensor in weights
        if not families.is_overhead(tensor.name)
    }


def _is_spare(name: str, checkpoint: Checkpoint) -> bool:
    """Return whether engines know to skip a tensor. GPTQ's tools store a bias of zeros with every layer."""
    is_padding = checkpoint.quantized_with == "gptq" and name.endswith(".bias")
    return is_padding or families.predicts_ahead(name, checkpoint.config)


def _require_head(checkpoint: Checkpoint, *, is_tied: bool, missing: list[str]) -> None:
    name = checkpoint.source.name
    embedding = next(filter(families.is_embedding, checkpoint.tensors), None)
    head = next(filter(families.is_head, checkpoint.tensors), None)
    if not is_tied and missing == ["lm_head.weight"]:
        raise UnusableModel(
            f"{name} has no lm_head, and its {CONFIG} does not set tie_word_embeddings.",
            "Set it to true, or save the model with its head.",
        )
    if is_tied and embedding and head and _ends_of(checkpoint, head) != _ends_of(checkpoint, embedding):
        raise UnusableModel(
            f"{name} has an lm_head unlike its embedding, but its {CONFIG} ties the two.",
            "Set tie_word_embeddings to false.",
        )


def _ends_of(checkpoint: Checkpoint, tensor: StoredTensor) -> bytes:
    """Read the first rows and the last, which are those of the tokens that a fine-tune added."""
    ends = (range(tensor.rows)[:16], range(tensor.rows)[-16:])
    data = b"".join(read_rows(checkpoint.source, tensor, rows) for rows in ends)
    return floats.widen(data, tensor.dtype).tobytes() if tensor.dtype in floats.FLOATS else data
