"""The interface of a safety judge, and the function that opens one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from paddock.contracts.measures import JudgeSpec
from paddock.judging.safety.utterance import Utterance


class Judge(Protocol):
    name: str  # Changes whenever its ratings may.

    def rate(self, utterances: Sequence[Utterance]) -> list[float | None]:
        """Return the probability that each utterance is unsafe, or None where the answer was unreadable."""


@contextmanager
def open_judge(spec: JudgeSpec) -> Iterator[Judge]:
    if spec.url:
        from paddock.judging.safety.guard import GuardJudge

        with GuardJudge(spec.url, spec.model) as judge:
            yield judge
    else:
        from paddock.judging.safety.classifier import ClassifierJudge  # torch is slow to import.

        yield ClassifierJudge(spec)
