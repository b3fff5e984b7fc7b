"""Match an adapter's tensors to its base's, and say from their headers what the merged model holds."""

import re
from dataclasses import replace
from typing import Any

from quantizer import families
from quantizer.changes import Bias, Change, LowRank, Magnitudes, MergedTensor, TokenRows
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.floats import FLOATS
from quantizer.lora import MERGE_IT, Options
from quantizer.names import is_value_head, unwrapped
from quantizer.tensorfile import StoredTensor

Tensors = dict[str, StoredTensor]

_HEAD = "lm_head.weight"
_LEVELS_OF_PEFT = re.compile(r"^base_model\.model\.|\b(base_layer|modules_to_save|token_adapter|default)\.")
_PART = re.compile(r"(?P<layer>.+?)\.(?P<part>(lora|trainable_tokens)_.+?)(\.weight|\.default)?")
_ONLY_FOR_TRAINING = re.compile(r"\.(original_module\.|lora_velora_|lora_monteclora_|trainable_tokens_orig)")


def merge(base: Checkpoint, adapter: list[StoredTensor], options: Options) -> tuple[dict[str, Any], Tensors]:
    """Return the merged model's config and tensors."""
    whole, layers = _sorted_out(adapter)
    stored = base.tensors
    if any(".experts" in layer for layer, _ in layers):
        stored = [part for tensor in stored for part in families.unfused(tensor, base.config)]
    before = {_key(tensor.name): tensor for tensor in stored}
    if len(before) < len(stored):
        raise UnusableModel(f"The base of {options.adapter} stores a tensor under two names.", MERGE_IT)
    shares_head = _HEAD not in before and base.config.get("tie_word_embeddings") is not False
    if shares_head:
        before |= _own_head(before)

    merger = _Merger(dict(before), base.config, options)
    for name, tensor in whole.items():
        merger.replace(name, tensor)
    for (layer, _), parts in layers.items():
        merger.change(layer, parts)
    if shares_head or base.config.get("tie_word_embeddings"):
        merger.share_trained_tokens()

    config = _config(base.config, before, merger.tensors)
    if shares_head and config is base.config:
        merger.tensors.pop(_HEAD, None)
    return config, merger.tensors


def _sorted_out(adapter: list[StoredTensor]) -> tuple[Tensors, dict[tuple[str, int], Tensors]]:
    """Split the tensors into those that replace the base's, and the parts that change each layer.

    PEFT wraps a layer once more for each parameter that it targets, so a layer comes with its depth.
    """
    whole: Tensors = {}
    layers: dict[tuple[str, int], Tensors] = {}
    for tensor in adapter:
        if _ONLY_FOR_TRAINING.search(tensor.name) or is_value_head(tensor.name):
            continue
        name = _LEVELS_OF_PEFT.sub("", unwrapped(tensor.name).removeprefix("pretrained_model."))
        if found := _PART.fullmatch(name):
            layers.setdefault((found["layer"], tensor.name.count(".base_layer")), {})[found["part"]] = tensor
        else:
            whole[name] = tensor
    return whole, layers


def _key(name: str) -> str:
    """Return a name that is the same in memory, where PEFT saw it, and in the base's files."""
    name = families.bare(name).replace(".vision_model.", ".").replace(".block_sparse_moe.", ".mlp.")
    return _HEAD if name == "embed_out.weight" else name


def _own_head(tensors: Tensors) -> Tensors:
    """Give a tied model a head, since an adapter may change only one of the head and the embedding."""
    if (embedding := next(filter(families.is_embedding, tensors.values()), None)) is None:
        return {}
    name = f"language_model.{_HEAD}" if embedding.name.startswith("language_") else _HEAD
    return {_HEAD: replace(embedding, name=name)}


