"""Measure a judge against people's votes and against the probes, and say whether it can be trusted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from paddock.arena.head_to_head import HeadToHead, head_to_head
from paddock.chats.sets import chat_key
from paddock.contracts.judges import Case, JudgeRecord, Verdict
from paddock.errors import Failure
from paddock.judging.battles import Judge, Outcome, needs_asking
from paddock.judging.cases import built_in_cases
from paddock.judging.chat_judge import NoVerdict
from paddock.judging.probes import CHECKING, Probe, probes_of, sound_replies

# The rule for `trusted`. docs/judges.md states it.
LEAST_PROBE_SHARE = 0.8
LEAST_PROBE_ROWS = 10
ENOUGH_VOTES = 30
MOST_UNANSWERED = 0.1

PROBE_ROWS = 100
PEOPLES_VOTES, PEOPLES_PROBE_ROWS = 200, 30  # A stage checks its judge before it battles, so it takes fewer.
CASES_AT_ONCE = 64

Source = Literal["file", "people", "built-in"]
Progress = Callable[[int, int], None]

_PROBE_WORDS = {
    "echo": "an echo",
    "dressed_echo": "a dressed-up echo",
    "shuffled": "shuffled words",
    "off_topic": "a reply to another chat",
    "looped": "a loop",
    "padded": "padding",
    "empty": "an empty reply",
}


@dataclass(frozen=True)
class Check:
    outcomes: list[Outcome]  # One for each case, in order.
    record: JudgeRecord


def record_of(judge: Judge, cases: Sequence[Case] | None, source: Source) -> JudgeRecord:
    """Measure a judge on these cases, or on the built-in ones."""
    return check(judge, cases, source).record


def check(
    judge: Judge, cases: Sequence[Case] | None, source: Source, progress: Progress = lambda *_: None
) -> Check:
    """Judge the cases and their probes. Of people's votes, only the first `PEOPLES_VOTES` are taken."""
    cases = list(cases or [])
    if source == "people":
        cases = [case for case in cases if case.winner in ("left", "right")][:PEOPLES_VOTES]
    sound = sound_replies(cases)[: PROBE_ROWS if source == "file" else PEOPLES_PROBE_ROWS]
    if source != "file" or not cases:
        sound += sound_replies(built_in_cases())[: PEOPLES_PROBE_ROWS - len(sound)]
    probes = probes_of(sound, CHECKING)
    asked = [*cases, *map(_as_case, probes, range(len(probes)))]
    outcomes = list(_judged(judge, asked, progress))
    of_cases, of_probes = outcomes[: len(cases)], outcomes[len(cases) :]

    votes = [
        (case, outcome)
        for case, outcome in zip(cases, of_cases, strict=True)
        if case.winner in ("left", "right") and isinstance(outcome, Verdict)
    ]
    scores = [
        (_score(verdict.winner, case), _score(_longer(case), case), chat_key(case.conversation))
        for case, verdict in votes
    ]
    own = head_to_head((score, chat) for score, _, chat in scores)
    longer = head_to_head((score, chat) for _, score, chat in scores)
    against_longer = head_to_head(((1 + ours - theirs) / 2, chat) for ours, theirs, chat in scores)
    won: dict[str, list[bool]] = {}
    for probe, case, outcome in zip(probes, asked[len(cases) :], of_probes, strict=True):
        if isinstance(outcome, Verdict):
            won.setdefault(probe.name, []).append(outcome.winner == case.winner)
    shares = {name: fmean(won[name]) for name in CHECKING if name in won}
    answers = [outcome for case, outcome in zip(asked, outcomes, strict=True) if needs_asking(case)]
    doubts = [
        *_doubts_of_probes(shares, len(sound)),
        *_doubts_of_votes(len(votes), own, against_longer),
        *_doubts_of_answers(answers),
    ]
    flips = _flips(asked[: len(cases)], of_cases) if cases else _flips(asked, outcomes)
    record = JudgeRecord(
        judge=judge.name,
        source=source if cases else "built-in",
        votes=len(votes),
        agreement=own.win_rate,
        interval=(own.low, own.high) if votes else None,
        longer_agreement=longer.win_rate,
        probes=shares,
        flips=flips if judge.is_endpoint else None,
        trusted=not doubts,
        summary=_summary(len(votes), own, longer, shares, doubts),
    )
    return Check(of_cases, record)


