"""The local engine: transformers on the CPU."""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, PreTrainedTokenizerBase

from paddock.serving.sampling import draw, probabilities
from paddock.serving.weights import load_model
from paddock.submission.model import GenerationParams


class TransformersEngine:
    """Runs the prompt once for all candidates, and drops each from the batch as it finishes."""

    def __init__(self, folder: Path, tokenizer: PreTrainedTokenizerBase, end_tokens: list[int]) -> None:
        self.model = load_model(AutoModelForCausalLM, folder)
        self._tokenizer = tokenizer
        self._end_tokens = set(end_tokens)

    def is_ready(self) -> bool:
        return True

    @torch.inference_mode()
    def generate(self, tokens: list[int], params: GenerationParams) -> list[str]:
        output = self.model(torch.tensor([tokens]), use_cache=True, logits_to_keep=1)
        cache = output.cache
        cache.batch_repeat_interleave(params.candidates)
        logits = output.logits[:, -1].expand(params.candidates, -1)
        counts = torch.zeros_like(logits)
        replies: list[list[int]] = [[] for _ in range(params.candidates)]
        running = replies

        while True:
            chosen = draw(probabilities(logits, counts, params))
            counts[torch.arange(len(running)), chosen] += 1
            rows = [
                row
                for row, (reply, token) in enumerate(zip(running, chosen.tolist(), strict=True))
                if self._extend(reply, token, params)
            ]
            if not rows:
                return [self._text(tokens, reply) for reply in replies]
            if len(rows) < len(running):
                cache.batch_select_indices(torch.tensor(rows))
                running, chosen, counts = [running[row] for row in rows], chosen[rows], counts[rows]
            logits = self.model(chosen[:, None], cache=cache, use_cache=True).logits[:, -1]

    def _extend(self, reply: list[int], token: int, params: GenerationParams) -> bool:
        """Add a token to a reply, and say whether the reply goes on."""
        if token in self._end_tokens:
            return False
        reply.append(token)
        text = self._decode(reply)
        return len(reply) < params.max_output_tokens and not any(
            word in text for word in params.stopping_words
        )

    def _text(self, prompt: list[int], reply: list[int]) -> str:
        # Alone, a SentencePiece reply would lose its opening space, which a stopping word may hold.
        before, whole = self._decode(prompt[-1:]), self._decode(prompt[-1:] + reply)
        return whole.removeprefix(before) if whole.startswith(before) else self._decode(reply)

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))
