"""Quantization of a block of rows in torch: the reference, and what runs on a GPU."""

import torch

from quantizer.errors import UnusableModel
from quantizer.schemes import ERROR_UNITS, PEAK_CODES, Scheme
from quantizer.schemes import FP8_MAX as FP8_MAX

DTYPES = {"BF16": torch.bfloat16, "F16": torch.float16, "F32": torch.float32}


def quantize_block(
    data: bytes, dtype: str, columns: int, scheme: Scheme, group_size: int | None, device: torch.device
) -> tuple[bytes, bytes]:
    """Stored rows -> their codes and their scales, as stored."""
    weight = torch.frombuffer(bytearray(data), dtype=DTYPES[dtype]).view(-1, columns).to(device)
    if group_size is None:
        codes, scales = quantize_fp8(weight)
    else:
        codes, scales = quantize_int(weight, scheme.bits, group_size, searched=scheme.searched)
    return _bytes(codes), _bytes(scales)


def quantize_fp8(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """[rows, columns] -> E4M3 codes [rows, columns], scales [rows, 1]."""
    values = weight.float()
    scales = _scales(_peaks(values), FP8_MAX, weight.dtype)
    codes = (values / scales.float()).clamp_(-FP8_MAX, FP8_MAX)
    return codes.to(torch.float8_e4m3fn), scales


def quantize_int(
    weight: torch.Tensor, bits: int, group_size: int, *, searched: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    """[rows, columns] -> codes as bytes [rows, columns * bits / 8], scales [rows, columns / group_size].

    Codes are offset to be unsigned and packed low bits first, so the bytes read as little-endian int32
    are the format's `weight_packed`. Only 4 bits can be `searched`.
    """
    half = 2 ** (bits - 1)
    groups = weight.float().unflatten(1, (-1, group_size))
    scales = _search(groups, weight.dtype) if searched else _scales(_peaks(groups), half - 0.5, weight.dtype)
    codes = (groups / scales.float()).round_().clamp_(-half, half - 1).add_(half).to(torch.uint8).flatten(1)
    if bits == 4:
        codes = codes[:, 0::2] | codes[:, 1::2] << 4
    return codes, scales.squeeze(-1)


def open_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:120]
        raise UnusableModel(f"The device {name!r} cannot be used: {cause}.", "Try cpu or cuda.") from error


def _search(groups: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """[..., n] -> [..., 1]: the best of the scales that give the largest weight one of `PEAK_CODES`."""
    peaks = _peaks(groups)
    peaks = torch.where(groups.amax(-1, keepdim=True) == peaks, peaks, -peaks)
    shares = groups / peaks.masked_fill(peaks == 0, 1)
    errors = []
    for code in PEAK_CODES:
        steps = shares * code
        misses = steps - steps.round().clamp_(-8, 7)
        errors.append((misses * misses * (ERROR_UNITS * 64 / code**2)).int().sum(-1, keepdim=True))
    return _scales(peaks, groups.new_tensor(PEAK_CODES)[torch.stack(errors, -1).argmin(-1)], dtype)


def _peaks(values: torch.Tensor) -> torch.Tensor:
    return values.abs().amax(-1, keepdim=True)


def _scales(peaks: torch.Tensor, code: float | torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Those that give each peak that code, rounded to the stored type so that the codes make up for it."""
    # CUDA divides by a plain number through its reciprocal, which rounds differently.
    scales = (peaks / torch.as_tensor(code, device=peaks.device)).to(dtype)
    return scales.masked_fill_(scales == 0, 1)  # All zeros would otherwise become NaN.


def _bytes(tensor: torch.Tensor) -> bytes:
    return tensor.contiguous().view(torch.uint8).cpu().numpy().tobytes()
