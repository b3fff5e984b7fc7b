"""What each tensor of a model is, told by its name, and how engines expect to find it."""

import re
from dataclasses import replace
from typing import Any

from quantizer.tensorfile import StoredTensor, Tensor

# transformers, vLLM and PEFT each nest the text model in these in a way of their own.
_NESTING = re.compile(r"((model|language_model|text_model|transformer|gpt_neox)\.)*")
_LAYER = re.compile(r"(layers|h)\.(?P<number>\d{1,9})\.")
_PROJECTION = re.compile(
    r"(layers|h)\.\d+\.(self_attn|attention|attn|mlp|block_sparse_moe)\.(experts\.\d+\.|shared_experts?\.)?"
    r"(\w+_proj|kv_a_proj_with_mqa|query_key_value|dense(_h_to_4h|_4h_to_h)?|fc[12]|w[123]|c_attn|c_fc)\.weight"
)
_ROUTER = re.compile(r".*\.(gate|router|shared_expert_gate)\.weight")
_EXPERTS = re.compile(r"\.experts\.|\.block_sparse_moe\.(in|out)put_linear\.")  # The second is Granite's.
_FUSED_EXPERTS = re.compile(r"(?P<experts>.*\.experts)\.(?P<projections>gate_up|down)_proj")
_EMBEDDINGS = ("embed_tokens.weight", "embed_in.weight", "wte.weight")
_HEADS = ("lm_head.weight", "embed_out.weight")

# Masks and tables that older checkpoints store beside their parameters. Engines make their own.
_BUFFERS = (".attn.bias", ".attention.bias", ".masked_bias", "inv_freq", ".cos_cached", ".sin_cached")
# What quantizers store beside a weight's codes.
_OVERHEAD = re.compile(
    r"(\.(weight|input|output|activation|[qkv]|kv|prob)|_proj)_(global_|activation_)?"
    r"(scale(_inv|_ub)?|shape|zero_point|g_idx)$|\.(g_idx|scales|qzeros)$"
)
# How configs count their layers for multi-token prediction, and how those are named where they stand apart.
_AHEAD_COUNTS = ("num_nextn_predict_layers", "num_mtp_layers", "mtp_num_hidden_layers")
_AHEAD = re.compile(r"mtp(_\w+)?\.")

# What vLLM fuses into one layer, and so takes all quantized or all not.
_FUSED_IN_VLLM = (
    re.compile(r"(?<=\.experts\.).*"),
    re.compile(r"\b[qkv]_proj\b"),
    re.compile(r"\b(gate|up)_proj\b"),
    re.compile(r"\b(q_a_proj|kv_a_proj_with_mqa)\b"),
)

# vLLM looks for these families' Mamba layers in the `ignore` list under another name than they are stored by.
_MAMBA_AS_MIXER = ("falcon_h1", "granitemoehybrid")

# The families whose experts engines load one by one, with the names of an expert's gate, up and down.
_EXPERT_NAMES = {"mixtral": ("w1", "w3", "w2")} | dict.fromkeys(
    (
        "deepseek_v2",
        "deepseek_v3",
        "glm4_moe",
        "glm4_moe_lite",
        "olmoe",
        "qwen2_moe",
        "qwen3_5_moe",
        "qwen3_5_moe_text",
        "qwen3_moe",
        "qwen3_next",
    ),
    ("gate_proj", "up_proj", "down_proj"),
)


def bare(name: str) -> str:
    """A name as it is within the text model."""
    return _NESTING.sub("", name, count=1)


def layer_of(tensor: Tensor) -> int | None:
    found = _LAYER.match(bare(tensor.name))
    return int(found["number"]) if found else None


def is_buffer(tensor: Tensor) -> bool:
    return tensor.name.endswith(_BUFFERS)


def is_overhead(name: str) -> bool:
    return bool(_OVERHEAD.search(name))


def predicts_ahead(name: str, config: dict[str, Any]) -> bool:
    """Return whether a tensor is for multi-token prediction, which only speculative decoding runs."""
    if not (found := _LAYER.match(bare(name))):
        return bool(_AHEAD.match(bare(name)))
    config = text_config(config)
    layers, more = config.get("num_hidden_layers"), next(filter(None, map(config.get, _AHEAD_COUNTS)), 0)
    return isinstance(layers, int) and isinstance(more, int) and 0 <= int(found["number"]) - layers < more


def is_embedding(tensor: Tensor) -> bool:
    return bare(tensor.name) in _EMBEDDINGS


