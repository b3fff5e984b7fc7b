"""What an adapter does to one tensor of its base, worked out a block of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quantizer.floats import Floats
from quantizer.tensorfile import StoredTensor

Read = Callable[[StoredTensor], Floats]  # Reads one of the adapter's tensors whole.


@dataclass(frozen=True)
class LowRank:
    """Add `scale * left @ trained`, or the transpose of that."""

    trained: StoredTensor
    left: StoredTensor
    scale: float
    transposed: bool = False
    expert: int = 0  # The columns of `left` belong to each of `experts` in turn.
    experts: int = 1

    def apply(self, block: Floats, rows: range, read: Read) -> Floats:
        left, right = read(self.left)[:, self.expert :: self.experts], read(self.trained)
        if self.transposed:
            left, right = right.T, left.T
        return block + left[rows.start : rows.stop] @ right * self.scale


@dataclass(frozen=True)
class Magnitudes:
    """Give each row the length that DoRA trained for it."""

    trained: StoredTensor

    def apply(self, block: Floats, rows: range, read: Read) -> Floats:
        lengths = np.maximum(np.linalg.norm(block, axis=1), np.finfo(np.float32).tiny)
        scaled: Floats = block / lengths[:, None] * read(self.trained)[rows.start : rows.stop, None]
        return scaled


@dataclass(frozen=True)
class Bias:
    """Add the bias that `lora_bias` trains."""

    trained: StoredTensor
    scale: float

    def apply(self, block: Floats, rows: range, read: Read) -> Floats:
        return block + read(self.trained)[rows.start : rows.stop] * self.scale


@dataclass(frozen=True)
class TokenRows:
    """Replace the rows of some tokens."""

    trained: StoredTensor
    tokens: tuple[int, ...]

    def apply(self, block: Floats, rows: range, read: Read) -> Floats:
        if chosen := [at for at, token in enumerate(self.tokens) if token in rows]:
            block[[self.tokens[at] - rows.start for at in chosen]] = read(self.trained)[chosen]
        return block


Change = LowRank | Magnitudes | Bias | TokenRows


@dataclass(frozen=True)
class MergedTensor(StoredTensor):
    """A stored tensor, with an adapter's changes to it in the order in which they are made."""

    changes: tuple[Change, ...]

    @classmethod
    def of(cls, tensor: StoredTensor, change: Change) -> "MergedTensor":
        earlier = tensor.changes if isinstance(tensor, MergedTensor) else ()
        return cls(tensor.name, tensor.dtype, tensor.shape, tensor.file, tensor.offset, (*earlier, change))
