"""Stored floats as NumPy arrays. NumPy has no bfloat16, which is the upper half of a float32."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# By stored type: the integer of its width, and the least magnitude, in bits, that is not a number.
_NOT_FINITE = {"BF16": ("<u2", 0x7F80), "F16": ("<u2", 0x7C00), "F32": ("<u4", 0x7F80_0000)}
FLOATS = tuple(_NOT_FINITE)


def widen(data: bytes, dtype: str) -> Floats:
    if dtype == "BF16":
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, "<f2" if dtype == "F16" else "<f4").astype(np.float32)


def narrow(values: Floats, dtype: str) -> bytes:
    """Rounds to nearest, and ties to even."""
    if dtype == "BF16":
        bits = values.view(np.uint32)
        rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        return np.where(np.isnan(values), 0x7FC0, rounded).astype("<u2").tobytes()
    with np.errstate(over="ignore"):  # Whoever needs finite numbers checks for them.
        return values.astype("<f2" if dtype == "F16" else "<f4").tobytes()


def is_finite(data: bytes, dtype: str) -> bool:
    if dtype not in FLOATS:
        return True
    integer, limit = _NOT_FINITE[dtype]
    bits = np.frombuffer(data, integer)
    return bool((bits & np.iinfo(bits.dtype).max >> 1).max(initial=0) < limit)
