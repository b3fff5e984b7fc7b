"""Compare stored names and shapes with the model that transformers builds from a config.

The model is built on torch's meta device, so its size costs nothing, and names are matched by the rules
with which transformers would load them.
"""

import copy
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
import transformers
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import WeightConverter, WeightRenaming, rename_source_key

from quantizer.auto import dense_config
from quantizer.errors import UnusableModel
from quantizer.layouts import Differences, Shape, misshapen


def compare_with_built(settings: dict[str, Any], stored: Mapping[str, Shape]) -> Differences | None:
    """Return how the tensors differ from the model's, or None if this transformers cannot build the model."""
    if (model := _build(settings)) is None:
        return None
    expected = {name: tuple(tensor.shape) for name, tensor in model.state_dict().items()}
    loaded, unused, misfits = _load(model, expected, stored)
    tied = model.all_tied_weights_keys
    shared = {origin for name, origin in tied.items() if name in loaded}
    shared |= {name for name, origin in tied.items() if origin in loaded or origin in shared}
    missing = [name for name in expected if name not in loaded and name not in shared]
    computed = {name.rpartition(".")[2] for name, _ in model.named_buffers() if name not in expected}
    unused = [name for name in unused if name.rpartition(".")[2] not in computed]
    return Differences(
        unused=_without(unused, model._keys_to_ignore_on_load_unexpected),
        missing=_without(missing, model._keys_to_ignore_on_load_missing),
        misshapen=misfits + misshapen(loaded, expected),
        is_tied=bool(tied),
    )


def _build(settings: dict[str, Any]) -> Any:
    if str(settings.get("model_type")) not in transformers.CONFIG_MAPPING:
        return None
    try:
        config = dense_config(settings)
        if (kind := _class_of(config)) is None:
            return None
        with torch.device("meta"):
            return kind._from_config(config)
    except ImportError:  # A vision tower may need a package that only the engine has.
        return None
    except Exception as error:  # A config's values reach every line of a family's code.
        raise UnusableModel(
            f"transformers cannot build a model from config.json: {' '.join(repr(error).split()):.300}.",
            "Correct it, or save the model again with save_pretrained().",
        ) from error


def _class_of(config: Any) -> Any:
    """Return the class that saved the model, or else its family's chat model, unless it is remote code."""
    named = getattr(transformers, str(next(iter(config.architectures or ()), None)), None)
    if getattr(named, "config_class", None) is type(config):
        return named
    if named is None and hasattr(config, "auto_map"):
        return None
    mappings = (transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING, transformers.MODEL_FOR_CAUSAL_LM_MAPPING)
    return next((mapping[type(config)] for mapping in mappings if type(config) in mapping), None)


def _load(
    model: Any, expected: Mapping[str, Shape], stored: Mapping[str, Shape]
) -> tuple[dict[str, Shape], list[str], list[str]]:
    """Return the shape that each parameter would get, the names left over, and what cannot be converted."""
    rules: list[Any] = get_model_conversion_mapping(model)
    renamings = [each for each in rules if isinstance(each, WeightRenaming)]
    converters = [each for each in rules if isinstance(each, WeightConverter)]
    loaded: dict[str, Shape] = {}
    parts: dict[str, list[tuple[str, Shape]]] = defaultdict(list)  # Experts are many tensors to one.
    unused, misfits, known = [], [], dict.fromkeys(expected, True)
    for name, shape in stored.items():
        target, pattern = rename_source_key(name, renamings, converters, model.base_model_prefix, known)
        if target not in expected and name in expected:
            target, pattern = name, None
        if target not in expected or target in loaded:
            unused.append(name)
        elif pattern:
            parts[target].append((pattern, shape))
        else:
            loaded[target] = shape

    by_pattern = {pattern: each for each in converters for pattern in each.source_patterns}
    for target, pieces in parts.items():
        try:
            loaded |= _convert(model, by_pattern[pieces[0][0]], target, pieces)
        except (IndexError, KeyError, RuntimeError, ValueError):
            loaded[target] = None
            misfits.append(f"the parts of {target} do not fit together")
    return {name: shape for name, shape in loaded.items() if name in expected}, unused, misfits


def _convert(model: Any, converter: Any, target: str, pieces: list[tuple[str, Shape]]) -> dict[str, Shape]:
    if any(shape is None for _, shape in pieces):
        first = converter.target_patterns[0]
        return {target.replace(first, other): None for other in converter.target_patterns}
    converter = copy.deepcopy(converter)
    for pattern, shape in pieces:
        converter.add_tensor(target, target, pattern, _empty(shape))
    made = converter.convert(target, model=model, config=model.config)
    return {name: tuple((each[0] if isinstance(each, list) else each).shape) for name, each in made.items()}


@cache
def _empty(shape: tuple[int, ...]) -> torch.Tensor:
    return torch.empty(shape, device="meta")


def _without(names: list[str], patterns: list[str] | None) -> list[str]:
    return [name for name in names if not any(re.search(pattern, name) for pattern in patterns or ())]
