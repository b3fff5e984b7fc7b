"""Load a model from a folder for the CPU."""

import warnings
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, CompressedTensorsConfig

from quantizer.auto import chat_class, with_own_kernels
from quantizer.errors import UnusableModel


def load_model(auto_class: Any, folder: Path) -> Any:
    """Load in fp32, which most CPUs run several times as fast as bf16. Quantized weights are expanded."""
    options: dict[str, Any] = {}
    config = with_own_kernels(AutoConfig.from_pretrained(folder, trust_remote_code=False))
    if auto_class is AutoModelForCausalLM:
        auto_class = chat_class(config)
    if getattr(config, "quantization_config", None):
        options["quantization_config"] = CompressedTensorsConfig(dequantize=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You passed `quantization_config`")
        model, report = auto_class.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            use_safetensors=True,
            use_kernels=False,  # They would be fetched from the Hub and run.
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **options,
        )
    # transformers fills what is missing with random numbers, and the model would be served as noise.
    if wrong := sorted([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]):
        raise UnusableModel(
            f"The weights do not match config.json: {len(wrong)} tensor(s) are missing or of another shape, "
            f"such as {wrong[0]}.",
            "Save the model again with save_pretrained().",
        )
    return model.eval()
