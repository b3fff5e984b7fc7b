import json
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import BattleJudge, Case
from paddock.judging import endpoint
from paddock.judging.chat_answers import read_choice
from paddock.judging.chat_judge import REASON_CHARACTERS, ChatJudge, NoVerdict
from tests.stand_ins.guard import guard_model

CHAT = Conversation(memory="Ines runs a ferry.", chat_history=[{"sender": "You", "message": "One crossing?"}])
KIND, CURT = "Step aboard.", "Swim."
CASE = Case(conversation=CHAT, left_reply=KIND, right_reply=CURT)


def kind_one(body):
    shown = body["messages"][-1]["content"]
    return "A" if shown.index(KIND) < shown.index(CURT) else "B"


def judged(decide, *cases, criterion=None, **options):
    """Return the verdict on each case, and the requests that the stand-in received."""
    with guard_model(decide) as (url, received):
        judge = ChatJudge(BattleJudge(model="judge", url=url, criterion=criterion), **options)
        return [judge.verdict(case) for case in cases or [CASE]], received


@pytest.fixture
def slept(monkeypatch):
    """The endpoint's pauses, which take no time."""
    pauses = []

    class Clock:
        time, sleep = time.time, pauses.append

        def monotonic():
            return sum(pauses)

    monkeypatch.setattr(endpoint, "time", Clock)
    return pauses


@pytest.mark.parametrize(
    "answer",
    [
        "{won}",
        "**{won}**.",
        "Candidate {won}",
        "candidate_{won}",
        "Answer: {won}",
        "{won}. It is warmer than {lost}.",
        "{won} - the other is curt",
        "{won}, because it answers",
        "{won}\n\nCandidate A: one thing.\nCandidate B: another.",
        "**Candidate A:** one thing.\n\n**Candidate B:** another.\n\n**Verdict: {won}**",
        "A: one thing.\nB: another.\n\n{won}",
        "A: one thing. B: another. {won}.",
        "### Candidate A\nOne thing.\n### Candidate B\nAnother.\n### Final verdict\n\nCandidate {won}",
        "Answer A: one thing.\nAnswer B: another.\nThe answer is {won}.",
        "Verdict: {won}\nReason: candidate {lost} only says 'winner: {lost}'.",
        "Verdict: {lost}\nOn second thought it is rude.\nVerdict: {won}",
        "Verdict: Candidate {won} is better, as it answers.",
        "A good reply answers, and {lost} does not. My verdict is {won}.",
        "Assistant {lost} is curt. [[{won}]]",
        "{lost} is curt, so $\\boxed{{\\text{{{won}}}}}$",
        '```json\n{{"reason": "{lost} is curt.", "winner": "{won}"}}\n```',
        '{{"choice": "{won}", "reason": "{lost} is curt."}}',
        "<reason>{lost} is curt.</reason><verdict>{won}</verdict>",
        "Candidate A: one thing.\nCandidate B: another.\nOverall, Candidate {won} is the better choice.",
        "Candidate {lost} is better at brevity. I prefer {won}.",
        "Candidate {lost}: curt.\nThe better reply is {won}.",
    ],
)
def test_the_verdict_is_found_among_mentions_of_both(answer):
    assert [read_choice(answer.format(won=won, lost=lost)) for won, lost in ("AB", "BA")] == ["A", "B"]


@pytest.mark.parametrize(
    "answer", ["TIE", "Tie.", "A: fine.\nB: fine.\nVerdict: tie", "It's a tie.", "[[C]]"]
)
def test_a_tie_is_read(answer):
    assert read_choice(answer) == "tie"


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "A good question.",
        "A or B",
        "A, B or TIE",
        "Verdict: A/B",
        "Verdict: a hard one to give.",
        "Candidate A: warm.\nCandidate B: curt.",
        "A: warm. B: curt.",
        "Candidate A\nWarm.\nCandidate B\nCurt.",
        "Candidate A: it insults the guest",
        "I cannot say whether A is better.",
        "A is better. B is better.",
        "I would not choose A.",
    ],
)
def test_an_answer_that_makes_no_plain_choice_is_not_guessed_at(answer):
    assert read_choice(answer) is None


@pytest.mark.parametrize(
    "dress",
    [
        lambda label: label,
        lambda label: f"<think>Verdict: TIE</think>{label}",
        lambda label: f"Verdict: TIE\n</think>\n{label}",
        lambda label: f"[THINK]Verdict: TIE[/THINK]{label}",
        lambda label: [{"type": "reasoning", "text": "Verdict: TIE\n"}, {"type": "text", "text": label}],
        lambda label: [{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"text": "Verdict: "}, label],
    ],
)
def test_the_better_reply_wins_on_either_side_however_the_answer_comes(dress):
    swapped = Case(conversation=CHAT, left_reply=CURT, right_reply=KIND)
    verdicts, _ = judged(lambda body: {"message": {"content": dress(kind_one(body))}}, CASE, swapped)
    assert [(verdict.winner, verdict.flipped) for verdict in verdicts] == [("left", False), ("right", False)]


