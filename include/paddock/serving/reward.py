"""A sequence classifier as the reward model."""

from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification

from paddock.serving.conversation import Conversation
from paddock.serving.prompts import apply_chat_template, load_tokenizer
from paddock.serving.rendering import by_templates
from paddock.serving.weights import load_model
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter, Templates

MAX_TOKENS = 2048


class ClassifierReward:
    """The reward is the only logit or, where there are several labels, the last one's log-probability."""

    def __init__(self, folder: Path, formatter: Formatter | None) -> None:
        self._model = load_model(AutoModelForSequenceClassification, folder)
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.truncation_side = "left"  # The reply is at the end.
        self._formatter = formatter
        positions = getattr(self._model.config, "max_position_embeddings", MAX_TOKENS)
        self._max_tokens = min(MAX_TOKENS, positions, self._tokenizer.model_max_length)

    @torch.inference_mode()
    def score(self, conversation: Conversation, replies: list[str]) -> list[float]:
        # One at a time: many reward models have no padding token, and a CPU gains little from a batch.
        return [self._score(self._texts(conversation, reply)) for reply in replies]

    def _texts(self, conversation: Conversation, reply: str) -> tuple[str, ...]:
        history = conversation.chat_history
        if isinstance(self._formatter, Templates):
            before = by_templates(conversation, self._formatter)
            return (before + reply if before[-1:].isspace() else f"{before} {reply}",)
        last = history[-1].message if history else conversation.prompt or conversation.memory
        if self._formatter == CHAT_TEMPLATE:
            turns = [{"role": "user", "content": last}, {"role": "assistant", "content": reply}]
            return (apply_chat_template(self._tokenizer, turns),)
        return last, reply

    def _score(self, texts: tuple[str, ...]) -> float:
        inputs = self._tokenizer(
            *texts,
            add_special_tokens=self._formatter != CHAT_TEMPLATE,
            split_special_tokens=self._formatter is None,  # A bare pair is all what people typed.
            truncation=True,
            max_length=self._max_tokens,
            return_tensors="pt",
        )
        logits = self._model(**inputs).logits[0]
        return float(logits[0] if len(logits) == 1 else logits.log_softmax(0)[-1])
