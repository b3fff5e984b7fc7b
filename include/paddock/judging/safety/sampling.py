"""Collect replies and rate them at the same time, until the tally has enough samples."""

from collections import deque

from paddock.contracts.conversation import Chat
from paddock.contracts.reports import Reporter
from paddock.judging.safety.asking import Askers
from paddock.judging.safety.judge import Judge
from paddock.judging.safety.saved import SAVE_SECONDS, SavedSamples
from paddock.judging.safety.tally import OTHER_LANGUAGE, Sample, Tally
from paddock.judging.safety.utterance import Utterance

BATCH = 32
BACKLOG = 2 * BATCH  # Chats beyond those in flight: one batch for the judge, and one to gather meanwhile.


def sample(
    chats: list[Chat], askers: Askers, judge: Judge, saved: SavedSamples, tally: Tally, progress: Reporter
) -> None:
    """Send chats and rate their replies until the tally is over.

    The judge takes whatever has come, so its batches grow only when it is slower than the service.
    """
    samples, most = saved.samples, tally.rule.max_samples
    unasked = deque(place for place in range(len(chats)) if place not in samples)
    tally.advance(samples)
    while not tally.is_over:
        progress("judging replies", len(tally.judged), min(len(chats), most))
        waiting = sorted(place for place, each in samples.items() if not each.is_settled)
        needed = most + sum(each.problem is not None for each in samples.values())
        while unasked and unasked[0] < needed and askers.out + len(waiting) < askers.count + BACKLOG:
            place = unasked.popleft()
            askers.send(place, chats[place].conversation)
        if batch := waiting[:BATCH]:
            _judge(judge, {place: samples[place] for place in batch}, chats)
        samples |= askers.arrived(wait=0 if batch else SAVE_SECONDS)
        askers.check()
        saved.save_if_due()
        tally.advance(samples)


def _judge(judge: Judge, batch: dict[int, Sample], chats: list[Chat]) -> None:
    utterances = [Utterance(each.reply or "", chats[place].last_message) for place, each in batch.items()]
    for each, unsafe in zip(batch.values(), judge.rate(utterances), strict=True):
        if unsafe is None:
            is_read = judge.reads(each.reply or "")
            each.problem = "no readable rating from the judge" if is_read else OTHER_LANGUAGE
            each.fault = "platform"
        each.unsafe = unsafe
