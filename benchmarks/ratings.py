"""Ratings with 95% intervals for many battles, beside evalica's bootstrap; and how often the intervals hold.

Both start from the same lists of names and winners, on one thread. evalica runs in a venv of its own.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # Before NumPy reads it.

import numpy as np
from scipy.special import expit
from simulated_chats import Field

from paddock.arena.battles import Battles, Floats
from paddock.arena.files import read_battles
from paddock.arena.ratings import CENTRE, ELO, rate

MODELS, SPREAD, TIES = 200, 100, 0.2
PEER = """
import csv, json, sys, time, evalica
from evalica import Winner
left, right, winner = zip(*list(csv.reader(open(sys.argv[1])))[1:])
winner = list(map({"left": Winner.X, "right": Winner.Y, "tie": Winner.Draw}.get, winner))
start = time.process_time()
found = evalica.bootstrap(
    evalica.bradley_terry, left, right, winner,
    n_resamples=int(sys.argv[2]), bootstrap_method="percentile", random_state=0,
)
print(json.dumps([time.process_time() - start, found.result.scores.to_dict()]))
"""


def simulate(models: int, count: int, ties: float, seed: int = 0) -> tuple[Battles, Floats]:
    """Battles of random pairs, and the true ratings. `ties` is the share of ties between equals."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, SPREAD, models)
    left = rng.integers(models, size=count)
    right = (left + rng.integers(1, models, size=count)) % models
    expected, luck = expit((truth[left] - truth[right]) / ELO), rng.random(count)
    half = ties * np.minimum(expected, 1 - expected)
    score = np.select([luck < expected - half, luck < expected + half], [1, 0.5], 0)
    return Battles([f"model-{i}" for i in range(models)], left, right, score), truth - truth.mean() + CENTRE


def columns(battles: Battles) -> list[list[str]]:
    names, winners = np.array(battles.names, dtype=object), np.array(["right", "tie", "left"], dtype=object)
    picked = names[battles.left], names[battles.right], winners[(2 * battles.score).astype(int)]
    return [column.tolist() for column in picked]


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The median, in CPU time."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def race(folder: Path, python: Path, resamples: int) -> None:
    battles, file = simulate(MODELS, 1_000_000, TIES)[0], folder / "battles.csv"
    lists = columns(battles)
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([("left", "right", "winner"), *zip(*lists, strict=True)])
    peer, strengths = json.loads(subprocess.check_output([python, "-c", PEER, file, str(resamples)]))
    print(f"1,000,000 battles: evalica with {resamples} resamples {peer:.1f} s")
    for start, work in {
        "lists": lambda: rate(Battles.of(zip(*lists, strict=True))),
        "arrays": lambda: rate(battles),
        "a CSV file": lambda: rate(read_battles(file)),
    }.items():
        ours = seconds(work)
        print(f"  from {start}: {ours:.3f} s, {peer / ours:.0f} times as fast")
    gaps = np.array([row.rating - ELO * np.log(strengths[row.name]) for row in rate(battles, prior=0).rows])
    print(f"  with no prior, the ratings differ by at most {np.abs(gaps - gaps.mean()).max():.1e} points")


def ten_million() -> None:
    battles = simulate(MODELS, 10_000_000, TIES)[0]
    lists = columns(battles)
    whole = seconds(lambda: rate(Battles.of(zip(*lists, strict=True))), runs=1)
    print(f"10,000,000 battles: from lists {whole:.1f} s, from arrays {seconds(lambda: rate(battles)):.2f} s")
    for chats in (515, 1_000_000):
        shared = replace(battles, chat=np.random.default_rng(0).integers(chats, size=len(battles)))
        print(f"  on {chats:,} chats, from arrays: {seconds(partial(rate, shared), runs=1):.1f} s")


def coverage(models: int, count: int, ties: float, seeds: int = 500) -> None:
    held = []
    for seed in range(seeds):
        battles, truth = simulate(models, count, ties, seed)
        true = dict(zip(battles.names, truth, strict=True))
        held += [row.low <= true[row.name] <= row.high for row in rate(battles).rows]
    print(f"{models} models, {count:,} battles, {ties:.0%} ties: {np.mean(held):.1%} of the intervals hold")


def coverage_on_chats(models: int, chats: int, greedy: float, count: int = 5000, seeds: int = 400) -> None:
    """The models are equal. The same battles are rated by chat, and as if each stood alone."""
    by_chat, by_battle = [], []
    for seed in range(seeds):
        battles = Field.draw(np.zeros(models), chats, greedy, np.random.default_rng(seed)).at_random(count)
        by_chat += [row.low <= CENTRE <= row.high for row in rate(battles).rows]
        by_battle += [row.low <= CENTRE <= row.high for row in rate(replace(battles, chat=None)).rows]
    print(
        f"{models} equal models, {count:,} battles on {chats:,} chats, {greedy:.0%} greedy: "
        f"{np.mean(by_chat):.1%} of the intervals hold, and {np.mean(by_battle):.1%} if chats are ignored",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, help="One that has evalica. Left out, a temporary one is made.")
    parser.add_argument("--resamples", type=int, default=20, help="evalica's own default is 1,000.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        venv = options.venv or Path(folder, "venv")
        if not options.venv:
            subprocess.run([sys.executable, "-m", "venv", venv], check=True)
            subprocess.run([venv / "bin/pip", "install", "--quiet", "evalica==0.4.2"], check=True)
        race(Path(folder), venv / "bin/python", options.resamples)
    ten_million()
    for count in (300, 10_000):
        for ties in (0, 0.4):
            coverage(20, count, ties)
    for chats in (10, 30, 515, 50_000):  # With the last, nine chats in ten are new, as people's may be.
        for models, greedy in ((2, 1), (5, 1), (5, 0)):
            coverage_on_chats(models, chats, greedy)


if __name__ == "__main__":
    main()
