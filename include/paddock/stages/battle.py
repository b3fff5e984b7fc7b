"""Have pairs of services answer the same chat, and a judge say which did better."""

import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from paddock.arena.judges import NoVerdict, Preference, open_judge, winner
from paddock.errors import Refusal
from paddock.serving.client import NoReply, ServiceClient
from paddock.stages.contracts import BattleRequest, BattleResult, Pairing, Reporter, Verdict

MAX_FAILURES = 3  # Of one service, after which it is asked no more in this run.

log = logging.getLogger(__name__)


def run(request: BattleRequest, progress: Reporter) -> BattleResult:
    progress("loading the judge")
    name, prefers = open_judge(request.judge)
    result, failures = BattleResult(judge=name, verdicts=[], problems=[]), Counter[str]()
    pool = ThreadPoolExecutor(request.concurrency)
    try:
        outcomes = pool.map(
            lambda pairing: _fight(pairing, prefers, request.timeout, failures), request.pairings
        )
        for done, outcome in enumerate(outcomes, 1):
            progress("battling", done, len(request.pairings))
            if isinstance(outcome, Verdict):
                result.verdicts.append(outcome)
            else:
                result.problems.append(outcome)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    for problem, count in Counter(result.problems).items():
        log.warning("%d battle(s) are void: %s", count, problem)
    result.given_up = [url for url in failures if failures[url] >= MAX_FAILURES]
    return result


def _fight(pairing: Pairing, prefers: Preference, timeout: float, failures: Counter[str]) -> Verdict | str:
    """The verdict, or why there is none. An error is nobody's loss."""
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
