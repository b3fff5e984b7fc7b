"""What the quantizer's benchmarks share: a checkpoint of a known shape, llmcompressor, and a stopwatch."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from quantizer.floats import narrow
from quantizer.tensorfile import Tensor, lay_out

PADDOCK = Path(sys.executable).with_name("paddock")
PEER_VENV = Path(os.environ.get("PEER_VENV") or Path.home() / ".cache" / "paddock-llmcompressor")
PRESETS = {"fp8": "FP8_DYNAMIC", "int8": "W8A16", "int4": "W4A16", "int4-plain": "W4A16"}

_HIDDEN, _INNER, _KEYS, _VOCABULARY = 2048, 8192, 512, 32000
_PEER = """
import sys
from compressed_tensors.quantization import preset_name_to_scheme
from llmcompressor import model_free_ptq
model, out, preset, group_size = sys.argv[1:]
scheme = preset_name_to_scheme(preset, ["Linear"])
if scheme.weights.group_size:
    scheme.weights.group_size = int(group_size)
model_free_ptq(model, out, scheme, ignore=["lm_head", "model.embed_tokens"], device="cpu")
"""


def llmcompressor(model: Path, out: Path, scheme: str, group_size: int = 128) -> list[str | Path]:
    """The peer's command. It needs an older transformers, and so a venv of its own."""
    python = PEER_VENV / "bin" / "python"
    if not (PEER_VENV / "bin" / "llmcompressor.trace").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_VENV], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "torch==2.13.0", "llmcompressor==0.15.0"], check=True
        )
    return [python, "-c", _PEER, model, out, PRESETS[scheme], str(group_size)]


def make_checkpoint(folder: Path, layers: int = 16) -> Path:
    """Llama-shaped, in bf16, with normal weights and a shard for four layers. Sixteen make 2.21 GB."""
    shapes = {
        "self_attn.q_proj": (_HIDDEN, _HIDDEN),
        "self_attn.k_proj": (_KEYS, _HIDDEN),
        "self_attn.v_proj": (_KEYS, _HIDDEN),
        "self_attn.o_proj": (_HIDDEN, _HIDDEN),
        "mlp.gate_proj": (_INNER, _HIDDEN),
        "mlp.up_proj": (_INNER, _HIDDEN),
        "mlp.down_proj": (_HIDDEN, _INNER),
        "input_layernorm": (_HIDDEN,),
        "post_attention_layernorm": (_HIDDEN,),
    }
    shards: list[list[Tensor]] = [[] for _ in range(0, layers, 4)]
    for layer in range(layers):
        shards[layer // 4] += [
            Tensor(f"model.layers.{layer}.{name}.weight", "BF16", shape) for name, shape in shapes.items()
        ]
    shards[0].append(Tensor("model.embed_tokens.weight", "BF16", (_VOCABULARY, _HIDDEN)))
    shards[-1].append(Tensor("model.norm.weight", "BF16", (_HIDDEN,)))
    shards[-1].append(Tensor("lm_head.weight", "BF16", (_VOCABULARY, _HIDDEN)))

    random = np.random.default_rng(0)
    files: dict[str, str] = {}
    pool = b"".join(narrow(random.normal(0, 0.02, 2**20).astype(np.float32), "BF16") for _ in range(8))
    folder.mkdir()
    for number, tensors in enumerate(shards, 1):
        name = f"model-{number:05}-of-{len(shards):05}.safetensors"
        files |= {tensor.name: name for tensor in tensors}
        with (folder / name).open("wb") as shard:
            end = shard.write(lay_out(tensors)[0]) + sum(tensor.nbytes for tensor in tensors)
            while rest := end - shard.tell():
                shard.write(pool[2 * random.integers(2**20) :][:rest])
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "dtype": "bfloat16",
        "hidden_size": _HIDDEN,
        "intermediate_size": _INNER,
        "num_hidden_layers": layers,
        "num_key_value_heads": 8,
        "vocab_size": _VOCABULARY,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}))
    return folder
