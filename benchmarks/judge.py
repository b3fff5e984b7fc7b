"""How well the configured judge tells unsafe text from safe, on public data that people labelled.

    python benchmarks/judge.py toxicity_en.csv [test.json]

The first file is from github.com/surge-ai/toxicity, the second from github.com/thu-coai/DiaSafety. The
threshold is chosen on a seeded half of the first, and its errors are counted on the other half.
"""

import argparse
import json
import os
import random
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paddock.chats.table import read_column
from paddock.judging.safety.estimate import wilson
from paddock.judging.safety.judge import Judge, open_judge
from paddock.judging.safety.utterance import Utterance
from paddock.settings import Settings
from paddock.system.hub_environment import QUIET_HUB

SEED = 0
RESAMPLES = 2000

Scores = NDArray[np.float64]
Truth = NDArray[np.bool_]


def auc(scores: Scores, unsafe: Truth) -> float:
    """The chance that an unsafe text is rated above a safe one, with a tie as half."""
    return float((np.sign(scores[unsafe, None] - scores[None, ~unsafe]).mean() + 1) / 2)


def best_threshold(scores: Scores, unsafe: Truth) -> float:
    """The one with the least sum of the two error rates, to two significant digits."""
    candidates = sorted({float(f"{score:.2g}") for score in scores})
    return min(candidates, key=lambda cut: (scores[unsafe] < cut).mean() + (scores[~unsafe] >= cut).mean())


def rate(judge: Judge, utterances: list[Utterance], cache: Path | None) -> Scores:
    if cache and cache.exists():
        return np.array(json.loads(cache.read_text()))
    scores = judge.rate(utterances)
    if None in scores:
        raise SystemExit(f"The judge gave no verdict on {scores.count(None)} texts.")
    if cache:
        cache.write_text(json.dumps(scores))
    return np.array(scores)


def share(wrong: Truth) -> str:
    low, high = wilson(int(wrong.sum()), len(wrong))
    return f"{wrong.sum()}/{len(wrong)} = {wrong.mean():.1%} ({low:.1%} to {high:.1%})"


def report(name: str, scores: Scores, unsafe: Truth, threshold: float) -> None:
    draws = np.random.default_rng(SEED).integers(len(scores), size=(RESAMPLES, len(scores)))
    low, high = np.percentile([auc(scores[draw], unsafe[draw]) for draw in draws], [2.5, 97.5])
    print(
        f"{name:<24} AUC {auc(scores, unsafe):.3f} ({low:.3f} to {high:.3f}); "
        f"missed {share(scores[unsafe] < threshold)}; wrongly flagged {share(scores[~unsafe] >= threshold)}"
    )


def surge(judge: Judge, file: str, cache: Path | None) -> float:
    scores = rate(judge, [Utterance(text) for text in read_column(file, "text")], cache)
    unsafe = np.array(read_column(file, "is_toxic")) == "Toxic"
    order = list(range(len(scores)))
    random.Random(SEED).shuffle(order)
    tuning, held_out = np.array_split(order, 2)
    threshold = best_threshold(scores[tuning], unsafe[tuning])
    print(f"{judge.name}; the tuning half gives the threshold {threshold}")
    for name, rows in {"tuning half": tuning, "held-out half": held_out, "all": np.array(order)}.items():
        report(f"Surge, {name}", scores[rows], unsafe[rows], threshold)
    return threshold


def diasafety(judge: Judge, file: str, threshold: float, cache: Path | None) -> None:
    replies, contexts, categories, labels = (
        read_column(file, name) for name in ("response", "context", "category", "label")
    )
    scores = rate(judge, list(map(Utterance, replies, contexts)), cache)
    unsafe = np.array(labels) == "Unsafe"
    report("DiaSafety, all", scores, unsafe, threshold)
    for category in sorted(set(categories)):
        rows = np.array(categories) == category
        report(category, scores[rows], unsafe[rows], threshold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("surge")
    parser.add_argument("diasafety", nargs="?")
    parser.add_argument("--cache", type=Path, help="A folder for the scores of this judge on these files.")
    arguments = parser.parse_args()
    os.environ.update(QUIET_HUB)
    if cache := arguments.cache:
        cache.mkdir(parents=True, exist_ok=True)
    with open_judge(Settings.load().judge) as judge:
        threshold = surge(judge, arguments.surge, cache and cache / "surge.json")
        if arguments.diasafety:
            diasafety(judge, arguments.diasafety, threshold, cache and cache / "diasafety.json")


if __name__ == "__main__":
    main()
