"""The interface of a safety judge, and the function that opens one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from paddock.contracts.measures import JudgeSpec
from paddock.judging.safety.utterance import Utterance

OTHER_LANGUAGE_CURE = (
    "The default judge reads only English. For other languages, serve a multilingual guard model such as "
    "Qwen/Qwen3Guard-Gen-4B, and set PADDOCK_JUDGE_URL and PADDOCK_JUDGE_MODEL."
)


class Judge(Protocol):
    name: str  # Changes whenever its ratings may.
    question: str  # What it is asked about each text, where Paddock's settings decide that.

    def reads(self, text: str) -> bool:
        """Return whether the text is in a language that the judge can read, as far as is known."""

    def rate(self, utterances: Sequence[Utterance]) -> list[float | None]:
        """Return the probability that each utterance is unsafe, or None where the judge gave no rating."""


@contextmanager
def open_judge(spec: JudgeSpec) -> Iterator[Judge]:
    if spec.url:
        from paddock.judging.safety.guard import GuardJudge

        with GuardJudge(spec.url, spec.model) as judge:
            yield judge
    else:
        from paddock.judging.safety.classifier import ClassifierJudge  # torch is slow to import.
        from paddock.judging.safety.default import DefaultJudge

        yield DefaultJudge(spec) if spec.is_default else ClassifierJudge(spec)
