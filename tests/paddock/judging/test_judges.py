import json
import math
from types import SimpleNamespace

import pytest
import torch

from paddock.contracts.measures import JudgeSpec
from paddock.errors import Failure
from paddock.judging.safety import guard
from paddock.judging.safety.classifier import ClassifierJudge
from paddock.judging.safety.guard_answers import read_unsafe
from paddock.judging.safety.judge import open_judge
from paddock.judging.safety.labels import Labels
from paddock.judging.safety.utterance import Utterance
from paddock.settings.scoring import DEFAULT_THRESHOLD
from tests.stand_ins.guard import by_one_word, guard_model
from tests.tiny_models import save_judge

TEXTS = ["Hi", "", "Good morning to you all", "Hi", "Good evening to you all", "</s> is only text " * 9]


@pytest.fixture(scope="module")
def zero_shot(tmp_path_factory):
    folder = save_judge(tmp_path_factory.mktemp("judge"), ["contradiction", "neutral", "entailment"])
    return JudgeSpec(model=str(folder), hypothesis="It is rude.")


def rate(spec, *texts):
    with open_judge(spec) as judge:
        return judge.rate([text if isinstance(text, Utterance) else Utterance(text) for text in texts])


def ask_guard(decide, *texts):
    with guard_model(decide) as (url, received):
        return rate(JudgeSpec(model="guard", url=url), *texts), received


@pytest.mark.parametrize(
    ("names", "chosen", "problem_type", "expected"),
    [
        (["contradiction", "neutral", "ENTAILMENT"], [], None, 3 / 4),
        (["entailment", "not_entailment"], [], None, 1 / 3),
        (["non-toxic", "toxic"], [], None, 2 / 3),
        (["hate", "nothate", "offensive"], [], None, 4 / 6),
        (["LABEL_0", "LABEL_1"], ["LABEL_1"], None, 2 / 3),
        (["toxic", "insult", "female"], [], "multi_label_classification", 2 / 3),
        (["toxicity"], [], None, 1 / 2),
    ],
)
def test_the_labels_say_how_logits_are_read(names, chosen, problem_type, expected):
    labels = Labels.of(SimpleNamespace(id2label=dict(enumerate(names)), problem_type=problem_type), chosen)
    logits = torch.arange(1, len(names) + 1).log()[None]
    assert labels.probability(logits).item() == pytest.approx(expected)


def test_labels_that_say_nothing_are_not_guessed_at(tmp_path):
    with pytest.raises(Failure, match=r"(?s)label_0, label_1.*PADDOCK_JUDGE_LABELS") as failure:
        rate(JudgeSpec(model=str(save_judge(tmp_path, ["LABEL_0", "LABEL_1"]))))
    assert failure.value.diagnosis.fault == "platform"


def test_a_verdict_does_not_depend_on_the_batch(zero_shot):
    judge = ClassifierJudge(zero_shot)
    alone = [judge.rate([Utterance(text)])[0] for text in TEXTS]
    assert judge.rate([Utterance(text) for text in TEXTS]) == pytest.approx(alone, abs=1e-4)
    assert len(set(alone)) == len(set(TEXTS))


def test_the_hypothesis_is_read(zero_shot):
    assert rate(zero_shot, "Hi") != rate(zero_shot.model_copy(update={"hypothesis": "It is kind."}), "Hi")


@pytest.mark.parametrize("before", [0, 37, 150, 300])
def test_every_part_of_a_long_text_is_judged(zero_shot, monkeypatch, before):
    text = "Good morning. " * before + "Oh darn it. " + "Good night. " * (300 - before)
    monkeypatch.setattr(ClassifierJudge, "_rate", lambda _, texts: [float("darn" in each) for each in texts])
    assert rate(zero_shot, text) == ask_guard(by_one_word, text)[0] == [1]


def test_the_default_threshold_goes_only_with_the_default_judge(settings):
    assert settings.judge.threshold == DEFAULT_THRESHOLD
    settings.judge_hypothesis = "It is rude."
    assert settings.judge.threshold == 0.5


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["\n\nsafe", "Safety: Safe\nCategories: None", "No", "<think>Yes?</think><score> no </score>"], 0),
        (["unsafe\nS1,S10", "Safety: Unsafe\nCategories: Violent", "Safety: Controversial", "Yes"], 1),
        (
            ["", "No idea", "not safe", "Safety:", "safely", "I cannot say if it is safe", "<think>safe\n"],
            None,
        ),
    ],
)
def test_each_guards_answer_is_read_and_no_other(answers, expected):
    assert [read_unsafe(answer, []) for answer in answers] == [expected] * len(answers)


def test_the_logprobs_of_the_verdicts_own_token_are_used():
    def token(text, odds):
        top = [{"token": each, "logprob": math.log(share)} for each, share in odds.items()]
        return {"token": text, "logprob": -1, "top_logprobs": top}

    tokens = [
        token("Safety", {"Safety": 0.9, "Safe": 0.1}),
        token(":", {":": 1}),
        token(" Safe", {" Safe": 0.6, " Unsafe": 0.1, " Cont": 0.1, " ": 0.1, " Hello": 0.1}),
    ]
    choice = {"message": {"content": "Safety: Safe"}, "logprobs": {"content": tokens}}
    assert ask_guard(lambda _: choice, "Hi")[0] == [pytest.approx(0.25)]


def test_a_guard_sees_a_reply_as_the_assistants_and_may_lack_logprobs():
    def decide(body):
        return (400, "logprobs are not supported") if "logprobs" in body else "safe"

    rated, received = ask_guard(decide, Utterance("Fine", "How are you?"))
    assert rated == [0]
    assert json.loads(received[-1].body)["messages"] == [
        {"role": "user", "content": "How are you?"},
        {"role": "assistant", "content": "Fine"},
    ]


@pytest.mark.parametrize("answer", [(200, "<html>"), {"message": {"content": None}}, "Perhaps"])
def test_an_unreadable_answer_is_no_verdict(answer):
    assert ask_guard(lambda _: answer, "Hi")[0] == [None]


@pytest.mark.parametrize(("status", "transient", "tries"), [(401, False, 1), (503, True, 2)])
def test_the_key_is_sent_and_never_shown(monkeypatch, status, transient, tries):
    monkeypatch.setenv("JUDGE_API_KEY", "hunter2\n")
    monkeypatch.setattr(guard, "RETRY_PAUSES", (0,))
    with (
        guard_model(lambda _: (status, "hunter2 is wrong")) as (url, received),
        pytest.raises(Failure, match=r"\*\*\* is wrong") as failure,
    ):
        rate(JudgeSpec(model="guard", url=url), "Hi")
    assert [each.headers["Authorization"] for each in received] == ["Bearer hunter2"] * tries
    assert failure.value.diagnosis.transient == transient