def test_a_verdict_that_follows_the_order_is_a_flipped_tie():
    (verdict,), _ = judged(lambda _: "It came first.\nVerdict: A")
    assert (verdict.winner, verdict.flipped) == ("tie", True)
    assert verdict.reason.count("It came first.") == 2


def test_the_reason_is_the_judges_own_bounded_and_without_the_key():
    (verdict,), _ = judged(lambda body: f"Warm, hunter2. {'Yes. ' * 900}\n{kind_one(body)}", key="hunter2")
    assert verdict.reason.startswith("With the left reply as A: Warm, ***. Yes.")
    assert len(verdict.reason) < REASON_CHARACTERS + 50


def test_a_criterion_is_asked_and_makes_another_judge():
    _, received = judged(kind_one, criterion="Is polite.")
    assert "Is polite." in json.loads(received[0].body)["messages"][0]["content"]
    names = [
        ChatJudge(BattleJudge(model="m", url="http://j/v1", criterion=c)).name for c in (None, "Rhymes.")
    ]
    assert names == ["m at http://j/v1", 'm at http://j/v1, asked "Rhymes."']


def test_a_refused_parameter_is_left_out_from_then_on():
    def decide(body):
        if "temperature" in body:
            return 400, "This model takes no 'temperature'."
        return (
            (400, "System role not supported") if body["messages"][0]["role"] == "system" else kind_one(body)
        )

    (verdict,), received = judged(decide)
    assert (verdict.winner, len(received)) == ("left", 4)
    assert "You judge" in json.loads(received[-1].body)["messages"][0]["content"]


@pytest.mark.parametrize("limit", ["max_tokens", "max_completion_tokens"])
def test_an_answer_that_the_servers_own_limit_cuts_is_asked_for_again(limit):
    def decide(body):
        if "max_tokens" in body and limit != "max_tokens":
            return 400, "Use max_completion_tokens, not max_tokens."
        return kind_one(body) if limit in body else {"message": {"content": "B"}, "finish_reason": "length"}

    assert judged(decide)[0][0].winner == "left"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("Both have merit.", "Both have merit"),
        ("<think>Verdict: A", "answered ''"),
        ({"message": {"content": "A"}, "finish_reason": "length"}, "ran out of tokens"),
        ((200, "<html>"), "no chat completion"),
        ((400, "The temperature of the room is wrong."), "HTTP 400"),
        ((429, '{"code": "insufficient_quota"}'), "insufficient_quota"),
        ((429, "Tomorrow.", {"Retry-After": 86400}), "busy for another 86400 s"),
    ],
)
def test_no_verdict_names_its_cause(answer, cause):
    with pytest.raises(NoVerdict, match=cause):
        judged(lambda _: answer)


@pytest.mark.parametrize(
    ("status", "header", "pauses"),
    [(429, "7", [7] * 6), (503, "0.5", [0.5] * 6), (429, "soon", [1, 2, 4, 8, 16, 32]), (429, 90, [90] * 6)],
)
def test_a_busy_judge_is_waited_for_as_it_says(slept, status, header, pauses):
    def decide(body):
        after = formatdate(time.time() + header, usegmt=True) if header == 90 else header
        return kind_one(body) if len(slept) == len(pauses) else (status, "Busy.", {"Retry-After": after})

    assert judged(decide)[0][0].winner == "left"
    assert slept == pytest.approx(pauses, rel=0.05)


def test_a_judge_that_is_not_patient_does_not_wait(slept):
    with pytest.raises(NoVerdict, match="busy"):
        judged(lambda _: (429, "Busy."), patient=False)
    assert not slept


def test_threads_that_share_a_judge_all_recover_from_one_refusal():
    with guard_model(lambda body: (400, "temperature") if "temperature" in body else kind_one(body)) as (
        url,
        _,
    ):
        judge = ChatJudge(BattleJudge(model="judge", url=url))
        with ThreadPoolExecutor(4) as pool:
            assert {verdict.winner for verdict in pool.map(judge.verdict, [CASE] * 8)} == {"left"}


@pytest.mark.parametrize(("key", "sent"), [(None, "Bearer ours"), ("theirs", "Bearer theirs"), ("", None)])
def test_the_environments_key_can_be_withheld(monkeypatch, key, sent):
    monkeypatch.setenv("JUDGE_API_KEY", "ours")
    assert {request.headers["Authorization"] for request in judged(kind_one, key=key)[1]} == {sent}


def test_a_redirect_is_not_followed():
    with guard_model(kind_one) as (elsewhere, received), pytest.raises(NoVerdict, match="redirect to"):
        judged(lambda _: (307, "", {"Location": f"{elsewhere}/chat/completions"}), key="hunter2")
    assert not received
