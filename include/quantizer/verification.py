"""Compare a quantized model with its original: by what each predicts of a chat, and weight by weight."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files

import torch
from transformers.utils.logging import disable_progress_bar

from quantizer import families
from quantizer.checkpoint import CONFIG, VOCABULARIES, Checkpoint
from quantizer.errors import Unfaithful, UnusableModel
from quantizer.fidelity import Fidelity
from quantizer.kernels import open_device
from quantizer.layerwise import run_layerwise
from quantizer.sources import open_source
from quantizer.tokenizer import load_tokenizer

MAX_TOKENS = 512

# By a scheme's bits, the share of its norm by which a weight may differ: about thrice what rounding costs.
_ERROR_LIMITS = {8: 0.1, 4: 0.4}
_SKETCH_SIZE = 32


def compare(
    original: Checkpoint,
    location: str,
    limit: float,
    device: str = "cpu",
    progress: Callable[[int, int], None] | None = None,
) -> Fidelity:
    """Measure the quantized model in a folder or under an S3 prefix. The caller holds it to `limit`.

    Raises `Unfaithful` if a weight is further off than rounding explains, which predictions can hide.
    """
    with _as_damage():
        quantized = Checkpoint.read(open_source(location))
    started, target, tokens = time.monotonic(), open_device(device), _chat_tokens(original)
    sketches: dict[str, torch.Tensor] = {}
    allowed, done = _ERROR_LIMITS[quantized.bits], 0
    disable_progress_bar()

    def advance(weight: torch.Tensor) -> None:
        nonlocal done
        done += weight.numel()
        if progress:
            progress(min(done, 2 * original.parameters), 2 * original.parameters)

    def remember(name: str, weight: torch.Tensor) -> None:
        sketches[name] = _sketch(weight)
        advance(weight)

    def check(name: str, weight: torch.Tensor) -> None:
        error, norm = torch.dist(_sketch(weight), sketches[name]), sketches[name].norm()
        if not error <= allowed * norm:
            raise _damaged(f"{name} differs from the original by {error / norm:.0%} of its norm.")
        advance(weight)

    try:
        expected = run_layerwise(original, tokens, target, remember)
    except (AttributeError, ImportError, LookupError, RuntimeError, TypeError, ValueError) as error:
        if isinstance(error, torch.OutOfMemoryError):
            raise
        raise UnusableModel(
            f"{original.source.name} cannot be verified: run a layer at a time, it raises {error!r:.300}.",
            'Choose the scheme "none", or have verification turned off.',
        ) from error
    if not expected.isfinite().all():
        raise UnusableModel(
            f"{original.source.name} predicts NaN.", "Use a checkpoint from before it diverged."
        )
    with _as_damage():
        found = run_layerwise(quantized, tokens, target, check)
    kl = sum(map(_divergence, expected.split(64), found.split(64))) / len(tokens)
    if not math.isfinite(kl):
        raise _damaged("It predicts NaN.")
    agreement = (expected.argmax(-1) == found.argmax(-1)).float().mean().item()
    return Fidelity(max(kl, 0.0), agreement, len(tokens), limit, time.monotonic() - started)


def _chat_tokens(checkpoint: Checkpoint) -> list[int]:
    """The chat is model-written. Without a tokenizer, its bytes serve as tokens."""
    text = files(__package__).joinpath("chat.txt").read_text(encoding="utf-8")
    config, tokens = families.text_config(checkpoint.config), list(text.encode())
    if any(file.endswith(VOCABULARIES) for file in checkpoint.companion_files):
        paths = [checkpoint.source.fetch(file) for file in (CONFIG, *checkpoint.companion_files)]
        tokens = load_tokenizer(paths[0].parent)(text).input_ids
    rows = next((tensor.rows for tensor in checkpoint.tensors if families.is_embedding(tensor)), math.inf)
    positions = config.get("max_position_embeddings") or config.get("n_positions") or MAX_TOKENS
    return [token for token in tokens if token < rows][: min(positions, MAX_TOKENS)]


def _sketch(weight: torch.Tensor) -> torch.Tensor:
    """A small random projection. Two weights are about as far apart, for their size, as their sketches."""
    if weight.ndim < 2:
        return weight.clone()
    matrix = weight.flatten(0, -2)
    left, right = (_directions(size).to(weight.device) for size in matrix.shape)
    return left.T @ (matrix @ right)


@cache
def _directions(size: int) -> torch.Tensor:
    return torch.randn(size, _SKETCH_SIZE, generator=torch.Generator().manual_seed(size))


def _divergence(expected: torch.Tensor, found: torch.Tensor) -> float:
    """Of logits [tokens, vocabulary], summed over the tokens."""
    logs = expected.log_softmax(-1)
    return (logs.exp() * (logs - found.log_softmax(-1))).sum().item()


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except UnusableModel as error:
        raise _damaged(error.cause) from error


def _damaged(cause: str) -> Unfaithful:
    return Unfaithful(
        f"The quantized model is damaged: {cause}", "Check the disk or the store, and try again."
    )
