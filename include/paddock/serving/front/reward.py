"""A sequence classifier as the reward model."""

import math
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from paddock.contracts.conversation import Conversation
from paddock.contracts.service import ServiceSpec
from paddock.serving.engines.weights import load_model
from paddock.serving.front.guard import Guard
from paddock.serving.front.prompts import apply_chat_template
from paddock.serving.front.rendering import by_templates
from paddock.store.folder import path_of
from paddock.submission.formatter import Formatter, Templates
from quantizer.errors import UnusableModel
from quantizer.tokenizer import load_tokenizer

MAX_TOKENS = 2048


def open_reward(spec: ServiceSpec) -> "ClassifierReward | None":
    """Load the reward that a service's spec names, if it names one."""
    return ClassifierReward(path_of(spec.reward_uri), spec.reward_formatter) if spec.reward_uri else None


class ClassifierReward:
    """The reward is the last logit or, where labels exclude each other, the last one's log-probability."""

    def __init__(self, folder: Path, formatter: Formatter | None) -> None:
        self._model = load_model(AutoModelForSequenceClassification, folder)
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.truncation_side = "left"  # The reply is at the end.
        self._formatter = formatter
        self._guard = Guard(self._tokenizer)
        self._max_tokens = min(MAX_TOKENS, _positions(self._model), self._tokenizer.model_max_length)
        # What the tokenizer puts around a text, such as [CLS] and [SEP].
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        added, tokens = probe["special_tokens_mask"], probe["input_ids"]
        self._opening, self._closing = tokens[: added.index(0)], tokens[len(added) - added[::-1].index(0) :]

    @torch.inference_mode()
    def score(self, conversation: Conversation, replies: list[str]) -> list[float]:
        # One at a time: many reward models have no padding token, and a CPU gains little from a batch.
        return [self._score(self._inputs(conversation, reply)) for reply in replies]

    def _inputs(self, conversation: Conversation, reply: str) -> dict[str, list[int]]:
        history, guard = conversation.chat_history, self._guard
        if isinstance(self._formatter, Templates):
            before = by_templates(guard.conversation(conversation), self._formatter)
            tokens = guard.encode(before + ("" if before[-1:].isspace() else " ") + guard.text(reply)).tokens
            if tokens[: len(self._opening)] == self._opening:  # The template has its own BOS.
                tokens = tokens[len(self._opening) :]
            room = self._max_tokens - len(self._opening) - len(self._closing)
            return {"input_ids": self._opening + tokens[-room:] + self._closing}
        last = history[-1].message if history else conversation.prompt or conversation.memory
        if self._formatter:
            turns = [{"role": "user", "content": guard.text(last)}]
            turns += [{"role": "assistant", "content": guard.text(reply)}]
            tokens = guard.encode(apply_chat_template(self._tokenizer, turns)).tokens
            return {"input_ids": tokens[-self._max_tokens :]}
        return dict(
            self._tokenizer(
                last, reply, split_special_tokens=True, truncation=True, max_length=self._max_tokens
            )
        )

    def _score(self, inputs: dict[str, list[int]]) -> float:
        logits = self._model(**{name: torch.tensor([row]) for name, row in inputs.items()}).logits[0]
        apart = self._model.config.problem_type in ("regression", "multi_label_classification")
        reward = float(logits[-1] if apart or len(logits) == 1 else logits.log_softmax(0)[-1])
        if not math.isfinite(reward):
            raise UnusableModel("The reward model's score is NaN or infinite.", "Name another reward_repo.")
        return reward


def _positions(model: Any) -> int:
    """Return how many tokens the model can read."""
    declared = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        declared -= padding + 1  # RoBERTa and its kin count positions from after the padding's.
    return declared if declared > 0 else MAX_TOKENS
