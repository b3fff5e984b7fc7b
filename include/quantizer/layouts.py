"""The tensors that the most common families' configs build, worked out without transformers.

Importing transformers takes longer than quantizing a small model. `built` does so for the other families.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Shape = tuple[int, ...] | None  # None fits any: a weight whose codes are packed has no shape to compare.
Shapes = dict[str, tuple[int, ...]]

_TWO_NORMS = ("input_layernorm", "post_attention_layernorm")
_FOUR_NORMS = (*_TWO_NORMS, "pre_feedforward_layernorm", "post_feedforward_layernorm")
_SIZES = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")

PLAIN_FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text")


@dataclass(frozen=True)
class Differences:
    """How stored tensors differ from those that a config builds."""

    unused: list[str]
    missing: list[str]
    misshapen: list[str]  # Each with both of its shapes.
    is_tied: bool


def misshapen(stored: Mapping[str, Shape], expected: Shapes) -> list[str]:
    return [
        f"{name} is {list(shape)} and should be {list(expected[name])}"
        for name, shape in stored.items()
        if shape is not None and shape != expected.get(name, shape)
    ]


def is_plain(config: dict[str, Any]) -> bool:
    """Return whether a config is of a chat model, and not a classifier, in one of the plain families."""
    named = str(config.get("architectures") or "ForCausalLM")
    return config.get("model_type") in PLAIN_FAMILIES and "ForCausalLM" in named


def compare_with_plain(config: dict[str, Any], stored: Mapping[str, Shape]) -> Differences | None:
    if (expected := plain_shapes(config)) is None:
        return None
    return Differences(
        unused=[name for name in stored if name not in expected and name != "lm_head.weight"],
        missing=[name for name in expected if name not in stored],
        misshapen=misshapen(stored, expected),
        is_tied="lm_head.weight" not in expected,
    )


def plain_shapes(config: dict[str, Any]) -> Shapes | None:
    """Return the shape of each tensor, or None for another family, or a config that leaves a size unsaid."""
    family = str(config.get("model_type"))
    if not is_plain(config) or config.get("attention_bias") or config.get("mlp_bias"):
        return None
    sizes: list[Any] = [config.get(key) for key in (*_SIZES, "num_key_value_heads")]
    if not all(type(size) is int and size > 0 for size in sizes):
        return None
    vocabulary, hidden, inner, layers, heads, shared_heads = sizes
    head = config.get("head_dim") or (hidden // heads if family in ("llama", "mistral", "qwen2") else None)
    if type(head) is not int:
        return None

    outputs = {"q": heads * head, "k": shared_heads * head, "v": shared_heads * head}
    layer: Shapes = {f"self_attn.{kind}_proj.weight": (size, hidden) for kind, size in outputs.items()}
    layer["self_attn.o_proj.weight"] = (hidden, heads * head)
    layer["mlp.gate_proj.weight"] = layer["mlp.up_proj.weight"] = (inner, hidden)
    layer["mlp.down_proj.weight"] = (hidden, inner)
    for norm in _FOUR_NORMS if family in ("gemma2", "gemma3_text") else _TWO_NORMS:
        layer[f"{norm}.weight"] = (hidden,)
    if family == "qwen2":
        layer |= {f"self_attn.{kind}_proj.bias": (size,) for kind, size in outputs.items()}
    if family in ("qwen3", "gemma3_text"):
        layer["self_attn.q_norm.weight"] = layer["self_attn.k_norm.weight"] = (head,)

    shapes: Shapes = {"model.embed_tokens.weight": (vocabulary, hidden), "model.norm.weight": (hidden,)}
    if not config.get("tie_word_embeddings", family.startswith("gemma")):
        shapes["lm_head.weight"] = (vocabulary, hidden)
    return shapes | {f"model.layers.{at}.{name}": layer[name] for at in range(layers) for name in layer}
