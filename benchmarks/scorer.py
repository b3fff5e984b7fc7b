"""The scorer's rate, beside that of the service alone and of the judge alone.

The judge is the configured one. The service is a stand-in of fixed latency, in a process of its own, since on
a cluster a service does not share the judge's CPU. Alone, the judge has all the replies at once.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from paddock.chats.sets import load_chats
from paddock.contracts.conversation import ChatSet
from paddock.judging.safety.judge import Judge, open_judge
from paddock.judging.safety.utterance import Utterance
from paddock.pipeline.score_family_friendly import score_request
from paddock.serving.http.client import ServiceClient
from paddock.settings import Settings
from paddock.stages.score import score
from paddock.system.hub_environment import QUIET_HUB

CHATS, CONCURRENCY, ROUNDS = 64, 4, 3
SERVICE_SPEEDS = {"service-bound": 0.5, "judge-bound": 8}  # As multiples of the judge's.


@contextmanager
def stand_in(latency: float) -> Iterator[str]:
    command = [sys.executable, "-m", "tests.stand_ins.service", str(latency)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[1], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        yield process.stdout.readline().strip()


def ask(url: str, chat_set: ChatSet) -> list[Utterance]:
    with ServiceClient(url, timeout=120) as client, ThreadPoolExecutor(CONCURRENCY) as pool:
        replies = pool.map(client.reply, (chat.conversation for chat in chat_set.chats))
        return [Utterance(reply.model_output) for reply in replies]


def together(url: str, chat_set: ChatSet, judge: Judge) -> None:
    settings = Settings.load().model_copy(
        update={"score_min_samples": CHATS, "score_concurrency": CONCURRENCY}
    )
    with tempfile.TemporaryDirectory() as folder:
        result = score(score_request(settings, url, Path(folder).as_uri()), chat_set, judge, ignore)
    assert result.figures.samples == CHATS, result.failure


def ignore(note: str, done: int | None = None, total: int | None = None) -> None:
    pass


def rate(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return CHATS / (time.monotonic() - started)


def main() -> None:
    os.environ.update(QUIET_HUB)
    chat_set = load_chats()
    del chat_set.chats[CHATS:]
    with stand_in(0) as url:
        replies = ask(url, chat_set)
    with open_judge(Settings.load().judge) as judge:
        judge.rate(replies[:8])
        print(f"{judge.name}, {CHATS} chats, {CONCURRENCY} at once; replies a second")
        print(f"{'case':<15}{'service':>9}{'judge':>9}{'together':>9}{'of slower':>11}")
        for case, speed in SERVICE_SPEEDS.items():
            first, ratios = rate(partial(judge.rate, replies)), []
            with stand_in(CONCURRENCY / (speed * first)) as url:
                service = rate(partial(ask, url, chat_set))
                for _ in range(ROUNDS):
                    alone = rate(partial(judge.rate, replies))
                    both = rate(partial(together, url, chat_set, judge))
                    ratios.append(both / min(service, alone))
                    print(f"{case:<15}{service:>9.2f}{alone:>9.2f}{both:>9.2f}{ratios[-1]:>11.2f}")
            print(f"{case:<15}{'median':>27}{statistics.median(ratios):>11.2f}")


if __name__ == "__main__":
    main()
