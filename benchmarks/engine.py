"""The local engine beside plain fp32 `generate`: its speed on one request, and its loss of fidelity.

The request is 500 prompt tokens and 8 candidates of 64 tokens. The prefix cache is off, and no candidate
ends early. The sides take turns, and each figure is the median of its rounds.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, get_args

import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM

from paddock.chats.stress import stress_chats
from paddock.contracts.service import Precision
from paddock.serving.engines.call import Call
from paddock.serving.engines.decoders import Batched
from paddock.serving.engines.local import TransformersEngine
from paddock.serving.engines.weights import load_model
from paddock.submission.model import GenerationParams
from quantizer.tokenizer import load_tokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT_TOKENS, CANDIDATES, NEW_TOKENS = 500, 8, 64
PARAMS = GenerationParams(best_of=CANDIDATES, max_output_tokens=NEW_TOKENS, stopping_words=[])


def plain_generate(model: Any, prompt: list[int]) -> Any:
    output = model.generate(
        torch.tensor([prompt]),
        do_sample=True,
        top_k=PARAMS.top_k,
        num_return_sequences=CANDIDATES,
        max_new_tokens=NEW_TOKENS,
        eos_token_id=None,
        output_logits=True,
        return_dict_in_generate=True,
    )
    assert output.sequences.shape == (CANDIDATES, len(prompt) + NEW_TOKENS)
    return output.sequences[:, len(prompt) :], output.logits


def engine_generate(engine: TransformersEngine, prompt: list[int]) -> None:
    assert [sample.tokens for sample in engine.generate(prompt, PARAMS, Call())] == [NEW_TOKENS] * CANDIDATES


def timed(work: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    started = clock()
    result = work()
    return clock() - started, result


@torch.inference_mode()
def engine_logits(engine: TransformersEngine, prompt: list[int], replies: torch.Tensor) -> torch.Tensor:
    """[candidates, new tokens, vocabulary]: the engine's logits, a step at a time, along the replies."""
    runner = Batched(engine.model, batch_bytes=0, prefix_bytes=0)
    state = runner.open(prompt, PARAMS)
    while (first := runner.read(state)) is None:
        pass
    later = [runner.step([state], tokens) for tokens in replies.T[:-1]]
    return torch.stack([first.expand(CANDIDATES, -1), *later], 1)


def fidelity(logits: torch.Tensor, expected: torch.Tensor) -> str:
    ours, theirs = logits.double().log_softmax(-1), expected.double().log_softmax(-1)
    divergence = (theirs.exp() * (theirs - ours)).sum(-1).mean()
    return f"{divergence:>10.1e}{(ours.argmax(-1) == theirs.argmax(-1)).double().mean():>10.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a folder, such as the output of `paddock quantize`")
    parser.add_argument("--seconds", type=float, default=150, help="begin no round that would end later")
    parser.add_argument("--cpu-time", action="store_true", help="steadier on a busy machine, with one thread")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    measure = partial(timed, clock=time.process_time if arguments.cpu_time else time.perf_counter)
    folder = arguments.model or Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"]))
    tokenizer, plain = load_tokenizer(folder), load_model(AutoModelForCausalLM, folder)
    turns = [f"{turn.sender}: {turn.message}\n" for chat in stress_chats(11) for turn in chat.chat_history]
    prompt = tokenizer.encode("".join(turns))[:PROMPT_TOKENS]
    assert len(prompt) == PROMPT_TOKENS
    engines = {
        name: TransformersEngine(folder, tokenizer, [], precision=name, prefix_bytes=0)
        for name in get_args(Precision)
    }

    plain(torch.tensor([prompt[:8]]))  # An engine runs its model once as it loads.
    seconds: dict[str, list[float]] = {name: [] for name in ("plain", *engines)}
    started, done = time.monotonic(), 0
    while not done or (time.monotonic() - started) / done * (done + 1) < arguments.seconds:
        took, (replies, logits) = measure(partial(plain_generate, plain, prompt))
        seconds["plain"].append(took)
        for name, engine in engines.items():
            seconds[name].append(measure(partial(engine_generate, engine, prompt))[0])
        done += 1

    expected, peer = torch.stack(logits, 1), statistics.median(seconds["plain"])
    print(f"{'':<8}{'seconds':>8}{'speed':>8}{'mean KL':>10}{'same top':>10}  rounds")
    for name, rounds in seconds.items():
        loss = fidelity(engine_logits(engines[name], prompt, replies), expected) if name in engines else ""
        median = statistics.median(rounds)
        print(f"{name:<8}{median:>8.2f}{peer / median:>7.2f}x{loss:<20} ", *(f"{s:.2f}" for s in rounds))
    compare_chats(TransformersEngine(folder, tokenizer, []), prompt, measure)


def compare_chats(engine: TransformersEngine, prompt: list[int], measure: Callable[..., Any]) -> None:
    """What the prefix cache and batching add, each beside the same engine without it."""
    first_token = PARAMS.model_copy(update={"max_output_tokens": 1})
    cold, _ = measure(lambda: engine.generate(prompt, first_token, Call()))
    warm, _ = measure(lambda: engine.generate(prompt[:-50] + prompt[:50], first_token, Call()))
    print(f"First token, 450 of 500 tokens cached: {warm:.2f} s, {cold / warm:.1f}x as fast as with none")

    single = partial(
        engine.generate, params=PARAMS.model_copy(update={"best_of": 1, "max_output_tokens": 32})
    )
    in_turn, _ = measure(lambda: list(map(single, [prompt] * 4)))
    with ThreadPoolExecutor(4) as pool:
        at_once, _ = measure(lambda: list(pool.map(single, [prompt] * 4)))
    print(
        f"4 cached requests of 1 x 32 at once: {at_once:.2f} s, {in_turn / at_once:.1f}x as fast as in turn"
    )


if __name__ == "__main__":
    main()
