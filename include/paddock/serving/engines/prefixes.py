"""Cache the keys and values of recent prompts, since a chat's next prompt begins as its last one did."""

from torch import Tensor


class PrefixCache:
    """The cache holds at most `max_bytes`, and forgets the oldest first. Tensors are [..., tokens, size]."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._prompts: list[tuple[list[int], Tensor]] = []

    @property
    def nbytes(self) -> int:
        return sum(held.nbytes for _, held in self._prompts)

    def restore(self, tokens: list[int], into: Tensor) -> int:
        """Copy in the longest known beginning of `tokens`, and return its length."""
        if not self._prompts:
            return 0
        known, held = max(self._prompts, key=lambda prompt: _in_common(prompt[0], tokens))
        length = _in_common(known, tokens)
        into[..., :length, :] = held[..., :length, :]
        return length

    def keep(self, tokens: list[int], held: Tensor) -> None:
        if held.nbytes > self._max_bytes:
            return
        self._prompts = [prompt for prompt in self._prompts if prompt[0] != tokens[: len(prompt[0])]]
        self._prompts.append((list(tokens), held))
        excess = self.nbytes - self._max_bytes
        while excess > 0:
            excess -= self._prompts.pop(0)[1].nbytes


def _in_common(left: list[int], right: list[int]) -> int:
    differences = (place for place, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(differences, min(len(left), len(right)))
