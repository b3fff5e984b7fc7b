"""The tensors that the most common families' configs build, worked out without transformers.

Importing transformers takes longer than quantizing a small model. A checkpoint that has exactly these
tensors is spared that, and `built` judges any other.
"""

from typing import Any

Shapes = dict[str, tuple[int, ...]]

_TWO_NORMS = ("input_layernorm", "post_attention_layernorm")
_FOUR_NORMS = (*_TWO_NORMS, "pre_feedforward_layernorm", "post_feedforward_layernorm")
_SIZES = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")

PLAIN_FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text")


def plain_shapes(config: dict[str, Any]) -> Shapes | None:
    """Return the shape of each tensor, or None for another family, or a config that leaves a size unsaid."""
    family = config.get("model_type")
    if family not in PLAIN_FAMILIES or config.get("attention_bias") or config.get("mlp_bias"):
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
