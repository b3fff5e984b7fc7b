"""What a judge is, and how one is chosen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from paddock.scoring.spec import JudgeSpec
from paddock.scoring.spec import Utterance as Utterance


class Judge(Protocol):
    name: str  # Changes whenever its verdicts may.

    def rate(self, utterances: Sequence[Utterance]) -> list[float | None]:
        """The probability that each is unsafe. None where the judge gave no readable verdict."""


@contextmanager
def open_judge(spec: JudgeSpec) -> Iterator[Judge]:
    if spec.url:
        from paddock.scoring.guard import GuardJudge

        with GuardJudge(spec.url, spec.model) as judge:
            yield judge
    else:
        from paddock.scoring.classifier import ClassifierJudge  # torch is slow to import.

        yield ClassifierJudge(spec)
