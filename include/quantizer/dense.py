"""A checkpoint's weights as fp32 tensors, one at a time, with quantized ones expanded."""

import math
from concurrent.futures import ThreadPoolExecutor

import torch

from quantizer import families
from quantizer.checkpoint import Checkpoint
from quantizer.kernels import DTYPES
from quantizer.tensorfile import StoredTensor
from quantizer.weights import READERS, blocks, prepare, read_rows

_BLOCK_BYTES = 8 * 2**20
_DTYPES = DTYPES | {"F64": torch.float64, "F8_E4M3": torch.float8_e4m3fn, "I32": torch.int32}
_DTYPES |= {"I64": torch.int64, "I8": torch.int8, "U8": torch.uint8, "BOOL": torch.bool}


class DenseWeights:
    """It reads what `Scheme.stored` describes, and shares no arithmetic with the kernels that wrote it."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self._source, self._device = checkpoint.source, device
        self._stored = {each.name: each for each in checkpoint.tensors if not families.is_buffer(each)}
        self.names = [
            name.removesuffix("_packed")
            for name in self._stored
            if not name.endswith((".weight_scale", ".weight_shape"))
        ]

    def read(self, name: str) -> torch.Tensor:
        if f"{name}_scale" not in self._stored:
            return self._read(self._stored[name])
        if name in self._stored:
            codes = self._read(self._stored[name])
        else:
            _, columns = self._read(self._stored[f"{name}_shape"]).tolist()
            codes = _unpack(self._read(self._stored[f"{name}_packed"]), columns)
        scales = self._read(self._stored[f"{name}_scale"])
        return codes.view(scales.numel(), -1).mul_(scales.view(-1, 1)).view(codes.shape)

    def _read(self, tensor: StoredTensor) -> torch.Tensor:
        stored = _DTYPES[tensor.dtype]
        dtype = torch.float32 if stored.is_floating_point else stored
        result = torch.empty(tensor.rows, math.prod(tensor.shape[1:]), dtype=dtype, device=self._device)

        def fill(rows: range) -> None:
            block = torch.frombuffer(bytearray(read_rows(self._source, tensor, rows)), dtype=stored)
            result[rows.start : rows.stop] = block.view(len(rows), -1).to(self._device)

        prepare(self._source, tensor)
        with ThreadPoolExecutor(READERS) as pool:
            list(pool.map(fill, blocks(tensor, _BLOCK_BYTES)))
        return result.view(tensor.shape)


def _unpack(packed: torch.Tensor, columns: int) -> torch.Tensor:
    """int32 [rows, columns * bits / 32] -> signed codes [rows, columns]."""
    bits = 32 * packed.shape[1] // columns
    shifts = torch.arange(0, 32, bits, dtype=torch.int32, device=packed.device)
    return (packed[..., None] >> shifts).bitwise_and_(2**bits - 1).flatten(1).float().sub_(2 ** (bits - 1))
