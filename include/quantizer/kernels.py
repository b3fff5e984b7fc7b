"""Round-to-nearest quantization of a block of rows."""

import torch

FP8_MAX = 448.0


def quantize_fp8(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """[rows, columns] -> E4M3 codes [rows, columns], scales [rows, 1]."""
    values = weight.float()
    scales = _scales(values, FP8_MAX, weight.dtype)
    codes = (values / scales.float()).clamp_(-FP8_MAX, FP8_MAX)
    return codes.to(torch.float8_e4m3fn), scales


def quantize_int(weight: torch.Tensor, bits: int, group_size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """[rows, columns] -> codes as bytes [rows, columns * bits / 8], scales [rows, columns / group_size].

    Codes are offset to be unsigned and packed low bits first, so the bytes read as little-endian int32
    are the format's `weight_packed`.
    """
    half = 2 ** (bits - 1)
    groups = weight.float().unflatten(1, (-1, group_size))
    scales = _scales(groups, half - 0.5, weight.dtype)
    codes = (groups / scales.float()).round_().clamp_(-half, half - 1).add_(half).to(torch.uint8).flatten(1)
    if bits == 4:
        codes = codes[:, 0::2] | codes[:, 1::2] << 4
    return codes, scales.squeeze(-1)


def _scales(values: torch.Tensor, largest_code: float, dtype: torch.dtype) -> torch.Tensor:
    """[..., n] -> [..., 1], rounded to the stored type first so that the codes make up for the rounding."""
    scales = (values.abs().amax(-1, keepdim=True) / largest_code).to(dtype)
    return scales.masked_fill_(scales == 0, 1)  # All zeros would otherwise become NaN.
