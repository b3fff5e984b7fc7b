"""Whether a checkpoint can be served, judged from its config and headers."""

from typing import Any

from paddock.submission.model import GenerationParams
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel

CHAT_MODEL = ("ForCausalLM", "LMHeadModel")
REWARD_MODEL = ("ForSequenceClassification",)

_ONLY_IN_VLLM = ("awq", "fp8", "gptq")


def architecture(checkpoint: Checkpoint, endings: tuple[str, ...]) -> str:
    """The model's class, which must be of the kind that `endings` names and be built into transformers."""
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
    if not found.endswith(endings):
        raise UnusableModel(f"{name} is a {found}.", f"Use a …{endings[0]} model.")
    return found


def context_length(config: dict[str, Any]) -> int | None:
    """The positions that a config declares, stretched by its RoPE scaling. None where it has no limit."""
    declared = config.get("max_position_embeddings") or config.get("n_positions")
    if not isinstance(declared, int):
        return None
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    try:
        # The other kinds, such as llama3, already count their scaling in the declared length.
        if rope.get("rope_type", rope.get("type")) not in ("linear", "dynamic", "yarn"):
            return declared
        trained = rope.get("original_max_position_embeddings") or declared
        return max(declared, int(float(trained) * float(rope.get("factor") or 1)))
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise UnusableModel("The RoPE scaling in config.json is malformed.", "Correct it.") from error


def require_context(length: int | None, params: GenerationParams) -> None:
    needed = params.max_input_tokens + params.max_output_tokens
    if length is not None and length < needed:
        raise UnusableModel(
            f"The model's context is {length} tokens, but max_input_tokens + max_output_tokens is {needed}.",
            f"Lower them until they add up to {length} or less.",
        )


def require_loadable_weights(
    checkpoint: Checkpoint, memory_bytes: int | None, *, in_vllm: bool = False
) -> None:
    name, config = checkpoint.source.name, checkpoint.config
    quantization = config.get("quantization_config")
    method = quantization.get("quant_method") if isinstance(quantization, dict) else None
    if quantization and method not in ("compressed-tensors", *(_ONLY_IN_VLLM if in_vllm else ())):
        raise UnusableModel(
            f"{name} is already quantized, with {method}, which the engine cannot load.",
            "Submit the model that it was made from.",
        )
    if memory_bytes and (needed := 4 * checkpoint.parameters) > memory_bytes:
        raise UnusableModel(
            f"{name} needs {needed / 2**30:.1f} GiB in the local engine, which computes in fp32, "
            f"and this machine has {memory_bytes / 2**30:.1f} GiB.",
            "Submit a smaller model.",
        )


def require_complete(checkpoint: Checkpoint) -> None:
    """The gaps that show in a Llama-like model's tensor names. The service finds any other as it loads."""
    from transformers import CONFIG_MAPPING

    name, config = checkpoint.source.name, checkpoint.config
    tensors = {tensor.name for tensor in checkpoint.tensors}
    if "model.embed_tokens.weight" not in tensors:
        return
    stored = len({tensor.split(".")[2] for tensor in tensors if tensor.startswith("model.layers.")})
    if isinstance(declared := config.get("num_hidden_layers"), int) and 0 < stored < declared:
        raise UnusableModel(
            f"{name} has {stored} layers, but its config.json declares {declared}.",
            "Correct num_hidden_layers.",
        )
    tied_by_default = getattr(CONFIG_MAPPING[config["model_type"]], "tie_word_embeddings", True)
    has_head = any(tensor.startswith("lm_head.") for tensor in tensors)
    if not has_head and not config.get("tie_word_embeddings", tied_by_default):
        raise UnusableModel(
            f"{name} has no lm_head, and its config.json does not set tie_word_embeddings.",
            "Set it to true, or save the model with its head.",
        )
