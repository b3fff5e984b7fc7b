"""KL divergence from the original, beside llmcompressor's data-free result at the same group size.

transformers loads every variant, with its weights expanded, and reads the stress check's model-written chats.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from quantizer_peers import PRESETS, llmcompressor
from transformers import AutoModelForCausalLM, AutoTokenizer

from paddock.chats.stress import stress_chats
from paddock.serving.engines.weights import load_model
from quantizer.convert import quantize

MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"]


def chats(model: Path) -> list[list[int]]:
    tokenizer = AutoTokenizer.from_pretrained(model)
    texts = [
        tokenizer.apply_chat_template(
            [{"role": "system", "content": f"{chat.memory} {chat.prompt}"}]
            + [
                {"role": "assistant" if turn.sender == chat.bot_name else "user", "content": turn.message}
                for turn in chat.chat_history
            ],
            tokenize=False,
        )
        for chat in stress_chats(33)
        if len(chat.chat_history) == 6  # Each scene once, whole.
    ]
    return [tokenizer(text).input_ids for text in texts]


@torch.no_grad()
def predictions(folder: Path, inputs: list[list[int]]) -> torch.Tensor:
    model = load_model(AutoModelForCausalLM, folder)
    return torch.cat([model(torch.tensor([tokens])).logits[0].log_softmax(-1) for tokens in inputs])


def distance(expected: torch.Tensor, found: torch.Tensor) -> tuple[float, float]:
    """Mean KL in nats, and the share of places with the same top token."""
    kl = (expected.exp() * (expected - found)).sum(-1).mean()
    return kl.item(), (expected.argmax(-1) == found.argmax(-1)).float().mean().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    for repo in parser.parse_args().models:
        model = Path(snapshot_download(repo, allow_patterns=["*.json", "model.safetensors", "merges.txt"]))
        expected = predictions(model, inputs := chats(model))
        print(f"\n{repo}, {len(expected):,} tokens")
        print(f"{'scheme':<12}{'KL':>9}{'same top':>10}{'peer KL':>9}{'same top':>10}{'of peer':>9}")
        peers = {}
        for scheme in ("fp8", "int8", "int4-plain", "int4"):
            with tempfile.TemporaryDirectory() as scratch:
                ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
                group_size = quantize(str(model), ours, scheme).group_size
                kl, same = distance(expected, predictions(ours, inputs))
                if PRESETS[scheme] not in peers:
                    command = llmcompressor(model, theirs, scheme, group_size or 0)
                    subprocess.run(command, check=True, capture_output=True)
                    peers[PRESETS[scheme]] = distance(expected, predictions(theirs, inputs))
            peer_kl, peer_same = peers[PRESETS[scheme]]
            print(
                f"{scheme:<12}{kl:>9.4f}{same:>10.1%}{peer_kl:>9.4f}{peer_same:>10.1%}{kl / peer_kl:>9.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
