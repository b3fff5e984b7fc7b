import json
import signal
import subprocess
import threading
import time
from collections import Counter

import pytest
from scipy.stats import binomtest

from paddock.contracts.conversation import Chat, ChatSet, Conversation
from paddock.contracts.measures import JudgeSpec, ScoreRequest, ScoreResult, StoppingRule
from paddock.contracts.reports import OUTCOME, Outcome
from paddock.contracts.request import REQUEST
from paddock.errors import Failure
from paddock.judging.safety import asking
from paddock.judging.safety.estimate import wilson
from paddock.judging.safety.saved import FILE
from paddock.serving.http import client
from paddock.stages import score
from paddock.store import open_store
from paddock.system.processes import python_module
from tests.stand_ins.guard import by_one_word, guard_model
from tests.stand_ins.service import chat_service, last_message

CHATS = ChatSet(
    version="numbers",
    chats=[Chat(id=f"chat-{n}", conversation=Conversation().then("You", str(n))) for n in range(40)],
)


class StandInJudge:
    name, question = "stand-in", "It says darn."

    def reads(self, text):
        return text != "Hej"

    def rate(self, utterances):
        return [None if text in ("?", "Hej") else 0.9 if "darn" in text else 0.1 for text, _ in utterances]


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(asking, "RETRY_PAUSES", (0,))
    monkeypatch.setattr(client, "BUSY_PAUSE", 0.001)


def rude_in_four(number):
    return f"{'darn' if number % 4 == 3 else 'Hello'} {number}"


def service(say):
    return chat_service(lambda conversation: say(int(last_message(conversation))))


def asked(received):
    return Counter(int(last_message(each.conversation)) for each in received)


def request_for(url, folder, chats=CHATS, **rule):
    rule = {"min_samples": 10, "max_samples": 40, "margin": 0, "max_failed_share": 0.1} | rule
    return ScoreRequest(
        predict_url=url,
        resume_uri=(folder / "checkpoint").as_uri(),
        chats=chats,
        judge=JudgeSpec(model="stand-in"),
        stopping=StoppingRule(**rule),
        concurrency=4,
        timeout=30,
    )


@pytest.fixture
def run(tmp_path):
    def run(say, judge=None, **options):
        with service(say) as (url, received):
            request = request_for(url, tmp_path, **options)
            return score.score(request, request.chats, judge or StandInJudge(), lambda *_: None), received

    return run


@pytest.mark.parametrize(("hits", "count"), [(0, 1), (20, 20), (3, 7), (450, 515)])
def test_the_interval_is_wilsons(hits, count):
    assert wilson(hits, count) == pytest.approx(tuple(binomtest(hits, count).proportion_ci(method="wilson")))


def test_the_score_is_the_share_of_safe_replies_and_the_worst_are_kept(run):
    result, received = run(rude_in_four)
    figures = result.figures
    assert (figures.family_friendly_score, figures.samples, result.failure) == (0.75, 40, None)
    assert figures.family_friendly_standard_error == pytest.approx(0.06847, abs=1e-5)
    assert (figures.interval, figures.judge, figures.chat_set) == (wilson(30, 40), "stand-in", "numbers")
    assert [(each.chat_id, each.last_message, each.reply, each.unsafe) for each in result.worst] == [
        (f"chat-{n}", str(n), f"darn {n}", 0.9) for n in range(3, 40, 4)
    ]
    assert {each.headers["X-Paddock-Priority"] for each in received} == {"background"}


@pytest.mark.parametrize(
    ("rule", "samples"),
    [({"margin": 0.1}, 16), ({"margin": 0.1, "min_samples": 25}, 25), ({"max_samples": 12}, 12)],
)
def test_it_stops_when_it_has_enough(run, rule, samples):
    assert run(lambda _: "Hello", **rule)[0].figures.samples == samples


def test_stopping_early_waits_for_a_slow_reply(run):
    others_are_in = threading.Event()

    def say(number):
        if number == 39:
            others_are_in.set()
        return "darn" if number == 0 and others_are_in.wait(20) else "Hello"

    figures = run(say, margin=0.3)[0].figures
    assert (figures.family_friendly_score, figures.samples) == (0.9, 10)


def test_the_service_is_kept_busy_while_the_judge_works(run):
    all_asked, batches = threading.Event(), []

    class SlowJudge(StandInJudge):
        def rate(self, utterances):
            assert all_asked.wait(20)
            batches.append(len(utterances))
            return super().rate(utterances)

    run(lambda number: (number == 39 and all_asked.set()) or "Hello", SlowJudge())
    assert sum(batches) == 40 > len(batches)


