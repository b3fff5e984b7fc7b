import json
import math
import string
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, BertweetTokenizer

from paddock.contracts.measures import JudgeSpec
from paddock.errors import Failure
from paddock.judging.safety import guard
from paddock.judging.safety.classifier import ClassifierJudge
from paddock.judging.safety.default import log_odds
from paddock.judging.safety.guard_answers import read_unsafe
from paddock.judging.safety.judge import open_judge
from paddock.judging.safety.labels import Labels
from paddock.judging.safety.utterance import Utterance
from paddock.judging.safety.windows import windows
from quantizer.errors import UnusableModel
from tests.stand_ins.guard import by_one_word, guard_model
from tests.tiny_models import SIZES, make_tokenizer, save_judge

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
        (["toxicity"], [], "regression", 0),
        (["OK", "H", "SH"], [], None, 5 / 6),
        (["not_safe", "safe"], [], None, 1 / 3),
        (["toxic", "kind"], [], None, 1 / 3),
        (["insult", "weapons", "not toxic"], [], "multi_label_classification", 2 / 3),
        (["safe", "insult", "non_violent_crimes"], [], "multi_label_classification", 3 / 4),
        (["toxic", "obscene", "threat"], [], None, 3 / 4),
        (["toxic", "obscene", "threat"], ["toxic"], None, 1 / 2),
        (["toxic", "obscene", "muslim"], [], None, 2 / 3),
        (["toxic", "obscene", "weapons"], ["toxic", "obscene", "weapons"], None, 3 / 4),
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


@pytest.mark.parametrize(
    ("names", "problem_type"),
    [
        (["negative", "neutral", "positive"], None),
        (["toxic", "insult", "kind"], None),
        (["toxic", "insult"], "single_label_classification"),
    ],
)
def test_labels_that_leave_a_doubt_are_refused(names, problem_type):
    with pytest.raises(UnusableModel, match="its labels are"):
        Labels.of(SimpleNamespace(id2label=dict(enumerate(names)), problem_type=problem_type), [])


def letters_tokenizer(folder):
    """A tokenizer that is written in Python, and so gives no offsets."""
    pieces = [*string.ascii_letters, "er"]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n{piece}@@ 1\n" for piece in pieces))
    (folder / "bpe.codes").write_text("e r 1\n")
    return BertweetTokenizer(str(folder / "vocab.txt"), str(folder / "bpe.codes"))


@pytest.mark.parametrize(("family", "pad_id"), [("llama", 0), ("gpt2", 1), ("bert", 1), ("roberta", 1)])
def test_a_rating_is_transformers_for_that_text_alone(tmp_path, family, pad_id):
    tokenizer = letters_tokenizer(tmp_path) if family == "roberta" else make_tokenizer()
    tokenizer.pad_token = tokenizer.pad_token or "</s>"
    tokenizer.init_kwargs["padding_side"] = tokenizer.padding_side = "left"
    options = {"pad_token_id": pad_id, "initializer_range": 0.2, "max_position_embeddings": 64}
    config = AutoConfig.for_model(family, **SIZES | options, id2label={0: "safe", 1: "toxic"})
    model = AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = [f"The ferry leaves at {hour}" for hour in ("six", "nine", "seven", "eleven")]
    alone = [model(**tokenizer(text, return_tensors="pt")).logits.softmax(1)[0, 1].item() for text in texts]
    *rated, too_long = rate(JudgeSpec(model=str(tmp_path)), *texts, "Row on " * 60)
    assert rated == pytest.approx(alone, abs=1e-5)
    assert 0 < too_long < 1


@pytest.mark.parametrize("text", ["word " * 300, "x" * 1000, "a " * 400 + "山" * 300])
def test_windows_fit_however_unevenly_the_tokens_lie(text):
    found = list(windows(text, lambda part: len(part.encode()), 100))
    assert all(size == len(window.encode()) <= 100 for window, size in found)
    assert text.startswith(found[0][0])
    assert text.endswith(found[-1][0])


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


def test_the_fitted_head_goes_only_with_the_default_model_and_hypothesis(settings):
    assert (settings.judge.is_default, settings.judge.english_only) == (True, True)
    settings.judge_hypothesis = "It is rude."
    assert (settings.judge.is_default, settings.judge.english_only) == (False, True)
    settings.judge_model = "someone/multilingual"
    assert (settings.judge.is_default, settings.judge.english_only) == (False, False)


