"""Safetensors headers: read without touching the data, and written before there is any.

The safetensors library maps a whole file to read it and needs every tensor in memory to write one.
"""

import json
import math
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from quantizer.errors import UnusableModel

MAX_HEADER_BYTES = 100_000_000  # The format's own limit.
_MAX_DIMENSIONS = 32

ITEM_BYTES = {
    **dict.fromkeys(("BOOL", "U8", "I8", "F8_E4M3", "F8_E5M2", "F8_E8M0"), 1),
    **dict.fromkeys(("U16", "I16", "F16", "BF16"), 2),
    **dict.fromkeys(("U32", "I32", "F32"), 4),
    **dict.fromkeys(("U64", "I64", "F64"), 8),
}


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.count * ITEM_BYTES[self.dtype]

    @property
    def rows(self) -> int:
        return self.shape[0] if self.shape else 1

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * ITEM_BYTES[self.dtype]


@dataclass(frozen=True)
class StoredTensor(Tensor):
    file: str
    offset: int  # From the start of the file.


def read_header(file: str, read: Callable[[int, int], bytes]) -> list[StoredTensor]:
    """List a file's tensors in stored order, given a function that reads `(offset, length)` from it."""
    try:
        (length,) = struct.unpack("<Q", read(0, 8))
        if not 0 < length <= MAX_HEADER_BYTES:
            raise ValueError("its first bytes are not a header's length")
        entries = json.loads(read(8, length))
        entries.pop("__metadata__", None)
        tensors = [_stored(name, entry, file, 8 + length) for name, entry in entries.items()]
        tensors.sort(key=lambda tensor: (tensor.offset, tensor.nbytes))
        for first, second in pairwise(tensors):
            if first.offset + first.nbytes > second.offset:
                raise ValueError(f"{first.name} and {second.name} overlap")
    except (struct.error, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UnusableModel(
            f"{file} is not a safetensors file ({error}).",
            "Save or download it again; a clone made without Git LFS holds pointers, not weights.",
        ) from error
    return tensors


def _stored(name: str, entry: dict[str, list[int]], file: str, data_start: int) -> StoredTensor:
    start, end = entry["data_offsets"]
    if not (isinstance(entry["shape"], list) and len(entry["shape"]) <= _MAX_DIMENSIONS):
        raise ValueError(f"{name} has an impossible shape")
    if not all(type(number) is int and 0 <= number < 2**63 for number in (start, end, *entry["shape"])):
        raise ValueError(f"{name} has an impossible shape or offset")
    tensor = StoredTensor(name, str(entry["dtype"]), tuple(entry["shape"]), file, data_start + start)
    if tensor.dtype not in ITEM_BYTES:
        raise ValueError(f"{name} has the unknown type {tensor.dtype}")
    if tensor.nbytes != end - start:
        raise ValueError(f"the size of {name} does not match its shape")
    return tensor


def lay_out(tensors: Iterable[Tensor]) -> tuple[bytes, dict[str, int]]:
    """Return a file's header, and the offset at which each tensor's data belongs."""
    entries, starts, position = {}, {}, 0
    # Widest types first, so that every tensor is aligned for those who map the file.
    for tensor in sorted(tensors, key=lambda tensor: -ITEM_BYTES[tensor.dtype]):
        span = [position, position + tensor.nbytes]
        entries[tensor.name] = {"dtype": tensor.dtype, "shape": tensor.shape, "data_offsets": span}
        starts[tensor.name], position = span
    text = json.dumps({"__metadata__": {"format": "pt"}, **entries}, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    header = struct.pack("<Q", len(text)) + text
    return header, {name: len(header) + start for name, start in starts.items()}
