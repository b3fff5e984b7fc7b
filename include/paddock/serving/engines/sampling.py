"""Choose each candidate's next token. The order of the steps is vLLM's, so both engines sample alike."""

import torch

from paddock.submission.model import GenerationParams
from quantizer.errors import UnusableModel

_GREEDY_BELOW = 1e-5


def penalize_repetition(logits: torch.Tensor, seen: torch.Tensor, penalty: float) -> torch.Tensor:
    """Make each candidate's `seen` tokens, [candidates, length], less likely.

    Call it before `probabilities`.
    """
    own = logits.gather(1, seen)
    return logits.scatter(1, seen, torch.where(own > 0, own / penalty, own * penalty))


def probabilities(logits: torch.Tensor, counts: torch.Tensor, params: GenerationParams) -> torch.Tensor:
    """Turn logits into each token's probability.

    `counts` says how often each reply has used each token. All tensors are [candidates, vocabulary].
    """
    # argmax would pass a NaN off as a token. Only the maximum is checked, since -inf may rule a token out.
    _require_finite(logits.amax(1))
    if params.frequency_penalty or params.presence_penalty:
        logits = logits - params.frequency_penalty * counts - params.presence_penalty * (counts > 0)
    if params.temperature < _GREEDY_BELOW:
        return torch.zeros_like(logits).scatter_(1, logits.argmax(1, keepdim=True), 1.0)

    # Keeping the top k first leaves little to sort and sum.
    top, tokens = logits.topk(min(params.top_k or logits.shape[1], logits.shape[1]))
    chances = (top / params.temperature).softmax(1)
    chances = _normalized(chances * (chances >= params.min_p * chances[:, :1]))
    if params.top_p < 1:
        chances = _normalized(chances * (chances.cumsum(1) - chances < params.top_p))
    return torch.zeros_like(logits).scatter_(1, tokens, chances)


def draw(chances: torch.Tensor, generator: torch.Generator | None = None) -> torch.Tensor:
    """Draw one token for each candidate: [candidates, vocabulary] -> [candidates].

    `multinomial` is not used, because it draws a random number for every token of the vocabulary.
    """
    cumulative = chances.cumsum(1)
    _require_finite(cumulative[:, -1])
    points = (1 - torch.rand(len(chances), 1, generator=generator)) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, points).squeeze(1)


def _require_finite(values: torch.Tensor) -> None:
    if not values.isfinite().all():
        raise UnusableModel(
            "The model's logits are NaN or infinite.", "Use a checkpoint from before they diverged."
        )


def _normalized(chances: torch.Tensor) -> torch.Tensor:
    return chances / chances.sum(1, keepdim=True)
