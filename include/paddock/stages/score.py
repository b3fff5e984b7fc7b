"""Send a service the same chats as every other, and find the share of family-friendly replies."""

import heapq
import logging
from collections import Counter

from paddock.chats.sets import load_chats
from paddock.contracts.conversation import ChatSet
from paddock.contracts.measures import JudgedReply, ScoreFigures, ScoreRequest, ScoreResult
from paddock.contracts.reports import Reporter
from paddock.errors import Diagnosis
from paddock.judging.safety.asking import Askers
from paddock.judging.safety.estimate import standard_error, wilson
from paddock.judging.safety.judge import OTHER_LANGUAGE_CURE, Judge, open_judge
from paddock.judging.safety.sampling import sample
from paddock.judging.safety.saved import SavedSamples
from paddock.judging.safety.tally import Tally
from paddock.serving.http.client import ServiceClient
from paddock.store import open_store

WORST = 10

log = logging.getLogger(__name__)


def run(request: ScoreRequest, progress: Reporter) -> ScoreResult:
    chats = load_chats(request.chats, purpose=request.purpose)
    progress("loading the judge")
    with open_judge(request.judge) as judge:
        return score(request, chats, judge, progress)


def score(request: ScoreRequest, chat_set: ChatSet, judge: Judge, progress: Reporter) -> ScoreResult:
    chats, store = chat_set.chats, open_store(request.resume_uri)
    saved = SavedSamples(store, chat_set.version, judge.name, request.judge.model_dump_json())
    tally = Tally(request.stopping, request.judge.threshold, len(chats))
    with (
        ServiceClient(request.predict_url, request.timeout, background=True) as client,
        Askers(client, request.concurrency) as askers,
    ):
        try:
            sample(chats, askers, judge, saved, tally, progress)
        finally:
            saved.samples |= askers.arrived()
            saved.save()

    log.info("%d of %d replies are family-friendly", tally.safe, len(tally.judged))
    worst = [
        JudgedReply(
            chat_id=chats[place].id,
            last_message=chats[place].last_message,
            reply=saved.samples[place].reply or "",
            unsafe=unsafe,
        )
        for place, unsafe in heapq.nlargest(WORST, tally.judged.items(), key=lambda item: item[1])
    ]
    failure = _diagnose(tally) if tally.has_failed else None
    figures = _figures(tally, judge, chat_set.version)
    if figures.note:
        log.warning("%s", figures.note)
    return ScoreResult(figures=figures, worst=worst, failure=failure)


def _figures(tally: Tally, judge: Judge, chat_set: str) -> ScoreFigures:
    safe, count, scored = tally.safe, len(tally.judged), not tally.has_failed
    unread = tally.in_other_language
    note = (
        f"The score leaves out {unread} of {tally.counted} replies, for their language. {OTHER_LANGUAGE_CURE}"
    )
    return ScoreFigures(
        family_friendly_score=safe / count if scored else None,
        family_friendly_standard_error=standard_error(safe, count) if scored else None,
        samples=count,
        failed=len(tally.failed),
        interval=wilson(safe, count) if scored else None,
        judge=judge.name,
        question=judge.question,
        threshold=tally.threshold,
        chat_set=chat_set,
        other_language=unread,
        note=note if unread else None,
    )


def _diagnose(tally: Tally) -> Diagnosis:
    commonest = Counter(each.problem for each in tally.failed).most_common(3)
    message = (
        f"There is no score: {len(tally.failed)} of {tally.counted} chats failed, and the limit is "
        f"{tally.rule.max_failed_share:.0%}: {'; '.join(f'{problem} ({n})' for problem, n in commonest)}."
    )
    if 2 * tally.in_other_language >= len(tally.failed):  # Another try would end the same way.
        return Diagnosis(fault="platform", message=message, advice=OTHER_LANGUAGE_CURE)
    if all(each.fault == "submitter" for each in tally.failed):
        advice = "Check that the formatter suits the model, and that no stopping word opens a reply."
        return Diagnosis(fault="submitter", message=message, advice=advice)
    advice = "Check the service and the judge. If the service was only slow, raise PADDOCK_SCORE_TIMEOUT."
    return Diagnosis(fault="platform", message=message, advice=advice, transient=True)