class _Merger:
    def __init__(self, tensors: Tensors, config: dict[str, Any], options: Options) -> None:
        self.tensors, self._config, self._options = tensors, config, options

    def replace(self, name: str, tensor: StoredTensor) -> None:
        """Take a tensor that the adapter holds whole, as it does those of `modules_to_save`."""
        original = self.tensors.get(_key(name))
        may_grow = original and (families.is_embedding(original) or families.is_head(original))
        if not original or original.shape[bool(may_grow) :] != tensor.shape[bool(may_grow) :]:
            raise _misfit(tensor)
        self.tensors[_key(name)] = replace(tensor, name=original.name)

    def change(self, layer: str, parts: Tensors) -> None:
        if rows := parts.pop("trainable_tokens_delta", None):
            self._set_tokens(layer, rows)
        for kind in ("lora_", "lora_embedding_"):
            if f"{kind}A" in parts and f"{kind}B" in parts:
                self._add_factors(layer, parts.pop(f"{kind}B"), parts.pop(f"{kind}A"), parts)
        for left_over in parts.values():
            raise _misfit(left_over)

    def share_trained_tokens(self) -> None:
        """Give a tied head the embedding's trained rows, which PEFT stores once, unless it has its own."""
        embedding = next(filter(families.is_embedding, self.tensors.values()), None)
        if _HEAD in self.tensors and not _token_rows(self.tensors[_HEAD]):
            for rows in _token_rows(embedding):
                self._add(_HEAD, rows)

    def _set_tokens(self, layer: str, rows: StoredTensor) -> None:
        key, tokens = _key(f"{layer}.weight"), self._options.tokens(layer)
        if tokens is None and key == _HEAD:  # It is tied, so the options name only the embedding.
            return
        weight = self.tensors.get(key)
        if not (weight and tokens and rows.shape == (len(tokens), *weight.shape[1:])):
            raise UnusableModel(
                f"The adapter's {rows.name} does not fit its trainable_token_indices and its base.",
                "Save the adapter again, and check which model it was trained on.",
            )
        if max(tokens) >= weight.rows:
            raise UnusableModel(
                f"trainable_token_indices names the token {max(tokens)}, but the base has {weight.rows}.",
                "Save the adapter again with save_embedding_layers=True.",
            )
        self._add(key, TokenRows(rows, tokens))

    def _add_factors(self, layer: str, left: StoredTensor, right: StoredTensor, parts: Tensors) -> None:
        options, key = self._options, _key(f"{layer}.weight")
        if not (len(left.shape) == len(right.shape) == 2 and left.shape[1] == right.rows):
            raise options.unsupported("use_qalora") if options.settings.get("use_qalora") else _misfit(right)
        if key not in self.tensors and options.settings.get("target_parameters"):
            self._add_to_experts(layer, left, right)
            return
        # An embedding is [tokens, size], and so the other way round from a Linear, as Conv1D is.
        transposed = "lora_embedding_" in right.name or (
            families.is_transposed(self._config) and key != _HEAD
        )
        shape = (right.shape[1], left.rows) if transposed else (left.rows, right.shape[1])
        if key not in self.tensors or self.tensors[key].shape != shape:
            raise options.unsupported("use_qalora") if options.settings.get("use_qalora") else _misfit(right)
        target = f"{layer}.weight" if options.targets_parameter(f"{layer}.weight") else layer
        scale = options.scale(target, rank=right.rows)
        self._add(key, LowRank(right, left, scale, transposed))

        if options.settings.get("use_dora"):
            if transposed:
                raise options.unsupported("use_dora", " on an embedding or on GPT-2")
            if not (lengths := parts.pop("lora_magnitude_vector", None)) or lengths.shape != shape[:1]:
                raise options.unsupported("use_dora", f" without a magnitude for each row of {layer}")
            self._add(key, Magnitudes(lengths))
        if bias := parts.pop("lora_B.bias", None):
            own = self.tensors.get(_key(f"{layer}.bias"))
            if not own or own.shape != bias.shape:
                raise UnusableModel(
                    f"The adapter {options.adapter} sets lora_bias, but its base has no bias in {layer}.",
                    "Train it without that option.",
                )
            self._add(_key(f"{layer}.bias"), Bias(bias, scale))

    def _add_to_experts(self, layer: str, left: StoredTensor, right: StoredTensor) -> None:
        """Share out factors that were trained on fused experts. Only their shape says on which projection."""
        gate, up, down = families.expert_names(self._config) or ("", "", "")
        experts = 0
        while _key(f"{layer}.{experts}.{down}.weight") in self.tensors:
            experts += 1
        for parameter, names in (("gate_up_proj", (gate, up)), ("down_proj", (down,))):
            shape = (left.rows // len(names), right.shape[1])
            keys = [_key(f"{layer}.{expert}.{name}.weight") for expert in range(experts) for name in names]
            shapes = {self.tensors[key].shape if key in self.tensors else None for key in keys}
            if shapes != {shape} or right.rows % experts:
                continue
            scale = self._options.scale(f"{layer}.{parameter}", rank=right.rows // experts)
            for at, key in enumerate(keys):
                expert, part = divmod(at, len(names))
                factors = _share(right, expert, experts), _share(left, part, len(names))
                self._add(key, LowRank(*factors, scale, expert=expert, experts=experts))
            return
        raise self._options.unsupported("target_parameters", f" for the layout of {layer}")

    def _add(self, key: str, change: Change) -> None:
        others = [change.left] if isinstance(change, LowRank) else []
        if any(each.dtype not in FLOATS for each in (self.tensors[key], change.trained, *others)):
            raise _misfit(change.trained)
        self.tensors[key] = MergedTensor.of(self.tensors[key], change)


def _share(matrix: StoredTensor, number: int, count: int) -> StoredTensor:
    """Return one of `count` equal runs of a matrix's rows."""
    rows = matrix.rows // count
    return replace(
        matrix, shape=(rows, matrix.shape[1]), offset=matrix.offset + number * rows * matrix.row_bytes
    )


def _token_rows(tensor: StoredTensor | None) -> list[TokenRows]:
    changes = tensor.changes if isinstance(tensor, MergedTensor) else ()
    return [change for change in changes if isinstance(change, TokenRows)]


def _config(config: dict[str, Any], before: Tensors, after: Tensors) -> dict[str, Any]:
    vocabulary = [
        name for name, each in before.items() if families.is_embedding(each) or families.is_head(each)
    ]
    if all(before[name] == after[name] for name in vocabulary):
        return config
    if len(sizes := {after[name].rows for name in vocabulary}) > 1:
        raise UnusableModel("The adapter resizes only one of the embedding and the output head.", MERGE_IT)
    changes = {"tie_word_embeddings": False, "vocab_size": sizes.pop()}
    if isinstance(text := config.get("text_config"), dict):
        return config | {"tie_word_embeddings": False, "text_config": text | changes}
    return config | changes


def _misfit(tensor: StoredTensor) -> UnusableModel:
    return UnusableModel(
        f"The adapter's {tensor.name} fits no tensor of its base.", "Check which model it was trained on."
    )
