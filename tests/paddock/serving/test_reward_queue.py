import threading
import time
from concurrent.futures import ThreadPoolExecutor

from paddock.contracts.conversation import Conversation
from paddock.serving.engines.call import Call, HungUp
from paddock.serving.front.reward_queue import RewardQueue


class Numbers:
    """A stand-in for a reward model, which reads each reply as its own score once it is let go."""

    def __init__(self):
        self.batches, self.let_go = [], threading.Event()

    def score_each(self, replies):
        self.batches.append([reply for _, reply in replies])
        self.let_go.wait()
        return [float(reply) for _, reply in replies]


def behind_another(*requests):
    """Queue requests while the model is busy. Return the batches that followed, and each one's future."""
    queue, futures = RewardQueue(model := Numbers()), []
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        for replies, call in ((["0"], Call()), *requests):
            futures.append(pool.submit(queue.score, Conversation(), replies, call))
            while len(model.batches) + len(queue._waiting) < len(futures) or not model.batches:
                time.sleep(0.001)
        model.let_go.set()
    return model.batches[1:], futures[1:]


def test_waiting_requests_are_scored_together_and_people_first():
    later = Call(background=True)
    batches, futures = behind_another((["1"], later), (["2", "3"], Call()), (["4"], later), (["5"], Call()))
    assert batches == [["2", "3", "5"], ["1", "4"]]
    assert [each.result() for each in futures] == [[1], [2, 3], [4], [5]]


def test_a_batch_is_bounded():
    batches, _ = behind_another(*[(["1"] * 30, Call())] * 3)
    assert list(map(len, batches)) == [60, 30]


def test_a_failure_or_a_hang_up_is_only_that_requests():
    (gone := Call()).hang_up()
    batches, (first, bad, left, last) = behind_another(
        (["1"], Call()), (["bad"], Call()), (["3"], gone), (["4"], Call())
    )
    assert (first.result(), last.result()) == ([1], [4])
    assert (type(bad.exception()), type(left.exception())) == (ValueError, HungUp)
    assert not any("3" in batch for batch in batches)
