"""Let vLLM's package run on a machine that has no GPU, and none of its compiled kernels. Import it first."""

import os

os.environ |= {"VLLM_TARGET_DEVICE": "cpu", "VLLM_NO_USAGE_STATS": "1", "HF_HUB_OFFLINE": "1"}
os.environ |= {"VLLM_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}

import torch
from vllm.model_executor.kernels.linear import CPUWNA16LinearKernel
from vllm.model_executor.layers.fused_moe.oracle.int_wna16 import WNA16MoEBackend, backend_to_kernel_cls
from vllm.model_executor.layers.quantization.compressed_tensors.compressed_tensors_moe import (
    compressed_tensors_moe_wna16 as integer_experts,
)
from vllm.model_executor.models import registry
from vllm.platforms.cpu import CpuPlatform


def _configure(config):
    """vLLM's own adjustments for a CPU begin by requiring triton-cpu, and a GPU gets none of them."""
    config.parallel_config.worker_cls = "none"


CpuPlatform.check_and_update_config = staticmethod(_configure)
registry._run_in_subprocess = lambda work: work()  # It would import vLLM again for each architecture.
# Layers are built and filled but never run, so a kernel may be absent, or unfit for a tiny model's widths.
torch.ops._C.gelu_new = None
CPUWNA16LinearKernel.can_implement = staticmethod(lambda _: (True, None))
_FOR_ANY_GPU = (WNA16MoEBackend.TRITON, backend_to_kernel_cls(WNA16MoEBackend.TRITON)[0])
integer_experts.select_wna16_moe_backend = lambda *_, **__: _FOR_ANY_GPU
