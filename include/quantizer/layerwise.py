"""Run a model that does not fit in memory: each layer's weights are read as it is reached, then dropped.

transformers builds the model and matches stored names to its parameters, so any family that it knows runs.
"""

import ctypes
import gc
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import nn
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import (
    WeightConverter,
    WeightRenaming,
    convert_and_load_state_dict_in_model,
    rename_source_key,
)
from transformers.modeling_utils import LoadStateDictConfig

from quantizer.auto import chat_class, dense_config
from quantizer.checkpoint import Checkpoint
from quantizer.dense import DenseWeights
from quantizer.errors import UnusableModel

Observer = Callable[[str, torch.Tensor], None]  # Shown each parameter, by name, while it is in memory.


@torch.no_grad()
def run_layerwise(
    checkpoint: Checkpoint, tokens: list[int], device: torch.device, observe: Observer
) -> torch.Tensor:
    """The logits [tokens, vocabulary], computed in fp32."""
    model = _without_weights(checkpoint.config, device)
    loader = _Loader(model, DenseWeights(checkpoint, device), device, observe)
    for name, layer in _layers(model):
        layer.register_forward_pre_hook(partial(loader.load, name))
        layer.register_forward_hook(loader.drop)
    logits: torch.Tensor = model(input_ids=torch.tensor([tokens], device=device), use_cache=False).logits
    return logits[0]


class _Loader:
    def __init__(self, model: Any, weights: DenseWeights, device: torch.device, observe: Observer) -> None:
        self._model, self._weights, self._observe = model, weights, observe
        self._loaded: list[str] = []
        mapping: list[Any] = get_model_conversion_mapping(model)
        self._how = LoadStateDictConfig(weight_mapping=mapping, device_map={"": device}, dtype=torch.float32)
        renamings = [each for each in mapping if isinstance(each, WeightRenaming)]
        converters = [each for each in mapping if isinstance(each, WeightConverter)]
        expected = model.state_dict()
        self._stored_as: dict[str, list[str]] = defaultdict(list)  # Experts are many tensors to one.
        for name in weights.names:
            renamed, _ = rename_source_key(name, renamings, converters, model.base_model_prefix, expected)
            self._stored_as[renamed if renamed in expected else name].append(name)

    def load(self, prefix: str, layer: nn.Module, _: object) -> None:
        parameters = [name for name, _ in layer.named_parameters(prefix)]
        tied = self._model.all_tied_weights_keys
        origins = {name: name if self._stored_as[name] else tied.get(name, name) for name in parameters}
        wanted = {*origins.values(), *(name for name, _ in layer.named_buffers(prefix))}
        stored = {name: self._weights.read(name) for each in wanted for name in self._stored_as[each]}
        convert_and_load_state_dict_in_model(self._model, stored, self._how)
        for name, origin in origins.items():
            if (parameter := self._model.get_parameter(origin)).is_meta:
                raise UnusableModel(
                    f"The weights do not match config.json: {name} is missing or of another shape.",
                    "Save the model again with save_pretrained().",
                )
            self._set(name, parameter)
            self._observe(name, parameter)
        self._loaded = [*origins, *origins.values()]

    def drop(self, *_: object) -> None:
        for name in self._loaded:
            self._set(name, _on_meta(self._model.get_parameter(name)))
        _return_memory()

    def _set(self, name: str, parameter: nn.Parameter) -> None:
        owner, _, attribute = name.rpartition(".")
        setattr(self._model.get_submodule(owner), attribute, parameter)


def _without_weights(settings: dict[str, Any], device: torch.device) -> Any:
    """Parameters take no memory, while buffers, such as RoPE's frequencies, are computed as usual."""
    config = dense_config(settings)

    def register(_: nn.Module, __: str, parameter: nn.Parameter) -> Any:
        return _on_meta(parameter)

    with nn.modules.module.register_module_parameter_registration_hook(register):
        model = chat_class(config).from_config(config, dtype=torch.float32, trust_remote_code=False)
    for module in model.modules():
        for name, buffer in module.named_buffers(recurse=False):
            setattr(module, name, buffer.to(device))
    return model.eval()


def _layers(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, nn.Module]]:
    """The decoder's layers, and each other module with weights: the embedding, the last norm, the head."""
    for name, child in module.named_children():
        if isinstance(module, nn.ModuleList) or not any(child.children()):
            yield prefix + name, child
        else:
            yield from _layers(child, f"{prefix}{name}.")


def _return_memory() -> None:
    """Loading leaves cycles, and glibc keeps freed pages: either would make memory grow with the layers."""
    gc.collect(1)
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _on_meta(parameter: nn.Parameter) -> nn.Parameter:
    return nn.Parameter(parameter.to("meta"), requires_grad=False)
