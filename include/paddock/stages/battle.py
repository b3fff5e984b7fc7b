"""Ask a judge which of two replies is better: two that services give now, or two that are stored."""

import logging
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from paddock.contracts.battles import (
    VERDICTS,
    BattleRequest,
    BattleResult,
    Docket,
    Judged,
    OpenedJudge,
    Pairing,
)
from paddock.contracts.judges import Case, Verdict
from paddock.contracts.reports import Reporter
from paddock.errors import Failure, Refusal, diagnose, is_expected
from paddock.judging.battles import Judge, open_judge
from paddock.judging.check import record_of
from paddock.serving.http.client import NoReply, ServiceClient
from paddock.stages.devices import usable
from paddock.store import open_store

MAX_FAILURES = 3  # A service that fails this often is asked no more in this run.

log = logging.getLogger(__name__)


def run(request: BattleRequest, progress: Reporter) -> BattleResult:
    usable("cuda" if request.needs.gpus else "cpu")  # An old driver must not leave the GPU idle.
    round_, failures = _Round(request, progress), []
    try:
        for docket in request.dockets:
            try:
                round_.hear(docket)
            except Exception as error:  # One group's judge must not stop another group's battles.
                if not is_expected(error):
                    raise
                failures.append(error)
                round_.result.problems += [diagnose(error).message.rstrip(".")] * len(docket.pairings)
    finally:
        round_.save()
    if len(failures) == len(request.dockets):
        raise failures[0]
    for problem, count in Counter(round_.result.problems).items():
        log.warning("%d battle(s) are void: %s", count, problem)
    return round_.result


class _Round:
    """A round saves its verdicts as it goes, and starts from those that an earlier try has reached."""

    def __init__(self, request: BattleRequest, progress: Reporter) -> None:
        self._request, self._progress = request, progress
        self._store = open_store(request.resume_uri) if request.resume_uri else None
        self._failures = Counter[str]()
        wanted = {pairing.battle_id for docket in request.dockets for pairing in docket.pairings}
        earlier = (self._store and self._store.load(VERDICTS, BattleResult)) or BattleResult()
        kept = [each for each in earlier.verdicts if each.battle_id in wanted]
        names = {each.judge for each in kept}  # Without its judge, a verdict would pass for an imported one.
        judges = [each for each in earlier.judges if each.name in names]
        self.result = BattleResult(judges=judges, verdicts=kept)
        self._total = len(wanted)

    def hear(self, docket: Docket) -> None:
        self._progress("loading the judge")
        judge = open_judge(docket.judge)
        self.result.judges.append(opened := OpenedJudge(spec=docket.judge, name=judge.name))
        decided = {each.battle_id for each in self.result.verdicts}
        waiting = [each for each in docket.pairings if each.battle_id not in decided]
        due = [each for each in waiting if judge.name not in each.judged_by]
        self._total -= len(waiting) - len(due)
        pool = ThreadPoolExecutor(self._request.concurrency)
        try:
            answered = zip(due, pool.map(self._replies, due), strict=True)
            while batch := list(islice(answered, self._request.concurrency)):
                for outcome in _judged(judge, batch):
                    self._note(outcome)
                self.save()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if judge.name not in self._request.measured:
            self._measure(judge, opened)

    def save(self) -> None:
        self.result.given_up = [url for url, count in self._failures.copy().items() if count >= MAX_FAILURES]
        if self._store:
            self._store.save(VERDICTS, self.result)

    def _replies(self, pairing: Pairing) -> list[str] | str:
        """Return a battle's two replies, or the reason it has none. An error is nobody's loss."""
        if broken := [url for url in pairing.predict_urls if self._failures[url] >= MAX_FAILURES]:
            return f"{broken[0]} had failed {MAX_FAILURES} times"
        replies = list(pairing.replies)
        for url in pairing.predict_urls:
            try:
                with ServiceClient(url, self._request.timeout, background=True) as client:
                    replies.append(client.reply(pairing.conversation).model_output)
            except (NoReply, Refusal) as error:
                self._failures[url] += 1
                return f"{url} gave {error}"
        return replies

    def _note(self, outcome: Judged | str) -> None:
        if isinstance(outcome, Judged):
            self.result.verdicts.append(outcome)
        else:
            self.result.problems.append(outcome)
        self._progress("battling", len(self.result.verdicts) + len(self.result.problems), self._total)

    def _measure(self, judge: Judge, opened: OpenedJudge) -> None:
        self._progress("measuring the judge, which is new here")
        try:
            opened.record = record_of(judge, None, "built-in")
        except Failure as failure:  # The next round tries again.
            log.warning("The judge was not measured: %s", failure.diagnosis.message)


def _judged(judge: Judge, batch: list[tuple[Pairing, list[str] | str]]) -> Iterator[Judged | str]:
    """Yield each battle's verdict, or the reason it has none."""
    yield from (problem for _, problem in batch if isinstance(problem, str))
    ready = [(pairing, replies) for pairing, replies in batch if not isinstance(replies, str)]
    cases = [
        Case(conversation=pairing.conversation, left_reply=left, right_reply=right)
        for pairing, (left, right) in ready
    ]
    for (pairing, replies), verdict in zip(ready, judge.verdicts(cases), strict=True):
        if isinstance(verdict, Verdict):
            fresh = [] if pairing.replies else replies
            yield Judged(battle_id=pairing.battle_id, replies=fresh, judge=judge.name, verdict=verdict)
        else:
            yield str(verdict)
