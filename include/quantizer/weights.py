"""A tensor's bytes, read by range a block of rows at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

from quantizer import floats
from quantizer.errors import UnusableModel
from quantizer.families import is_buffer
from quantizer.sources import Source, cache
from quantizer.tensorfile import StoredTensor, Tensor

READERS = 8  # Blocks that are read, and converted, at once.

_SAMPLES, _SAMPLE_BYTES, _SCAN_BYTES = 24, 2**12, 2**22


@dataclass(frozen=True)
class MergedTensor(StoredTensor):
    """A stored matrix, plus a LoRA adapter's `scale * left @ right`, or the transpose of that."""

    left: StoredTensor
    right: StoredTensor
    scale: float
    transposed: bool


def blocks(tensor: Tensor, size: int) -> Iterator[range]:
    """Split the first dimension so that each block has about `size` bytes, and at least a row."""
    if tensor.count:
        step = max(1, size // tensor.row_bytes)
        yield from (range(start, min(start + step, tensor.rows)) for start in range(0, tensor.rows, step))


def prepare(source: Source, tensor: StoredTensor) -> None:
    """Call it before reading all of a tensor, from one thread only: it may download a file."""
    cache(source, tensor.file)
    if isinstance(tensor, MergedTensor):
        source.fetch(tensor.left.file)  # Every block reads it.


def read_rows(source: Source, tensor: StoredTensor, rows: range) -> bytes:
    length = len(rows) * tensor.row_bytes
    data = source.read(tensor.file, tensor.offset + rows.start * tensor.row_bytes, length)
    if len(data) < length:
        raise UnusableModel(f"{tensor.file} is cut short.", "Upload or copy it again.")
    if not isinstance(tensor, MergedTensor):
        return data
    left, right = _matrix(source, tensor.left), _matrix(source, tensor.right)
    if tensor.transposed:
        left, right = right.T, left.T
    change = left[rows.start : rows.stop] @ right * tensor.scale
    return floats.narrow(floats.widen(data, tensor.dtype) + change.ravel(), tensor.dtype)


def check_finite(source: Source, tensors: Iterable[StoredTensor], *, sample: bool = False) -> None:
    """Refuse NaN and infinite weights. A sample is the start of a few tensors: a diverged run spoils all."""
    weights = [tensor for tensor in tensors if tensor.dtype in floats.FLOATS and not is_buffer(tensor)]
    if sample:
        chosen = weights[:: max(1, len(weights) // _SAMPLES) | 1]  # An odd step meets every kind of tensor.
        parts = [(tensor, rows) for tensor in chosen for rows in islice(blocks(tensor, _SAMPLE_BYTES), 1)]
    else:
        parts = [(tensor, rows) for tensor in weights for rows in blocks(tensor, _SCAN_BYTES)]

    def check(part: tuple[StoredTensor, range]) -> None:
        require_finite(part[0], read_rows(source, *part))

    with ThreadPoolExecutor(READERS) as pool:
        list(pool.map(check, parts))


def require_finite(tensor: Tensor, data: bytes) -> None:
    if not floats.is_finite(data, tensor.dtype):
        raise UnusableModel(
            f"{tensor.name} holds NaN or infinite weights.", "Use a checkpoint from before they diverged."
        )


def _matrix(source: Source, tensor: StoredTensor) -> floats.Floats:
    return floats.widen(read_rows(source, tensor, range(tensor.rows)), tensor.dtype).reshape(tensor.shape)
