"""Write a plan's shards, holding one block of one tensor in memory at a time."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import torch

from quantizer.downloads import release
from quantizer.errors import UnusableModel
from quantizer.kernels import quantize_fp8, quantize_int
from quantizer.plan import Conversion, Plan
from quantizer.sources import Source
from quantizer.tensorfile import StoredTensor, lay_out

BLOCK_BYTES = 2**20

_DTYPES = {"BF16": torch.bfloat16, "F16": torch.float16, "F32": torch.float32}


def write_shards(
    source: Source, plan: Plan, folder: Path, device: str, advance: Callable[[int], None]
) -> Iterator[Path]:
    """Yield each shard as soon as it is whole. `advance` is told of each block of input bytes."""
    target = _open_device(device)
    last_use = {step.source.file: step for conversions in plan.shards.values() for step in conversions}
    for name, conversions in plan.shards.items():
        header, offsets = lay_out(output for conversion in conversions for output in conversion.outputs)
        with (folder / name).open("wb") as shard:
            shard.write(header)
            for conversion in conversions:
                with source.fetch(conversion.source.file).open("rb") as stream:
                    for output, data in _convert(stream, conversion, plan, target, advance):
                        shard.seek(offsets[output])
                        offsets[output] += shard.write(data)
                if conversion is last_use[conversion.source.file]:
                    release(source, conversion.source.file)
        yield folder / name


def _convert(
    stream: BinaryIO, conversion: Conversion, plan: Plan, device: torch.device, advance: Callable[[int], None]
) -> Iterator[tuple[str, bytes | bytearray]]:
    """Yield the next bytes of each output tensor, by name."""
    tensor = conversion.source
    if not conversion.quantized:
        yield from ((tensor.name, block) for block in _blocks(stream, tensor, BLOCK_BYTES, advance))
        return

    codes_name, scales_name, *shape_name = (output.name for output in conversion.outputs)
    rows, columns = tensor.shape
    row_bytes = tensor.nbytes // rows
    for block in _blocks(stream, tensor, max(1, BLOCK_BYTES // row_bytes) * row_bytes, advance):
        weight = torch.frombuffer(block, dtype=_DTYPES[tensor.dtype]).view(-1, columns).to(device)
        if plan.group_size is None:
            codes, scales = quantize_fp8(weight)
        else:
            codes, scales = quantize_int(weight, plan.scheme.bits, plan.group_size)
        if not scales.isfinite().all():
            raise UnusableModel(
                f"{tensor.name} holds NaN or infinite weights.", "Use a checkpoint from before they diverged."
            )
        yield codes_name, _bytes(codes)
        yield scales_name, _bytes(scales)
    yield from ((name, struct.pack("<2q", rows, columns)) for name in shape_name)


def _blocks(
    stream: BinaryIO, tensor: StoredTensor, size: int, advance: Callable[[int], None]
) -> Iterator[bytearray]:
    stream.seek(tensor.offset)
    for start in range(0, tensor.nbytes, size):
        wanted = min(size, tensor.nbytes - start)
        block = bytearray(stream.read(wanted))
        if len(block) < wanted:
            raise UnusableModel(f"{tensor.file} is cut short.", "Upload or copy it again.")
        yield block
        advance(wanted)


def _bytes(tensor: torch.Tensor) -> bytes:
    return tensor.contiguous().view(torch.uint8).cpu().numpy().tobytes()


def _open_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:120]
        raise UnusableModel(f"The device {name!r} cannot be used: {cause}.", "Try cpu or cuda.") from error
