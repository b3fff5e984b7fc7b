"""The layers that keep a state of fixed size for each sequence, in place of a KV cache: Mamba and its kin."""

from dataclasses import dataclass
from typing import Any

from quantizer.errors import UnusableModel
from quantizer.layouts import PLAIN_FAMILIES


@dataclass(frozen=True)
class Hybrid:
    attention_layers: int
    state_layers: int
    state_bytes: int  # Of one layer, for one sequence.
    heads: tuple[int, ...]  # The counts that a split over GPUs must divide.


def hybrid_of(config: dict[str, Any]) -> Hybrid | None:
    """Return None for a model with no such layer.

    Each family lists its layers in a way of its own, so transformers reads the config.
    """
    if (family := str(config.get("model_type"))) in PLAIN_FAMILIES:
        return None
    from transformers import CONFIG_MAPPING

    from quantizer.auto import dense_config

    if family not in CONFIG_MAPPING:
        return None
    try:
        text = dense_config(config).get_text_config()
        kinds = getattr(text, "layer_types", None) or []
        if not (with_state := sum(kind in ("linear_attention", "conv", "hybrid") for kind in kinds)):
            return None
        without_attention = sum(kind in ("linear_attention", "conv", "mlp", "moe") for kind in kinds)
        return Hybrid(len(kinds) - without_attention, with_state, *_state(text))
    except Exception as error:  # A config's checks raise errors of every class.
        raise UnusableModel(
            f"The model cannot be sized for a GPU: transformers cannot read its config.json ({error}).",
            "Correct it, or save the model again with save_pretrained().",
        ) from error


def _state(config: Any) -> tuple[int, tuple[int, ...]]:
    """A state is a matrix for each head, if there are any, and the last inputs of a short convolution."""

    def size(*names: str, default: int = 0) -> int:
        return next((int(value) for name in names if (value := getattr(config, name, None))), default)

    if heads := size("linear_num_value_heads", "linear_num_heads"):  # Gated DeltaNet.
        key, value = (size(f"linear_{kind}_head_dim", "linear_head_dim") for kind in ("key", "value"))
        counts = (heads, key_heads := size("linear_num_key_heads", default=heads))
        matrices, inputs = heads * key * value, 2 * key_heads * key + heads * value
    elif depth := size("mamba_d_state", "ssm_state_size", "state_size"):  # Mamba 2.
        heads = size("mamba_n_heads", "mamba_num_heads", "n_mamba_heads", "num_heads", default=1)
        counts = (heads, heads)
        width = heads * size("mamba_d_head", "mamba_head_dim", "mamba_headdim", "head_dim")
        groups = size("mamba_n_groups", "mamba_ngroups", "n_groups")
        matrices, inputs = width * depth, width + 2 * groups * depth
    else:
        counts, matrices, inputs = (config.hidden_size, config.hidden_size), 0, config.hidden_size
    kernel = size("linear_conv_kernel_dim", "mamba_d_conv", "conv_kernel", "conv_L_cache", default=4)
    types = [getattr(config, name, None) for name in ("mamba_ssm_dtype", "mamba_ssm_cache_dtype")]
    matrix_bytes = 4 if "float32" in types or size("linear_head_dim") else 2  # Kimi's are always in fp32.
    return matrices * matrix_bytes + inputs * (kernel - 1) * 2, counts
