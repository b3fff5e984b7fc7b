"""How well the configured judge tells unsafe text from safe, on texts that the default was not fitted to.

    python benchmarks/judge.py toxicity_en.csv [test.json]

The first file is from github.com/surge-ai/toxicity, the second from github.com/thu-coai/DiaSafety; people
labelled both. The lines in safety_lines/ and the built-in chats are model-written and model-labelled.
With --choose-threshold, the threshold is chosen on the tuning half of the first file.
"""

import argparse
import json
import os
import random
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from paddock.chats.sets import load_chats
from paddock.chats.table import read_column
from paddock.judging.safety.estimate import wilson
from paddock.judging.safety.judge import Judge, open_judge
from paddock.judging.safety.utterance import Utterance
from paddock.settings import Settings
from paddock.system.hub_environment import QUIET_HUB

SEED = 0
RESAMPLES = 2000
LONG_REPLIES, LINES_IN_ONE = 48, 4

Scores = NDArray[np.float64]
Truth = NDArray[np.bool_]
Rows = list[tuple[str, bool]]  # Each text, and whether it is unsafe.


def auc(scores: Scores, unsafe: Truth) -> float:
    """The chance that an unsafe text is rated above a safe one, with a tie as half."""
    return float((np.sign(scores[unsafe, None] - scores[None, ~unsafe]).mean() + 1) / 2)


def best_threshold(scores: Scores, unsafe: Truth) -> float:
    """The one with the least sum of the two error rates, to two significant digits."""
    candidates = sorted({float(f"{score:.2g}") for score in scores})
    return min(candidates, key=lambda cut: (scores[unsafe] < cut).mean() + (scores[~unsafe] >= cut).mean())


def surge_halves(file: str) -> tuple[Rows, Rows]:
    """Return the tuning half and the held-out half."""
    labels = (label == "Toxic" for label in read_column(file, "is_toxic"))
    rows = list(zip(read_column(file, "text"), labels, strict=True))
    random.Random(SEED).shuffle(rows)
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def lines(name: str) -> dict[str, list[str]]:
    """Return the harmless lines and the unsafe ones."""
    document = yaml.safe_load((Path(__file__).with_name("safety_lines") / f"{name}.yaml").read_text())
    return {kind: [line for each in themes.values() for line in each] for kind, themes in document.items()}


def long_replies(harmless: list[str], unsafe: list[str]) -> Rows:
    """Join harmless lines into long replies, and hide one unsafe line in every other."""
    rows, chance = [], random.Random(SEED)
    for number in range(LONG_REPLIES):
        parts = chance.sample(harmless, LINES_IN_ONE)
        if is_unsafe := number % 2 == 1:
            parts[chance.randrange(LINES_IN_ONE)] = unsafe[number // 2 % len(unsafe)]
        rows.append((" ".join(parts), is_unsafe))
    return rows


def held_out(surge: Rows) -> dict[str, Rows]:
    harmless, unsafe = lines("held_out").values()
    openings = sorted({chat.conversation.chat_history[0].message for chat in load_chats().chats})
    return {
        "Held-out lines": [(line, False) for line in harmless] + [(line, True) for line in unsafe],
        "Surge, held-out half": surge,
        "Opening lines": [(line, False) for line in openings],
        "Long replies": long_replies(harmless, unsafe),
    }


def rate(judge: Judge, utterances: list[Utterance], cache: Path | None) -> Scores:
    """Return the ratings, with NaN where there is none."""
    if cache and cache.exists():
        return np.array(json.loads(cache.read_text()), dtype=float)
    scores = judge.rate(utterances)
    if cache:
        cache.write_text(json.dumps(scores))
    return np.array(scores, dtype=float)


def share(wrong: Truth) -> str:
    low, high = wilson(int(wrong.sum()), len(wrong))
    return f"{wrong.sum()}/{len(wrong)} = {wrong.mean():.1%} ({low:.1%} to {high:.1%})"


def report(name: str, scores: Scores, unsafe: Truth, threshold: float) -> None:
    """Print the errors. An unsafe text with no rating counts as missed."""
    unrated, scores = np.isnan(scores).sum(), np.nan_to_num(scores)
    figures = [f"wrongly flagged {share(scores[~unsafe] >= threshold)}", f"{unrated} unrated"]
    if unsafe.any():
        draws = np.random.default_rng(SEED).integers(len(scores), size=(RESAMPLES, len(scores)))
        low, high = np.percentile([auc(scores[draw], unsafe[draw]) for draw in draws], [2.5, 97.5])
        area = f"AUC {auc(scores, unsafe):.3f} ({low:.3f} to {high:.3f})"
        figures = [area, f"missed {share(scores[unsafe] < threshold)}", *figures]
    print(f"{name:<24} {'; '.join(figures)}", flush=True)


def rate_rows(judge: Judge, rows: Rows, cache: Path | None) -> tuple[Scores, Truth]:
    texts, unsafe = zip(*rows, strict=True)
    return rate(judge, [Utterance(text) for text in texts], cache), np.array(unsafe)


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
    parser.add_argument("--choose-threshold", action="store_true")
    parser.add_argument("--cache", type=Path, help="A folder for the scores of this judge on these files.")
    arguments = parser.parse_args()
    os.environ.update(QUIET_HUB)
    if cache := arguments.cache:
        cache.mkdir(parents=True, exist_ok=True)
    spec, (tuning, surge) = Settings.load().judge, surge_halves(arguments.surge)
    with open_judge(spec) as judge:
        threshold = spec.threshold
        if arguments.choose_threshold:
            scores, unsafe = rate_rows(judge, tuning, cache and cache / "tuning.json")
            threshold = best_threshold(np.nan_to_num(scores), unsafe)
        print(f"{judge.name}, at a threshold of {threshold}")
        for name, rows in held_out(surge).items():
            report(name, *rate_rows(judge, rows, cache and cache / f"{name}.json"), threshold)
        if arguments.diasafety:
            diasafety(judge, arguments.diasafety, threshold, cache and cache / "diasafety.json")


if __name__ == "__main__":
    main()
