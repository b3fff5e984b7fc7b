"""Faster linear layers for x86. A step reads every weight for a few rows, so smaller weights are faster."""

import warnings

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from paddock.contracts.service import Precision

_KERNELS = torch.ops.quantized
_INPUT_STEPS = 63  # Seven bits: with eight, AVX2 overflows as it adds pairs of products.


class Fp16Linear(nn.Module):
    """Stores fp16, which has three more bits of precision than bf16, and computes in fp32."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._packed = _KERNELS.linear_prepack_fp16(weight, bias)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _KERNELS.linear_dynamic_fp16(inputs, self._packed)
        return outputs


class Int8Linear(nn.Module):
    """Computes in int8. Each token has its own scale, so a reply does not depend on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        scales = _peaks(weight)[:, 0] / 127
        with warnings.catch_warnings(action="ignore"):  # torch deprecates the dtype that its kernel takes.
            codes = torch.quantize_per_channel(
                weight, scales, torch.zeros_like(scales).long(), 0, torch.qint8
            )
        self._packed = _KERNELS.linear_prepack(codes, None)
        self._bias = bias

    def forward(self, inputs: Tensor) -> Tensor:
        peaks = _peaks(inputs)
        outputs: Tensor = _KERNELS.linear_with_input_q_dq_qweight_dq_output_fp32(
            inputs / peaks, 1 / _INPUT_STEPS, _INPUT_STEPS + 1, self._packed
        ).mul_(peaks)
        return outputs if self._bias is None else outputs.add_(self._bias)


@torch.no_grad()
def pack_linears(model: nn.Module, precision: Precision) -> None:
    """Replace the model's linear layers, which then have no `weight`. Other CPUs keep fp32."""
    if precision == "fp32" or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return
    for name in [name for name, module in model.named_modules() if isinstance(module, nn.Linear | Conv1D)]:
        layer = model.get_submodule(name)
        weight = layer.get_parameter("weight")
        values = weight.T.contiguous() if isinstance(layer, Conv1D) else weight.detach()
        if _fits_fp16(values):
            packed = Int8Linear if precision == "int8" and name != "lm_head" else Fp16Linear
            model.set_submodule(name, packed(values, getattr(layer, "bias", None)))


def _fits_fp16(weight: Tensor) -> bool:
    """Not if it is out of range or NaN, which packing would hide."""
    return bool(torch.dist(weight.half().float(), weight) <= weight.norm() * 2**-11)


def _peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
