"""Ask vLLM about command lines and models: `python -m tests.vllm.inside.models QUESTIONS ANSWERS`."""

import json
import math
import re
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from tests.vllm.inside import without_gpu  # noqa: F401

# isort: split
import torch
import transformers
import vllm
from vllm import AsyncEngineArgs, distributed
from vllm.config import set_current_vllm_config
from vllm.config.model import _FLOAT16_NOT_SUPPORTED_MODELS
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.model_executor.model_loader import get_model_loader
from vllm.model_executor.model_loader.utils import get_model_architecture, initialize_model
from vllm.model_executor.models import ModelRegistry, registry
from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import DeviceCapability
from vllm.transformers_utils.config import _CONFIG_REGISTRY
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.utils.torch_utils import set_default_torch_dtype

OPTIONAL = re.compile(r"\.([qkv]|prob)_(scale|zero_point)$")  # Only a quantized KV cache has these.
PARSER = FlexibleArgumentParser()
ServeSubcommand().subparser_init(PARSER.add_subparsers(dest="subparser"))


def configure(words):
    flags = PARSER.parse_args(words)
    flags.model = flags.model_tag
    ServeSubcommand().validate(flags)
    return AsyncEngineArgs.from_cli_args(flags).create_engine_config()


def starts(words):
    """Return whether vLLM makes its whole config from a command line."""
    try:
        configure(words)
    except (SystemExit, ValueError, DeprecationWarning):
        traceback.print_exc(limit=0)
        return False
    return True


def starts_on_a_t4(words):
    with patch.multiple(
        CpuPlatform,
        supported_dtypes=[torch.float16, torch.float32],
        get_device_capability=staticmethod(lambda *_: DeviceCapability(7, 5)),
    ):
        return starts(words)


@contextmanager
def alone(config):
    with set_current_vllm_config(config):
        if not torch.distributed.is_initialized():
            distributed.init_distributed_environment(
                1, 0, f"file://{config.model_config.model}/group", 0, "gloo"
            )
        distributed.destroy_model_parallel()  # Its groups depend on the model.
        distributed.initialize_model_parallel()
        yield


def loads(words):
    """Build vLLM's own model, load the weights into it, and say what went wrong, if anything did."""
    try:
        config = configure(words)
        loader = get_model_loader(config.load_config)
        with alone(config), set_default_torch_dtype(config.model_config.dtype):
            model = initialize_model(config)
            needed = {name: each for name, each in model.named_parameters() if not OPTIONAL.search(name)}
            for parameter in filter(torch.is_floating_point, needed.values()):
                parameter.data.fill_(math.nan)
            model.load_weights(loader.get_all_weights(config.model_config, model))
    except Exception as error:
        traceback.print_exc(limit=-6)
        return type(error).__name__
    empty = [name for name, parameter in needed.items() if parameter.float().isnan().any()]
    return f"nothing fills {empty[0]}" if empty else "loads"


def state_bytes(words):
    """Return the size of the state that one layer keeps for one sequence."""
    config = configure(words)
    model = get_model_architecture(config.model_config)[0]
    shapes = model.get_mamba_state_shape_from_config(config)
    types = model.get_mamba_state_dtype_from_config(config)
    return sum(math.prod(shape) * dtype.itemsize for shape, dtype in zip(shapes, types, strict=True))


def support(model):
    """Return "own", "transformers", "dropped", "none" or "newer": whose code runs it, or why none does."""
    model_type, architecture = model
    if model_type not in transformers.CONFIG_MAPPING and model_type not in _CONFIG_REGISTRY:
        return "newer"
    if architecture in ModelRegistry.get_supported_archs():
        return "own"
    if architecture in registry._PREVIOUSLY_SUPPORTED_MODELS:
        return "dropped"
    config = SimpleNamespace(
        hf_config=SimpleNamespace(model_type=model_type),
        trust_remote_code=False,
        model_impl="auto",
        _get_transformers_backend_cls=lambda: "transformers",
    )
    return ModelRegistry._try_resolve_transformers(architecture, config) or "none"


ASKERS = {
    "command_lines": starts,
    "quantizations": starts,
    "on_a_t4": starts_on_a_t4,
    "state_bytes": state_bytes,
    "artifacts": loads,
    "architectures": support,
}


def main(questions, answers):
    found = {
        kind: {name: ASKERS[kind](question) for name, question in asked.items()}
        for kind, asked in json.loads(questions.read_text()).items()
    }
    found["without_float16"] = sorted(_FLOAT16_NOT_SUPPORTED_MODELS)
    found["model_types"] = sorted({*transformers.CONFIG_MAPPING.keys(), *_CONFIG_REGISTRY})
    found["versions"] = {"vllm": vllm.__version__, "transformers": transformers.__version__}
    answers.write_text(json.dumps(found))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
