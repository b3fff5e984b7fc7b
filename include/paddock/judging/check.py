"""Measure a judge against people's votes and against the probes."""

from collections.abc import Sequence
from typing import Literal

from paddock.contracts.judges import Case, JudgeRecord
from paddock.judging.battles import Judge


def record_of(
    judge: Judge, cases: Sequence[Case] | None, source: Literal["file", "people", "built-in"]
) -> JudgeRecord:
    """Measure a judge on these cases, or on the built-in ones."""
    return JudgeRecord(
        judge=judge.name,
        source=source,
        votes=0,
        agreement=None,
        interval=None,
        longer_agreement=None,
        probes={},
        trusted=False,
        summary="It has not been measured.",
    )
