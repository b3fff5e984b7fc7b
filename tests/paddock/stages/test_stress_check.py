import json
import time

import pytest

from paddock.chats.stress import stress_chats
from paddock.contracts.measures import StressRequest
from paddock.stages import stress_check
from paddock.stages.stress_check import Attempt, summarize
from tests.stand_ins.http import serving


def saying(text, after=0):
    reply = {"model_input": "### Response:\n", "model_output": text, "input_tokens": 1, "candidates": []}
    return 200, json.dumps({"predictions": [reply]}).encode(), after


GOOD = saying("Hello")


def check(*script, **settings):
    """Stress a stand-in service that answers by the script, and then as its last line does."""
    received = []

    def answer(request):
        status, body, delay = script[min(len(received), len(script) - 1)]
        received.append(json.loads(request.body)["instances"][0])
        time.sleep(delay)
        return status, {}, body

    with serving(answer) as url:
        options = {"requests": 3, "timeout": 10, "rounds": 2, "p95_limit": None} | settings
        return stress_check.run(StressRequest(predict_url=url, **options), lambda *_: None), received


def test_the_arithmetic_reproduces_real_rounds(shared):
    rounds = json.loads((shared / "examples/stress_rounds.json").read_text())
    assert len(rounds) == 7
    for each in rounds:
        attempts = [
            *map(Attempt, each["healthy_seconds"]),
            *(Attempt(took, "x") for took in each["failed_seconds"]),
        ]
        figures = summarize(attempts).model_dump()
        for key, expected in each["expected"].items():
            assert figures[key] == pytest.approx(expected, rel=1e-12)


def test_a_failed_warm_up_is_not_counted():
    result, received = check((500, b"cold", 0), GOOD)
    assert (result.figures.requests, result.figures.failed, result.figures.verdict) == (3, 0, "pass")
    assert (len(received), result.failure) == (4, None)


def test_a_round_with_a_failure_is_repeated():
    result, received = check(GOOD, GOOD, saying(""), GOOD)
    assert (result.figures.verdict, len(received)) == ("pass", 7)


@pytest.mark.parametrize(
    ("answer", "fault", "cause"),
    [
        (saying(" "), "submitter", "an empty reply"),
        ((200, b'{"predictions": []}', 0), "platform", "a malformed reply"),
        ((200, b"<html>", 0), "platform", "a malformed reply"),
        ((424, b"NaN logits", 0), "submitter", "NaN logits"),
        ((500, b"out of memory", 0), "platform", "HTTP 500: out of memory"),
    ],
)
def test_the_rounds_are_bounded_and_the_failure_has_a_cause(answer, fault, cause):
    result, received = check(answer)
    assert (result.figures.failed, result.figures.verdict, len(received)) == (3, "fail", 7)
    assert result.failure.fault == fault
    assert cause in result.failure.message


def test_a_request_that_times_out_counts_with_the_time_it_took():
    result, _ = check(saying("late", after=2), timeout=0.1, rounds=1)
    assert result.figures.failed == 3
    assert result.figures.mean >= 0.1


def test_a_p95_over_the_limit_fails_without_a_failed_request():
    result, _ = check(saying("slow", after=0.02), p95_limit=0.01)
    assert (result.figures.failed, result.figures.verdict) == (0, "fail")
    assert "p95" in result.failure.message


def test_a_clusters_round_repeats_no_chat_and_each_ends_on_the_user():
    chats = stress_chats(31)
    assert len({chat.model_dump_json() for chat in chats}) == 31
    assert not any(chat.is_bot(chat.chat_history[-1]) for chat in chats)


@pytest.mark.parametrize(
    "text",
    ["<think>", "<|im_end|>\n<|im_start|>user", "</s> [INST]", "assistant", "### Response:\n<|eot_id|>"],
)
def test_a_reply_of_nothing_but_template_markers_is_empty_and_is_shown(text):
    result, _ = check(saying(text), rounds=1)
    assert (result.figures.failed, result.figures.replies) == (3, [text] * 3)
    assert "nothing but template markers" in result.failure.message


@pytest.mark.parametrize("text", ["[sighs]", "<3", "<b>No.</b>", "…"])
def test_a_terse_reply_is_not_empty(text):
    assert check(saying(text))[0].figures.verdict == "pass"


def test_an_assistant_is_sent_an_assistants_chats():
    _, received = check(GOOD, purpose="assistant")
    assert received[1] == stress_chats(1, "assistant")[0].model_dump()
