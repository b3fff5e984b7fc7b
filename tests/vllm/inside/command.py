"""The command `vllm`, as it is but for the engine's core, where transformers draws the tokens on the CPU.

The arguments, configs, routes, checks of a request, stopping words and answers are all vLLM's.
"""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from tests.vllm.inside import without_gpu  # noqa: F401

# isort: split
import torch
from vllm.entrypoints.cli.main import main
from vllm.exceptions import LoRAAdapterNotFoundError
from vllm.lora.peft_helper import PEFTHelper
from vllm.v1.engine import EngineCoreOutput, EngineCoreOutputs, FinishReason
from vllm.v1.engine.core_client import EngineCoreClient

from tests.stand_ins.vllm import draw, load


class Core:
    """It checks an adapter with vLLM's code, and does not apply it. It holds no reply to a format."""

    engine_ranks_managed = (0,)
    resources = SimpleNamespace(engine_dead=False)

    def __init__(self, vllm_config, **_):
        self.config, self.model = vllm_config, load(vllm_config.model_config.model)
        self.outputs = asyncio.Queue()

    async def add_request_async(self, request):
        sampling = request.sampling_params
        generator = None if sampling.seed is None else torch.Generator().manual_seed(sampling.seed)
        for count, token in enumerate(draw(self.model, request.prompt_token_ids, sampling, generator), 1):
            output = EngineCoreOutput(request.request_id, [token])
            if token == sampling.eos_token_id or token in sampling.stop_token_ids:
                output.finish_reason = FinishReason.STOP
            elif count == sampling.max_tokens:
                output.finish_reason = FinishReason.LENGTH
            self.outputs.put_nowait(EngineCoreOutputs(outputs=[output]))
            if output.finished:
                return

    async def get_output_async(self):
        return await self.outputs.get()

    async def add_lora_async(self, adapter):
        if not Path(adapter.lora_path, "adapter_config.json").exists():
            raise LoRAAdapterNotFoundError(adapter.lora_name, adapter.lora_path)
        PEFTHelper.from_local_dir(adapter.lora_path, None).validate_legal(self.config.lora_config)
        return True

    async def get_supported_tasks_async(self):
        return ("generate",)

    async def _do_nothing(self, *_, **__):
        pass

    abort_requests_async = reset_mm_cache_async = remove_lora_async = _do_nothing

    def shutdown(self, **_):
        pass


if __name__ == "__main__":
    EngineCoreClient.make_async_mp_client = Core
    main()