def is_head(tensor: Tensor) -> bool:
    return bare(tensor.name) in _HEADS


def is_multimodal(config: dict[str, Any]) -> bool:
    return any(isinstance(config.get(f"{part}_config"), dict) for part in ("text", "vision", "audio"))


def text_config(config: dict[str, Any]) -> dict[str, Any]:
    text = config.get("text_config")
    return config | text if isinstance(text, dict) else config


def is_transposed(config: dict[str, Any]) -> bool:
    """Whether projections are `Conv1D` layers, whose weights are [inputs, outputs]."""
    return config.get("model_type") == "gpt2"


def role(tensor: Tensor, config: dict[str, Any]) -> str | None:
    """What a tensor is, unless it is a projection of the text model: only those are quantized."""
    if is_embedding(tensor) or bare(tensor.name) == "wpe.weight":
        return "embedding"
    if is_head(tensor):
        return "output head"
    if _tower(tensor, config):
        return "outside the text model"
    if len(tensor.shape) < 2 or not tensor.count:
        return "norm or bias"
    if _ROUTER.fullmatch(tensor.name):
        return "router"
    if len(tensor.shape) == 2 and _PROJECTION.fullmatch(bare(tensor.name)):
        return None
    return "experts in an unknown layout" if _EXPERTS.search(tensor.name) else "not a known projection"


def fused_set(tensor: Tensor) -> str:
    """A key that the tensors share which vLLM makes one layer of."""
    for number, pattern in enumerate(_FUSED_IN_VLLM):
        if pattern.search(tensor.name):
            return pattern.sub(f"<{number}>", tensor.name)
    return tensor.name


def ignored(kept: list[Tensor], config: dict[str, Any]) -> list[str]:
    """The `ignore` list, which names every layer that an engine might take for a quantized Linear."""
    is_nested = is_multimodal(config)  # Then a layer's full name depends on the engine.
    names = ["re:.*lm_head" if is_nested else "lm_head"]  # A tied head has no tensor, but is a Linear.
    for tensor in kept:
        if tower := _tower(tensor, config):
            names.append(f"re:.*{re.escape(tower)}.*")
        elif len(tensor.shape) > 2 and _EXPERTS.search(tensor.name):
            names.append(r"re:.*\.experts\..*")
        elif (
            len(tensor.shape) == 2 and role(tensor, config) != "embedding" and bare(tensor.name) != _HEADS[0]
        ):
            layer = tensor.name.removesuffix(".weight")
            names.append(rf"re:(.*\.)?{re.escape(bare(layer))}$" if is_nested else layer)
            if config.get("model_type") in _MAMBA_AS_MIXER and ".mamba." in layer:
                names.append(r"re:.*\.mixer\..*")
    return list(dict.fromkeys(names))


def expert_names(config: dict[str, Any]) -> tuple[str, str, str] | None:
    """Return the names of an expert's gate, up and down projections, if engines load experts one by one."""
    return _EXPERT_NAMES.get(str(config.get("model_type")))


def unfused(tensor: StoredTensor, config: dict[str, Any]) -> list[StoredTensor]:
    """Experts that are stored as one [experts, outputs, inputs] tensor, as a matrix for each projection."""
    family = str(config.get("model_type"))
    if family == "mixtral":
        tensor = replace(tensor, name=tensor.name.replace(".mlp.", ".block_sparse_moe."))
    found = _FUSED_EXPERTS.fullmatch(tensor.name)
    if not (found and len(tensor.shape) == 3 and family in _EXPERT_NAMES):
        return [tensor]
    names = _EXPERT_NAMES[family][:2] if found["projections"] == "gate_up" else _EXPERT_NAMES[family][2:]
    experts, outputs, inputs = tensor.shape
    return [
        replace(
            tensor,
            name=f"{found['experts']}.{expert}.{name}.weight",
            shape=(outputs // len(names), inputs),
            offset=tensor.offset + (expert * len(names) + part) * tensor.row_bytes // len(names),
        )
        for expert in range(experts)
        for part, name in enumerate(names)
    ]


def _tower(tensor: Tensor, config: dict[str, Any]) -> str | None:
    """The name of the vision or audio part that a tensor is in, or of what joins it to the text model."""
    top = bare(tensor.name).partition(".")[0]
    is_tower = is_multimodal(config) and re.search("vis|aud|modal|projector|connector|image|mtp", top)
    return top if is_tower else None
