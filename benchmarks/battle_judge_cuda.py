"""A reward model as judge on a GPU, beside the CPU: its speed, and whether batches change a score.

The model has the shape of Skywork-Reward-V2-Qwen3-0.6B and random weights, so its verdicts mean nothing.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForSequenceClassification

from paddock.chats.sets import load_chats
from paddock.contracts.judges import BattleJudge, Case, Verdict
from paddock.judging.battles import Judge, open_judge

CASES, BATCH = 64, 8  # A cluster's battle stage hands its judge eight cases at a time.
_TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
)


def save_model(folder: Path, texts: list[str]) -> None:
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(
        texts, special_tokens=["<|pad|>", "<|im_start|>", "<|im_end|>"], show_progress=False
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=trained, pad_token="<|pad|>", chat_template=_TEMPLATE
    )
    tokenizer.save_pretrained(folder)
    shape = {"hidden_size": 1024, "intermediate_size": 3072, "num_hidden_layers": 28, "head_dim": 128}
    heads = {"num_attention_heads": 16, "num_key_value_heads": 8, "num_labels": 1, "pad_token_id": 0}
    torch.manual_seed(0)
    Qwen3ForSequenceClassification(Qwen3Config.from_dict(shape | heads)).bfloat16().save_pretrained(folder)


def scores(judge: Judge, cases: list[Case], batch: int) -> tuple[np.ndarray, float]:
    """Return the scores of both replies of each case, and the replies scored in a second."""
    started = time.perf_counter()
    found = [each for at in range(0, len(cases), batch) for each in judge.verdicts(cases[at : at + batch])]
    rate = 2 * len(cases) / (time.perf_counter() - started)
    return np.array([each.scores for each in found if isinstance(each, Verdict)]), rate


def main() -> None:
    chats = load_chats().chats
    said = [chat.last_message for chat in chats]
    cases = [
        Case(
            conversation=chat.conversation,
            left_reply=said[-place - 1],
            right_reply=" ".join(said[place : place + 3]),
        )
        for place, chat in enumerate(chats[:CASES])
    ]
    with tempfile.TemporaryDirectory() as folder:
        save_model(Path(folder), [chat.conversation.model_dump_json() for chat in chats])
        on_cpu, on_gpu = (open_judge(BattleJudge(model=folder, gpus=gpus)) for gpus in (0, 1))
        scores(on_gpu, cases, BATCH)  # The first run loads CUDA's libraries.
        reference, _ = scores(on_cpu, cases, 1)
        print(f"Scores have a standard deviation of {reference.std():.3f}.")
        print("device  cases at once  replies a second  largest difference  same verdicts")
        for device, judge, batch in (("cpu", on_cpu, BATCH), ("cuda", on_gpu, 1), ("cuda", on_gpu, BATCH)):
            found, rate = scores(judge, cases, batch)
            same = (found.argmax(axis=1) == reference.argmax(axis=1)).sum()
            difference = abs(found - reference).max()
            print(f"{device:<8}{batch:>13}{rate:>18.1f}{difference:>20.1e}{same:>9} of {CASES}")
    peak = torch.cuda.max_memory_allocated() / 2**20
    print(f"{torch.cuda.get_device_name()}, at most {peak:.0f} MiB of it; {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