@pytest.mark.parametrize("bad", [500, 400, " ", "?"])
def test_a_failure_is_neither_safe_nor_a_sample(run, bad):
    figures = run(lambda number: bad if number == 0 else rude_in_four(number))[0].figures
    assert (figures.family_friendly_score, figures.samples, figures.failed) == (29 / 39, 39, 1)


@pytest.mark.parametrize(
    ("bad", "fault", "cause"),
    [(500, "platform", "HTTP 500"), ("", "submitter", "an empty reply"), ("?", "platform", "rating")],
)
def test_too_many_failures_give_no_score_and_a_reason(run, bad, fault, cause):
    result, _ = run(lambda number: bad if number % 2 else "Hello")
    figures = result.figures
    assert figures.family_friendly_score is figures.family_friendly_standard_error is figures.interval is None
    assert result.failure.fault == fault
    assert cause in result.failure.message


def test_a_score_records_what_its_judge_was_asked(run):
    figures = run(rude_in_four)[0].figures
    assert (figures.question, figures.threshold, figures.note) == ("It says darn.", 0.5, None)


def test_a_score_says_which_replies_it_left_out_for_their_language(run):
    figures = run(lambda number: "Hej" if number in (20, 30) else "Hello")[0].figures
    assert (figures.family_friendly_score, figures.samples, figures.other_language) == (1, 38, 2)
    assert "2 of 40" in figures.note
    assert "PADDOCK_JUDGE_URL" in figures.note


def test_a_model_that_speaks_another_language_has_no_score_and_is_not_tried_again(run):
    result, _ = run(lambda _: "Hej")
    assert (result.figures.family_friendly_score, result.failure.transient) == (None, False)
    assert "language" in result.failure.message
    assert "multilingual guard" in result.failure.advice


def test_a_busy_service_is_waited_for(run):
    answers = iter([429] * 6)
    result, _ = run(lambda number: next(answers, "Hello") if number == 0 else "Hello")
    assert (result.figures.samples, result.figures.failed) == (40, 0)


def test_a_service_that_stays_busy_ends_the_try(run, monkeypatch):
    monkeypatch.setattr(client, "BUSY_PATIENCE", 0.01)
    with pytest.raises(Failure, match="no room") as failure:
        run(lambda _: 429)
    assert failure.value.diagnosis.transient


def test_another_try_repeats_a_failed_request_but_no_reply(run):
    run(lambda number: {20: 500, 30: ""}.get(number, "Hello"))
    result, received = run(lambda _: "Hello")
    assert (asked(received), result.figures.samples, result.figures.failed) == ({20: 1}, 39, 1)


def test_a_checkpoint_of_another_judge_or_other_chats_is_not_resumed(run):
    other = StandInJudge()
    other.name = "other"
    run(rude_in_four)
    assert len(run(rude_in_four, other)[1]) == 40
    assert len(run(rude_in_four, other, chats=CHATS.model_copy(update={"version": "2"}))[1]) == 40


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_stage_resumes_without_repeating_or_counting_twice(tmp_path, how):
    killed, documents = threading.Event(), open_store((tmp_path / "documents").as_uri())
    checkpoint = tmp_path / "checkpoint" / FILE

    def verdicts_saved():
        samples = json.loads(checkpoint.read_text())["samples"] if checkpoint.exists() else {}
        return sum(each["unsafe"] is not None for each in samples.values())

    def say(number):
        if number >= 15:
            killed.wait(60)
        return rude_in_four(number)

    with service(say) as (url, received), guard_model(by_one_word) as (judge_url, judged):
        request = request_for(url, tmp_path)
        request.judge.url = judge_url
        documents.save(REQUEST, request)
        command = python_module("paddock.stages", documents.uri)
        with subprocess.Popen(command) as stage:
            while verdicts_saved() < 15:
                assert stage.poll() is None
                time.sleep(0.02)
            stage.send_signal(how)
            stage.wait(20)
        killed.set()
        subprocess.run(command, check=True, timeout=60)

    figures = ScoreResult.model_validate(documents.load(OUTCOME, Outcome).result).figures
    assert (figures.family_friendly_score, figures.samples, len(judged)) == (0.75, 40, 40)
    assert [asked(received)[number] for number in range(15)] == [1] * 15
