"""The transformers class that runs a chat model."""

from typing import Any

from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoModelForCausalLM, AutoModelForImageTextToText


def chat_class(config: Any) -> Any:
    """Most multimodal wrappers are not listed as causal models, though they take text alone as one does."""
    return (
        AutoModelForCausalLM if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING else AutoModelForImageTextToText
    )
