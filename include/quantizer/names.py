"""Undo what trainers do to the names of a checkpoint's tensors, so that engines find each one."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from quantizer import families
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.layouts import is_plain
from quantizer.tensorfile import StoredTensor

# The levels that torch.compile, DDP, Lightning, FSDP and activation checkpointing add, at any depth.
_WRAPPERS = {"_orig_mod", "module", "_forward_module", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"}
# Any other wrapper holds the whole model, so its prefix is what stands before a usual embedding's name.
_BEFORE_EMBEDDING = re.compile(r"(.+\.)(model\.embed_tokens|transformer\.wte|gpt_neox\.embed_in)\.weight")
_VALUE_HEAD = re.compile(r"(^|\.)(v|value)_head\.")
_OF_PEFT = re.compile(r"\.(lora_(embedding_)?[AB]|base_layer|modules_to_save|token_adapter)\.")


def unwrapped(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in _WRAPPERS)


def is_value_head(name: str) -> bool:
    """Return whether a tensor belongs to the critic that reinforcement learning trains beside a model."""
    return bool(_VALUE_HEAD.search(name))


def is_of_peft(name: str) -> bool:
    return bool(_OF_PEFT.search(name))


def with_usual_names(checkpoint: Checkpoint) -> Checkpoint:
    """Drop wrappers' prefixes, and the spare tensors over which vLLM would refuse to load the model."""
    config, stored = checkpoint.config, checkpoint.tensors
    _require_merged(checkpoint)
    names = {each.name: unwrapped(each.name) for each in stored if not is_value_head(each.name)}
    if not families.is_multimodal(config):
        prefix = _outer_prefix(names.values())
        names = {old: new.removeprefix(prefix) for old, new in names.items()}
    if is_plain(config):
        names = _as_in_plain_family(names, config)

    tensors: dict[str, StoredTensor] = {}
    for tensor in stored:
        if (name := names.get(tensor.name)) is None:
            continue
        if name in tensors:
            first = next(old for old, new in names.items() if new == name)
            raise UnusableModel(
                f"{checkpoint.source.name} stores {name} twice, as {first} and as {tensor.name}.",
                "Save only the model that is to be served, with save_pretrained().",
            )
        tensors[name] = tensor if name == tensor.name else replace(tensor, name=name)
    if list(tensors.values()) == stored:
        return checkpoint
    return replace(checkpoint, tensors=list(tensors.values()), needs_rewriting=True, is_renamed=True)


def _require_merged(checkpoint: Checkpoint) -> None:
    if found := next((each.name for each in checkpoint.tensors if is_of_peft(each.name)), None):
        raise UnusableModel(
            f"{checkpoint.source.name} holds a PEFT model whose adapter is not merged: it stores {found}.",
            "Merge the adapter (PEFT's merge_and_unload) and save again, "
            "or save the adapter alone with PEFT's save_pretrained().",
        )


def _outer_prefix(names: Collection[str]) -> str:
    prefix = next((found[1] for name in names if (found := _BEFORE_EMBEDDING.fullmatch(name))), "")
    return prefix if all(name.startswith(prefix) for name in names) else ""


def _as_in_plain_family(names: dict[str, str], config: dict[str, Any]) -> dict[str, str]:
    """Apply what transformers allows these families and vLLM does not.

    That is layers for multi-token prediction, no `model.` prefix, and a tied matrix stored as the head.
    """
    names = {old: new for old, new in names.items() if not families.predicts_ahead(new, config)}
    if any(name.startswith("layers.") for name in names.values()):
        inner = ("embed_tokens.", "layers.", "norm.")
        names = {old: f"model.{new}" if new.startswith(inner) else new for old, new in names.items()}
    embedding = "model.embed_tokens.weight"
    if config.get("tie_word_embeddings") and embedding not in names.values():
        names = {old: embedding if new == "lm_head.weight" else new for old, new in names.items()}
    return names
