"""Group texts of like length, so that a model reads several at once with little padding."""

from collections.abc import Iterator, Sequence

import torch


def padded_batches(
    texts: Sequence[Sequence[int]], most_tokens: int, pad: int = 0
) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
    """Yield each batch's places in `texts`, its tokens and its attention mask.

    The padding is on the right, where it moves no token's position. A text over `most_tokens` goes alone.
    """
    waiting = sorted(range(len(texts)), key=lambda place: -len(texts[place]))
    while waiting:
        width = len(texts[waiting[0]])
        fitting = waiting[: max(most_tokens // width, 1)]
        places = [place for place in fitting if len(texts[place]) >= 0.8 * width]
        waiting = waiting[len(places) :]
        tokens = torch.tensor([[*texts[place], *[pad] * (width - len(texts[place]))] for place in places])
        lengths = torch.tensor([len(texts[place]) for place in places])
        yield places, tokens, (torch.arange(width) < lengths[:, None]).long()
