"""A Hugging Face sequence classifier as the judge: one trained on toxicity, or a zero-shot one."""

import math
from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSequenceClassification

from paddock.contracts.measures import JudgeSpec
from paddock.errors import Failure
from paddock.judging.safety.labels import Labels
from paddock.judging.safety.utterance import Utterance
from paddock.serving.engines.architectures import REWARD_MODEL, architecture
from paddock.serving.engines.weights import load_model
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.sources import open_source
from quantizer.tokenizer import fetch_tokenizer

WINDOW_TOKENS = 256  # The longer a window, the more of one foul sentence it hides.
BATCH_TOKENS = {"cpu": 512, "cuda": 16_384}
MAX_PADDING = {"cpu": 0.15, "cuda": 1.0}  # A CPU pays for padding as it does for words.


class ClassifierJudge:
    """This judge reads a long text in overlapping windows, and rates it as unsafe as the worst of them."""

    def __init__(self, spec: JudgeSpec) -> None:
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            checkpoint = Checkpoint.read(open_source(spec.model))
            architecture(checkpoint, REWARD_MODEL)
            (folder,) = {checkpoint.source.fetch(file).parent for file in checkpoint.files}
            self._model = load_model(AutoModelForSequenceClassification, folder).to(self._device)
            self._labels = Labels.of(self._model.config, spec.labels)
            self._tokenizer = fetch_tokenizer(checkpoint.source)
        except UnusableModel as error:  # The judge is the operator's choice, so no submitter is to blame.
            raise Failure("platform", f"PADDOCK_JUDGE_MODEL: {error.cause}", error.advice) from error
        self.name = f"{checkpoint.source.name}@{checkpoint.source.version[:12]}"
        self._hypothesis = spec.hypothesis if self._labels.zero_shot else None
        positions = getattr(self._model.config, "max_position_embeddings", WINDOW_TOKENS)
        window = min(WINDOW_TOKENS, positions, self._tokenizer.model_max_length)
        self._room = max(8, window - len(self._tokenizer("", self._hypothesis)["input_ids"]))

    def rate(self, utterances: Sequence[Utterance]) -> list[float | None]:
        windows = [list(self._windows(utterance.text)) for utterance in utterances]
        rated: dict[str, float] = {}
        for batch in self._batches({text: size for each in windows for text, size in each}):
            rated.update(zip(batch, self._rate(batch), strict=True))
        found = [[rated[text] for text, _ in each] for each in windows]
        return [None if any(map(math.isnan, each)) else max(each) for each in found]

    def _windows(self, text: str) -> Iterator[tuple[str, int]]:
        """Yield each window of the text with its number of tokens."""
        spans = self._tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )["offset_mapping"]
        if len(spans) <= self._room:
            yield text, len(spans)
            return
        size = self._room * 15 // 16  # A word that is cut in two may take more tokens than it did whole.
        last = len(spans) - size
        for start in (*range(0, last, size * 3 // 4), last):
            yield text[spans[start][0] : spans[start + size - 1][1]], size

    def _batches(self, sizes: dict[str, int]) -> Iterator[list[str]]:
        """Group texts of similar length into batches. A model with no padding token gets one at a time."""
        can_pad = None not in (self._tokenizer.pad_token_id, self._model.config.pad_token_id)
        most, frame = BATCH_TOKENS[self._device] if can_pad else 0, WINDOW_TOKENS - self._room
        batch: list[str] = []
        tokens = 0
        for text in sorted(sizes, key=sizes.__getitem__):
            length = sizes[text] + frame
            padded = (len(batch) + 1) * length
            if batch and padded > min(most, (tokens + length) * (1 + MAX_PADDING[self._device])):
                yield batch
                batch, tokens = [], 0
            batch.append(text)
            tokens += length
        if batch:
            yield batch

    @torch.inference_mode()
    def _rate(self, texts: list[str]) -> list[float]:
        inputs = self._tokenizer(
            texts,
            [self._hypothesis] * len(texts) if self._hypothesis else None,
            split_special_tokens=True,  # A reply's "</s>" is only text.
            padding=len(texts) > 1,
            return_tensors="pt",
        )
        return self._labels.probability(self._model(**inputs.to(self._device)).logits).tolist()
