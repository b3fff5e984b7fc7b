"""The options in an adapter_config.json, as far as they decide what merging does."""

import math
import re
from dataclasses import dataclass
from typing import Any

from quantizer.checkpoint import ADAPTER_CONFIG
from quantizer.errors import UnusableModel

MERGE_IT = "Merge it into its base model (PEFT's merge_and_unload) and use the result."

_KINDS = ("LORA", "TRAINABLE_TOKENS")
_NOT_MERGED = ("kasa_config", "layer_replication", "use_bdlora")
_NEVER_MERGED = ("alora_invocation_tokens", "arrow_config")  # What these add depends on the prompt.
# Any other start, such as PiSSA's, changes the base, so the adapter belongs to one that was never published.
_PLAIN_STARTS = ("true", "false", "none", "eva", "gaussian", "mica", "nora", "orthogonal")
_MAX_NAME = 200


@dataclass(frozen=True)
class Options:
    adapter: str  # Its name, for messages.
    settings: dict[str, Any]

    def require_supported(self) -> None:
        settings = self.settings
        if (kind := settings.get("peft_type", "LORA")) not in _KINDS:
            raise UnusableModel(f"{self.adapter} is a {kind} adapter: its peft_type is not LORA.", MERGE_IT)
        if (task := settings.get("task_type")) in ("SEQ_CLS", "TOKEN_CLS", "QUESTION_ANS"):
            raise UnusableModel(
                f"The adapter {self.adapter} has the task_type {task}, so it writes no text.",
                "Use one that was trained as CAUSAL_LM.",
            )
        for option in (*_NOT_MERGED, *_NEVER_MERGED):
            if settings.get(option):
                raise self.unsupported(option)
        if (start := str(settings.get("init_lora_weights")).lower()) not in _PLAIN_STARTS:
            raise UnusableModel(
                f"The adapter {self.adapter} was initialised with {start} (init_lora_weights), "
                "which changes its base.",
                MERGE_IT,
            )

    def unsupported(self, option: str, where: str = "") -> UnusableModel:
        return UnusableModel(
            f"The adapter {self.adapter} sets {option}, which is not supported{where}.",
            "Train it without that option." if option in _NEVER_MERGED else MERGE_IT,
        )

    def scale(self, target: str, rank: int) -> float:
        """Return what the product of the factors is multiplied by, for a layer or a parameter."""
        try:
            patterns = (self.settings.get("alpha_pattern") or {}).items()
            chosen = (alpha for pattern, alpha in patterns if _matches(pattern, target))
            alpha = float(next(chosen, self.settings.get("lora_alpha", 8)))
            return alpha / (math.sqrt(rank) if self.settings.get("use_rslora") else rank)
        except (AttributeError, TypeError, ValueError, ZeroDivisionError, re.error) as error:
            raise UnusableModel(
                f"lora_alpha or alpha_pattern in {ADAPTER_CONFIG} is malformed: {error}.", "Correct it."
            ) from error

    def targets_parameter(self, name: str) -> bool:
        listed = self.settings.get("target_parameters")
        return isinstance(listed, list) and any(f".{name}".endswith(f".{each}") for each in listed)

    def tokens(self, layer: str) -> tuple[int, ...] | None:
        """Return the tokens whose rows of a layer were trained, or None if the options list none."""
        listed = self.settings.get("trainable_token_indices") or self.settings.get("token_indices")
        if isinstance(listed, dict):
            listed = next((each for name, each in listed.items() if layer.endswith(name)), None)
        is_valid = isinstance(listed, list) and all(type(token) is int and token >= 0 for token in listed)
        return tuple(listed or ()) if is_valid else None


def _matches(pattern: str, target: str) -> bool:
    repeats, choices = sum(map(pattern.count, "*+?{")) - pattern.count("(?"), pattern.count("(")
    if (
        max(len(pattern), len(target)) > _MAX_NAME
        or repeats > 2
        or choices > 3
        or re.search(r"\)[*+{]", pattern)
    ):
        raise ValueError(f"{pattern:.80} could take too long to match")
    return bool(re.fullmatch(rf"(.*\.)?({pattern})", target))
