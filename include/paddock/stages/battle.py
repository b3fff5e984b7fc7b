"""Have pairs of services answer the same chat, and a judge say which did better."""

import logging
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from paddock.contracts.battles import VERDICTS, BattleRequest, BattleResult, Pairing, Verdict
from paddock.contracts.reports import Reporter
from paddock.errors import Refusal
from paddock.judging.battles import NoVerdict, Preference, open_judge, winner
from paddock.serving.http.client import NoReply, ServiceClient
from paddock.store import Store, open_store

SAVE_SECONDS = 1
MAX_FAILURES = 3  # A service that fails this often is asked no more in this run.

log = logging.getLogger(__name__)


def run(request: BattleRequest, progress: Reporter) -> BattleResult:
    progress("loading the judge")
    name, prefers = open_judge(request.judge)
    saved = open_store(request.resume_uri) if request.resume_uri else None
    result = BattleResult(judge=name, verdicts=_resumed(saved, request, name), problems=[])
    decided, failures = {verdict.battle_id for verdict in result.verdicts}, Counter[str]()
    pool = ThreadPoolExecutor(request.concurrency)
    try:
        outcomes = pool.map(
            lambda pairing: _fight(pairing, prefers, request.timeout, failures),
            [pairing for pairing in request.pairings if pairing.battle_id not in decided],
        )
        due = 0.0
        for done, outcome in enumerate(outcomes, len(decided) + 1):
            if isinstance(outcome, Verdict):
                result.verdicts.append(outcome)
            else:
                result.problems.append(outcome)
            if saved and time.monotonic() >= due:
                saved.save(VERDICTS, result)
                due = time.monotonic() + SAVE_SECONDS
            progress("battling", done, len(request.pairings))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        if saved:
            saved.save(VERDICTS, result)
    for problem, count in Counter(result.problems).items():
        log.warning("%d battle(s) are void: %s", count, problem)
    result.given_up = [url for url in failures if failures[url] >= MAX_FAILURES]
    return result


def _resumed(saved: Store | None, request: BattleRequest, judge: str) -> list[Verdict]:
    """Return the verdicts that an earlier try reached. Its void battles are fought again."""
    earlier = saved.load(VERDICTS, BattleResult) if saved else None
    if earlier is None or earlier.judge != judge:
        return []
    wanted = {pairing.battle_id for pairing in request.pairings}
    return [verdict for verdict in earlier.verdicts if verdict.battle_id in wanted]


def _fight(pairing: Pairing, prefers: Preference, timeout: float, failures: Counter[str]) -> Verdict | str:
    """Hold one battle, and return its verdict or the reason it has none. An error is nobody's loss."""
    replies = []
    if broken := [url for url in pairing.predict_urls if failures[url] >= MAX_FAILURES]:
        return f"{broken[0]} had failed {MAX_FAILURES} times"
    for url in pairing.predict_urls:
        try:
            with ServiceClient(url, timeout, background=True) as client:
                replies.append(client.reply(pairing.conversation).model_output)
        except (NoReply, Refusal) as error:
            failures[url] += 1
            return f"{url} gave {error}"
    try:
        verdict = winner(prefers, pairing.conversation, *replies)
    except NoVerdict as error:
        return str(error)
    return Verdict.model_validate({"battle_id": pairing.battle_id, "replies": replies, "winner": verdict})
