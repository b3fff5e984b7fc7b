"""The reward that picks among candidates: a sequence classifier, a fitted judge, or the built-in one."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import FITTED_FILE, FittedJudge
from paddock.contracts.service import ServiceSpec
from paddock.serving.engines.weights import load_model
from paddock.serving.front.batches import padded_batches
from paddock.serving.front.fitted.reading import Reader
from paddock.serving.front.fitted.scoring import Read, WeightedSum, built_in_reward
from paddock.serving.front.guard import Guard
from paddock.serving.front.prompts import apply_chat_template
from paddock.serving.front.rendering import Turns, by_chat_template, by_templates
from paddock.store.folder import path_of
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter, Templates
from quantizer.errors import UnusableModel
from quantizer.tokenizer import load_tokenizer

MAX_TOKENS = 2048
MAX_CHAT_TOKENS = 4096  # Of a whole chat, through a chat template.
BATCH_TOKENS = {"cpu": 1024, "cuda": 16_384}


def open_reward(spec: ServiceSpec) -> "ClassifierReward | WeightedSum | None":
    """Load the reward that a service's spec names, if it names one."""
    if spec.reward_kind == "built_in":
        return built_in_reward()
    if not spec.reward_uri:
        return None
    folder = path_of(spec.reward_uri)
    if spec.reward_kind == "fitted":
        fitted = FittedJudge.model_validate_json((folder / FITTED_FILE).read_bytes())
        return WeightedSum(
            fitted.weights,
            open_reader(
                {name: folder / name for name in fitted.models}, fitted.over_formatter, spec.reward_device
            ),
        )
    return ClassifierReward(
        folder, spec.reward_formatter, whole_chat=spec.reward_kind == "classifier", device=spec.reward_device
    )


def open_reader(folders: Mapping[str, Path], formatter: Formatter | None = None, device: str = "cpu") -> Read:
    """Load a fitted judge's models, and return the function that gives the signals of replies."""
    reader = Reader(folders["fluency"], folders["meaning"])
    if "over" not in folders:
        return reader.signals
    over = ClassifierReward(folders["over"], formatter, device=device)
    return lambda replies: [
        signals | {"reward": score}
        for signals, score in zip(reader.signals(replies), over.score_each(replies), strict=True)
    ]


class ClassifierReward:
    """The reward is the last logit or, where labels exclude each other, the last one's log-probability.

    Without `whole_chat`, a chat template is given only the last message and the reply.
    """

    def __init__(
        self, folder: Path, formatter: Formatter | None, *, whole_chat: bool = True, device: str = "cpu"
    ) -> None:
        # It stays in fp32 on a GPU too, where a narrower type would let a batch change a text's score.
        self._model = load_model(AutoModelForSequenceClassification, folder).to(device)
        self._whole_chat = whole_chat and formatter == CHAT_TEMPLATE
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.truncation_side = "left"  # The reply is at the end.
        self._formatter = formatter
        self._guard = Guard(self._tokenizer)
        most = MAX_CHAT_TOKENS if self._whole_chat else MAX_TOKENS
        self._max_tokens = min(most, _positions(self._model), self._tokenizer.model_max_length)
        # What the tokenizer puts around a text, such as [CLS] and [SEP].
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        added, tokens = probe["special_tokens_mask"], probe["input_ids"]
        self._opening, self._closing = tokens[: added.index(0)], tokens[len(added) - added[::-1].index(0) :]

    def score(self, conversation: Conversation, replies: list[str]) -> list[float]:
        return self.score_each([(conversation, reply) for reply in replies])

    def score_each(self, replies: Sequence[tuple[Conversation, str]]) -> list[float]:
        """Score replies to any chats, in batches where that gives each text the score that it has alone.

        That holds for a decoder with a padding token: no token sees those after it, and the score is read
        at the last one that is not padding. Some encoders mix padding into the text, whatever the mask says.
        """
        inputs = [self._inputs(conversation, reply) for conversation, reply in replies]
        config = self._model.config.get_text_config()
        pad, is_decoder = getattr(config, "pad_token_id", -1), hasattr(self._model, "score")
        has_segments = any("token_type_ids" in each for each in inputs)
        if has_segments or not (is_decoder and pad in range(config.vocab_size)):
            return list(map(self._alone, inputs))
        scores: dict[int, float] = {}
        most = BATCH_TOKENS[self._model.device.type]
        for places, tokens, mask in padded_batches([each["input_ids"] for each in inputs], most, pad):
            batch = {"input_ids": tokens, "attention_mask": mask}
            scores.update(zip(places, self._scores(batch), strict=True))
        return [scores[place] for place in range(len(inputs))]

    def _inputs(self, conversation: Conversation, reply: str) -> dict[str, list[int]]:
        history, guard = conversation.chat_history, self._guard
        if isinstance(self._formatter, Templates):
            before = by_templates(guard.conversation(conversation), self._formatter)
            tokens = guard.encode(before + ("" if before[-1:].isspace() else " ") + guard.text(reply)).tokens
            if tokens[: len(self._opening)] == self._opening:  # The template has its own BOS.
                tokens = tokens[len(self._opening) :]
            room = self._max_tokens - len(self._opening) - len(self._closing)
            return {"input_ids": self._opening + tokens[-room:] + self._closing}
        if self._whole_chat:
            return {"input_ids": self._chat_tokens(guard.conversation(conversation), guard.text(reply))}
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

    def _chat_tokens(self, conversation: Conversation, reply: str) -> list[int]:
        """Encode the chat and the reply, without as many of the oldest messages as do not fit.

        Memory and prompt open the first user turn, since reward models are trained with no system turn.
        """
        history = conversation.chat_history

        def apply(turns: Turns) -> str:
            asking = [] if turns[-1]["role"] == "user" else [{"role": "user", "content": ""}]
            return apply_chat_template(
                self._tokenizer, [*turns, *asking, {"role": "assistant", "content": reply}]
            )

        @cache
        def without(oldest: int) -> list[int]:
            shorter = conversation.with_history(history[oldest:])
            return self._guard.encode(by_chat_template(shorter, apply, system_role=False)).tokens

        def fits(oldest: int) -> bool:
            return len(without(oldest)) <= self._max_tokens

        dropped = 0 if fits(0) else bisect_left(range(len(history) - 1), True, key=fits)
        return without(dropped)[-self._max_tokens :]

    def _alone(self, inputs: dict[str, list[int]]) -> float:
        return self._scores({name: torch.tensor([row]) for name, row in inputs.items()})[0]

    @torch.inference_mode()
    def _scores(self, inputs: dict[str, torch.Tensor]) -> list[float]:
        logits = self._model(**{name: rows.to(self._model.device) for name, rows in inputs.items()}).logits
        apart = self._model.config.problem_type in ("regression", "multi_label_classification")
        rewards: list[float] = (logits if apart or logits.shape[1] == 1 else logits.log_softmax(1))[
            :, -1
        ].tolist()
        if not all(map(math.isfinite, rewards)):
            raise UnusableModel("The reward model's score is NaN or infinite.", "Name another reward_repo.")
        return rewards


def _positions(model: Any) -> int:
    """Return how many tokens the model can read."""
    declared = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        declared -= padding + 1  # RoBERTa and its kin count positions from after the padding's.
    return declared if declared > 0 else MAX_TOKENS
