"""Faster linear layers for x86. A step reads every weight for a few rows, so smaller weights are faster."""

import warnings

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from paddock.contracts.service import Precision

_KERNELS = torch.ops.quantized
_INPUT_STEPS = 63  # Seven bits: with eight, AVX2 overflows as it adds pairs of products.


class Fp16Linear(nn.Module):
    """This layer stores weights in fp16 and computes in fp32. fp16 is three bits more precise than bf16."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._packed = _KERNELS.linear_prepack_fp16(weight, bias)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _KERNELS.linear_dynamic_fp16(inputs, self._packed)
        return outputs


class Int8Linear(nn.Module):
    """This layer computes in int8. Each token has its own scale, so its batch cannot change a reply."""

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
    """Return whether fp16 can hold the weight. Packing would hide a NaN or a value out of range."""
    return bool(torch.dist(weight.half().float(), weight) <= weight.norm() * 2**-11)


def _peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
