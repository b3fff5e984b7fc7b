import threading
import time

import pytest

from paddock.contracts.measures import Level, ProfileRequest
from paddock.errors import Failure
from paddock.formats.documents import read_document
from paddock.stages import profile
from tests.stand_ins.service import chat_service


def measure(url):
    return profile.run(ProfileRequest(predict_url=url, requests_per_client=2, timeout=30), lambda *_: None)


def test_a_real_record_gives_its_own_figure_and_none_outside_its_range(shared):
    page = read_document(shared / "examples/record_page.txt", 2**20)
    levels = [Level(**level) for level in page["latencies"]]
    assert profile.throughput_at(levels) == float(page["throughput_3p7s"]) == 0.88
    assert (profile.throughput_at(levels[:2]), profile.throughput_at(levels[2:])) == (None, None)


def test_each_level_has_that_many_clients_at_once_and_no_chat_twice():
    # A request is answered only once all the clients of its level are waiting.
    gates = iter(
        [threading.Barrier(1)] + [gate for n in profile.CLIENTS for gate in [threading.Barrier(n)] * 2 * n]
    )

    def say(conversation):
        next(gates).wait(20)
        time.sleep(0.01)
        return "Hello"

    with chat_service(say) as (url, received):
        result = measure(url)
    assert ([level.batch_size for level in result.latencies], result.cut_short) == ([1, 3, 5, 6, 10], None)
    assert all(
        0.01 <= level.latency_p50 <= level.latency_p90 and level.throughput > 0 for level in result.latencies
    )
    assert len({each.body for each in received}) == 1 + 2 * 25


def test_a_level_with_a_failure_is_left_out_and_a_dead_service_has_no_profile():
    answers = iter(["Hello"] * 9)
    with chat_service(lambda conversation: next(answers, 500)) as (url, _):
        result = measure(url)
        assert [level.batch_size for level in result.latencies] == [1, 3]
        assert result.cut_short.startswith("At 5 client(s), the service gave HTTP 500")
        with pytest.raises(Failure, match="At 1 client"):
            measure(url)