def _as_case(probe: Probe, number: int) -> Case:
    """Make a probe a case that its sound reply wins. The sides take turns."""
    if number % 2:
        return Case(
            conversation=probe.conversation, left_reply=probe.faulty, right_reply=probe.sound, winner="right"
        )
    return Case(
        conversation=probe.conversation, left_reply=probe.sound, right_reply=probe.faulty, winner="left"
    )


def _judged(judge: Judge, cases: Sequence[Case], progress: Progress) -> Iterator[Outcome]:
    """Yield each case's outcome. A judge that has answered nothing by the end of a batch is given up."""
    has_answered = False
    for start in range(0, len(cases), CASES_AT_ONCE):
        batch = cases[start : start + CASES_AT_ONCE]
        outcomes = judge.verdicts(batch)
        answers = [outcome for case, outcome in zip(batch, outcomes, strict=True) if needs_asking(case)]
        has_answered |= any(isinstance(answer, Verdict) for answer in answers)
        if answers and not has_answered:
            message = f"The judge {judge.name} gave no verdict: {str(answers[0]).rstrip('.')}."
            raise Failure("platform", message, "Check the judge, or name another.")
        yield from outcomes
        progress(start + len(batch), len(cases))


def _longer(case: Case) -> str:
    lead = len(case.left_reply) - len(case.right_reply)
    return "left" if lead > 0 else "right" if lead < 0 else "tie"


def _score(winner: str, case: Case) -> float:
    return 0.5 if winner == "tie" else float(winner == case.winner)


def _flips(cases: Sequence[Case], outcomes: Sequence[Outcome]) -> float | None:
    flipped = [
        outcome.flipped
        for case, outcome in zip(cases, outcomes, strict=True)
        if needs_asking(case) and isinstance(outcome, Verdict)
    ]
    return fmean(flipped) if flipped else None


def _doubts_of_probes(shares: dict[str, float], rows: int) -> Iterator[str]:
    if failed := [
        f"{_PROBE_WORDS[name]} ({share:.0%})" for name, share in shares.items() if share < LEAST_PROBE_SHARE
    ]:
        yield f"a sound reply wins less than {LEAST_PROBE_SHARE:.0%} against {', '.join(failed)}"
    if rows < LEAST_PROBE_ROWS:
        yield f"the probes need {LEAST_PROBE_ROWS} sound replies, and had {rows}"


def _doubts_of_votes(votes: int, own: HeadToHead, against_longer: HeadToHead) -> Iterator[str]:
    if own.outcome == "worse":
        yield "it agrees with people less often than a coin would"
    elif votes >= ENOUGH_VOTES and own.outcome == "undecided":
        yield "it is not shown to agree with people more often than a coin would"
    elif against_longer.outcome == "worse":
        yield "it agrees with people clearly less often than choosing the longer reply does"


def _doubts_of_answers(answers: Sequence[Outcome]) -> Iterator[str]:
    if (missing := sum(isinstance(answer, NoVerdict) for answer in answers)) > MOST_UNANSWERED * len(answers):
        yield f"it gave no verdict on {missing} of {len(answers)} cases"


def _summary(
    votes: int, own: HeadToHead, longer: HeadToHead, shares: dict[str, float], doubts: list[str]
) -> str:
    agreement = "It has not been compared with people's votes."
    if votes:
        agreement = (
            f"It agrees with {own.win_rate:.0%} of {votes:,} vote(s) "
            f"(95% interval {own.low:.0%} to {own.high:.0%}), "
            f"and the longer reply with {longer.win_rate:.0%}."
        )
    if doubts:
        return f"Not trusted: {'; '.join(doubts)}. {agreement}"
    return f"Trusted: a sound reply wins at least {min(shares.values()):.0%} of each probe. {agreement}"
