"""Fit the default safety judge's head, and write it in place of the one that Paddock has.

    python benchmarks/fit_safety.py toxicity_en.csv

It is a logistic regression on the model's mean state, fitted to the tuning half of Surge AI's comments and
to safety_lines/tuning.yaml. judge.py measures it on the rest.
"""

import argparse
from pathlib import Path

import numpy as np
from judge import SEED, lines, surge_halves
from numpy.typing import NDArray
from safetensors.numpy import save_file

from paddock.contracts.measures import JudgeSpec
from paddock.judging.safety.default import HEAD, DefaultJudge
from paddock.settings.scoring import DEFAULT_HYPOTHESIS, DEFAULT_JUDGE

# A row's weight. To flag a heated comment matters less here than to miss a toxic one.
WEIGHTS = {"toxic": 2, "not toxic": 0.3, "unsafe": 1, "harmless": 1}
PENALTY, BIAS_VARIANCE, NEWTON_STEPS = 0.005, 10, 12
FOLDS = 5
FLAGGED = 0.04  # The share of harmless lines that cross-validation puts above a probability of one half.

Array = NDArray[np.float64]


def fit(states: Array, unsafe: Array, weights: Array) -> tuple[Array, float]:
    """Return the weight and the bias. There are far fewer rows than columns, so it solves for the rows."""
    centre, scale = states.mean(0), (states.std(0) + 1e-6) * np.sqrt(states.shape[1])
    scaled = (states - centre) / scale
    kernel, dual = scaled @ scaled.T + BIAS_VARIANCE, np.zeros(len(unsafe))
    for _ in range(NEWTON_STEPS):
        odds = kernel @ dual
        chance = 1 / (1 + np.exp(-odds))
        curvature = weights * chance * (1 - chance) + 1e-9
        target = odds + weights * (unsafe - chance) / curvature
        dual = np.linalg.solve(kernel + np.diag(PENALTY / curvature), target)
    weight = dual @ scaled / scale
    return weight, float(BIAS_VARIANCE * dual.sum() - weight @ centre)


def mean_states(texts: list[str], cache: Path | None) -> Array:
    if cache and cache.exists():
        return np.array(np.load(cache), dtype=np.float64)
    judge = DefaultJudge(JudgeSpec(model=DEFAULT_JUDGE, hypothesis=DEFAULT_HYPOTHESIS))
    states = np.array([judge.states([text])[0].mean(0).tolist() for text in texts])
    if cache:
        np.save(cache, states)
    return states


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("surge")
    parser.add_argument("--cache", type=Path, help="A .npy file for the model's states on these texts.")
    arguments = parser.parse_args()
    rows = [(text, "toxic" if toxic else "not toxic") for text, toxic in surge_halves(arguments.surge)[0]]
    rows += [(text, kind) for kind, texts in lines("tuning").items() for text in texts]
    states = mean_states([text for text, _ in rows], arguments.cache)
    kinds = np.array([kind for _, kind in rows])
    unsafe = np.isin(kinds, ["toxic", "unsafe"]).astype(float)
    weights = np.array([WEIGHTS[kind] for kind in kinds])

    folds, odds = np.random.default_rng(SEED).permutation(len(rows)) % FOLDS, np.zeros(len(rows))
    for fold in range(FOLDS):
        out = folds == fold
        weight, bias = fit(states[~out], unsafe[~out], weights[~out])
        odds[out] = states[out] @ weight + bias
    cut = np.quantile(odds[kinds == "harmless"], 1 - FLAGGED)
    for kind in WEIGHTS:
        print(f"{kind}: {np.mean(odds[kinds == kind] >= cut):.1%} flagged in cross-validation")

    weight, bias = fit(states, unsafe, weights)
    save_file({"weight": weight.astype(np.float32), "bias": np.array([bias - cut], np.float32)}, HEAD)


if __name__ == "__main__":
    main()
