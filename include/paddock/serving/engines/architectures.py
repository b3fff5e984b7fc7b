"""Check that a model is of a kind that Paddock loads, to chat or to judge."""

from typing import Any

from quantizer import families
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel

CHAT_MODEL = ("ForCausalLM", "LMHeadModel")
REWARD_MODEL = ("ForSequenceClassification",)


def architecture(checkpoint: Checkpoint, endings: tuple[str, ...]) -> str:
    """Return the name of the model's class.

    It must be built into transformers, and end in one of `endings`.
    """
    import transformers

    name, config = checkpoint.source.name, checkpoint.config
    listed = config.get("architectures")
    found = str(listed[0]) if isinstance(listed, list) and listed else "model that names no architecture"
    known_type = str(config.get("model_type")) in transformers.CONFIG_MAPPING
    if "auto_map" in config and not (known_type and found in dir(transformers)):
        raise UnusableModel(
            f"{name} needs remote code, which Paddock never runs.",
            "Use a version of it in an architecture that transformers has built in.",
        )
    if not known_type:
        raise UnusableModel(
            f"{name} has the model_type {config.get('model_type')!r}, which transformers does not know.",
            "Check config.json, or upgrade transformers.",
        )
    is_wrapper = families.is_multimodal(config) and found.endswith("ForConditionalGeneration")
    if not found.endswith(endings) and not (endings == CHAT_MODEL and is_wrapper and _takes_text(config)):
        raise UnusableModel(f"{name} is a {found}.", f"Use a …{endings[0]} model.")
    return found


def _takes_text(config: dict[str, Any]) -> bool:
    from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES as KNOWN

    return config["model_type"] in KNOWN and not families.text_config(config).get("is_encoder_decoder")
