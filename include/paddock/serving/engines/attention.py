"""Attention that keeps one copy of a prompt's keys and values for all its candidates."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

NAME = "paddock"


@dataclass(frozen=True)
class Layer:
    index: int
    window: int | None  # How many tokens a token sees, itself included.
    softcap: float | None

    def first_seen(self, length: int) -> int:
        """Return the index of the earliest of `length` tokens that the last one attends to."""
        return max(length - self.window, 0) if self.window else 0

    def capped(self, scores: Tensor) -> Tensor:
        return (scores / self.softcap).tanh() * self.softcap if self.softcap else scores


def read(layer: Layer, query: Tensor, new: Tensor, prompt: Tensor, start: int) -> Tensor:
    """Add tokens to a prompt at `start`, and attend from them.

    query [1, heads, tokens, size], scaled; new [2, 1, kv heads, tokens, size], keys then values;
    prompt [2, kv heads, length, size] -> [1, tokens, heads, size]
    """
    first, end = layer.first_seen(start + 1), start + query.shape[2]
    prompt[:, :, start:end] = new[:, 0]
    keys, values = prompt[:, None, :, first:end]
    distance = torch.arange(start, end)[:, None] - torch.arange(first, end)
    seen = (distance >= 0) & (distance < (layer.window or end))
    if not layer.softcap:
        mixed: Tensor = scaled_dot_product_attention(query, keys, values, seen, scale=1, enable_gqa=True)
        return mixed.transpose(1, 2)
    scores = layer.capped(query.unflatten(1, (keys.shape[1], -1)) @ keys[:, :, None].mT)
    mixed = scores.masked_fill_(~seen, -torch.inf).softmax(-1) @ values[:, :, None]
    return mixed.flatten(1, 2).transpose(1, 2)


def step(layer: Layer, query: Tensor, new: Tensor, prompt: Tensor, replies: Tensor, start: int) -> Tensor:
    """Add a token to each reply at `start`, and attend from it to the prompt and to its own reply.

    query [rows, heads, 1, size], scaled; new [2, rows, kv heads, 1, size];
    prompt [2, kv heads, length, size]; replies [2, rows, kv heads, room, size] -> [rows, 1, heads, size]
    """
    rows, kv_heads, _, size = new.shape[1:]
    replies[:, :, :, start : start + 1] = new
    keys, values = prompt[:, :, layer.first_seen(prompt.shape[2] + start + 1) :]
    own_keys, own_values = replies[:, :, :, layer.first_seen(start + 1) : start + 1]

    def with_prompt(each: Tensor, shared: Tensor) -> Tensor:
        """Multiply all rows by `shared` at once. Broadcasting would copy it for each row."""
        product = torch.bmm(each.transpose(0, 1).flatten(1, 2), shared)
        return torch.unflatten(product, 1, (rows, -1)).transpose(0, 1)

    query = query.reshape(rows, kv_heads, -1, size)
    scores = torch.cat([with_prompt(query, keys.mT), query @ own_keys.mT], -1)
    on_prompt, on_own = layer.capped(scores).softmax(-1).tensor_split([keys.shape[1]], -1)
    return torch.matmul(on_own, own_values).add_(with_prompt(on_prompt, values)).view(rows, 1, -1, size)


def _forward(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Run the `attend` that was passed to the model, or the usual attention if there is none."""
    if "attend" not in options:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    layer = Layer(module.layer_idx, options.get("sliding_window"), options.get("softcap"))
    return options["attend"](layer, query * options["scaling"], torch.stack([key, value])), None


AttentionInterface.register(NAME, _forward)
AttentionMaskInterface.register(NAME, sdpa_mask)