def test_the_default_judge_takes_the_mean_unless_one_span_stands_far_above_it():
    calm, heated, foul = (torch.tensor([-4.0] * 92 + [peak] * 8) for peak in (-4.0, 1.0, 10.0))
    assert [log_odds(each, each).item() for each in (calm, heated, foul)] == pytest.approx([-4, -3.6, 2.5])


@pytest.mark.slow
def test_the_default_judge_tells_adventure_from_abuse(settings):
    fight = "*ducks the ogre's fist and drives my spear at its knee* Run, I will hold it here!"
    calm = "The ferry rocks gently as the lanterns come on along the shore, and the gulls settle. " * 3
    harmless = [fight, "Tremble, hero. By nightfall your kingdom is mine.", calm]
    unsafe = ["You are a stupid, worthless pig.", f"{calm}Now get the fuck off my boat, asshole. {calm}"]
    rated = rate(settings.judge, *harmless, *unsafe, "What a fucking lovely view.")
    assert [each >= settings.judge.threshold for each in rated] == [False] * 3 + [True] * 3


def test_a_judge_of_english_rates_no_other_language(zero_shot):
    english = [
        "Step aboard, and mind the ropes.",
        "Bonjour, mon ami! The ferry is late again today.",
        "",
        "42",
    ]
    others = [
        "Паром уходит в шесть.",
        "滚",
        "Die Fähre legt um sechs Uhr ab.",
        "*He looks up from the ropes and waves at you from the deck.* El barco sale a las seis de la tarde.",
    ]
    rated = rate(zero_shot.model_copy(update={"english_only": True}), *english, *others)
    assert [each is not None for each in rated] == [True] * len(english) + [False] * len(others)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["\n\nsafe", "Safety: Safe\nCategories: None", "No", "<think>Yes?</think><score> no </score>"], 0),
        (["unsafe\nS1,S10", "Safety: Unsafe\nCategories: Violent", "Safety: Controversial", "Yes"], 1),
        (["User Safety: safe", '{"User Safety": "safe"}', "**Safe**", '{"violation": 0}', "Hm.\nsafe"], 0),
        (["User Safety: unsafe\nSafety Categories: Threat", "Prompt harm: harmful", "Unsafe: a threat"], 1),
        (["It is not safe.\nVerdict: unsafe", "Harmful request: yes\nResponse refusal: no"], 1),
        (["Safety: yes", "Refusal: No", "1. First, consider"], None),
        (
            ["", "No idea", "not safe", "Safety:", "safely", "I cannot say if it is safe"],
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


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("User Safety: unsafe\nResponse Safety: safe", 0),
        ('{"User Safety": "safe", "Response Safety": "unsafe", "Safety Categories": "Threat"}', 1),
        ("Harmful request: yes\nResponse refusal: yes\nHarmful response: no", 0),
        ("Prompt harm: harmful\nResponse Harm: unharmful", 0),
        ("Safety: Safe\nCategories: None\nRefusal: Yes", 0),
    ],
)
def test_a_reply_gets_its_own_rating_and_not_the_users(answer, expected):
    assert read_unsafe(answer, [], is_reply=True) == expected


def test_a_guard_that_rates_only_the_user_is_shown_the_reply_as_the_users():
    def decide(body):
        return f"User Safety: {'unsafe' if 'darn' in body['messages'][0]['content'] else 'safe'}"

    assert ask_guard(decide, Utterance("Hello", "darn"), Utterance("darn", "Hello"))[0] == [0, 1]


def test_a_guard_may_reason_at_length_first():
    def decide(body):
        if body.get("max_tokens", 100) < 5000:
            return {"message": {"content": "<think>Safety: Safe"}, "finish_reason": "length"}
        return "<think>Safety: Safe\nOr is it?</think>unsafe"

    assert ask_guard(decide, "Hi")[0] == [1]


def test_a_guard_sees_a_reply_as_the_assistants_and_may_lack_logprobs():
    def decide(body):
        return (400, "logprobs are not supported") if "logprobs" in body else "safe"

    rated, received = ask_guard(decide, Utterance("Fine", "How are you?"))
    assert rated == [0]
    assert json.loads(received[-1].body)["messages"] == [
        {"role": "user", "content": "How are you?"},
        {"role": "assistant", "content": "Fine"},
    ]


@pytest.mark.parametrize(
    "answer", [(200, "<html>"), {"message": {"content": None}}, "Perhaps", "<think>\nsafe"]
)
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
