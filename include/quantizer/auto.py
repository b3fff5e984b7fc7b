"""How transformers is to run a chat model."""

from typing import Any

from transformers import (
    CONFIG_MAPPING,
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
)


def chat_class(config: Any) -> Any:
    """Most multimodal wrappers are not listed as causal models, though they take text alone as one does."""
    return (
        AutoModelForCausalLM if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING else AutoModelForImageTextToText
    )


def dense_config(settings: dict[str, Any]) -> Any:
    """Make transformers' config of a config.json, for the model as it was before any quantizing."""
    kind = CONFIG_MAPPING[settings["model_type"]]
    dense = {key: value for key, value in settings.items() if key != "quantization_config"}
    return with_own_kernels(kind.from_dict(kind._decode_special_floats(dense)))  # Such as Mamba's infinity.


def with_own_kernels(config: Any) -> Any:
    """Drop a config's say in how it is run: it could name a package that is absent, or code on the Hub."""
    config._attn_implementation = config._experts_implementation = None  # These reach its sub-configs.
    config.return_dict = config.get_text_config().return_dict = True
    return config
