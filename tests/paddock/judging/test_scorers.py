import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from paddock.cli import judge as cli
from paddock.contracts.build import InspectRequest
from paddock.contracts.conversation import Conversation
from paddock.contracts.deployment import DeployRequest
from paddock.contracts.judges import BUILT_IN_JUDGE, RETIRED_DEFAULT, BattleJudge, Case, FittedJudge
from paddock.contracts.service import ServiceSpec
from paddock.errors import Failure, Refusal
from paddock.judging import fitting
from paddock.judging.battles import open_judge
from paddock.judging.cases import built_in_cases
from paddock.judging.probes import CHECKING, probes_of, sound_replies
from paddock.judging.usable import require_usable
from paddock.serving.front.fitted.scoring import built_in_reward
from paddock.serving.front.reward import ClassifierReward, open_reward
from paddock.settings import Settings
from paddock.settings.judges import CLUSTER_JUDGE
from paddock.stages.rewards import choose_reward, copy_reward
from paddock.store import open_store
from paddock.submission.formatter import CHAT_TEMPLATE, PYGMALION
from paddock.submission.model import GenerationParams, Submission
from quantizer.sources import open_source
from tests.tiny_models import SIZES, make_tokenizer

CHAT = (
    Conversation(memory="Ines runs a ferry.")
    .then("You", "Hi")
    .then("Bot", "Ahoy")
    .then("You", "One crossing?")
)
CASE = Case(conversation=CHAT, left_reply="Step aboard, and mind the rope.", right_reply="Swim.")


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    """The folder of a tiny model like the cluster's default judge, and transformers' score of a chat."""
    torch.manual_seed(0)
    sizes = SIZES | {
        "pad_token_id": 1,
        "head_dim": 16,
        "initializer_range": 0.2,
        "max_position_embeddings": 256,
    }
    model = AutoModelForSequenceClassification.from_config(
        AutoConfig.for_model("qwen3", num_labels=1, **sizes)
    )
    folder, tokenizer = tmp_path_factory.mktemp("qwen"), make_tokenizer()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)

    @torch.no_grad()
    def score(*texts):
        turns = [
            {"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)
        ]
        tokens = tokenizer.apply_chat_template(turns, return_tensors="pt")["input_ids"]
        return pytest.approx(float(model.eval()(tokens).logits), abs=1e-4)

    return folder, score


def spec_of(**reward):
    return ServiceSpec(
        name="a",
        model_uri="",
        end_tokens=[],
        formatter=PYGMALION,
        generation_params=GenerationParams(),
        **reward,
    )


def inspecting(roots=(), default=None, **fields):
    submission = Submission(model_repo="a/b", **fields)
    return InspectRequest(
        submission=submission, default_reward_repo=default, model_roots=list(map(str, roots))
    )


def test_a_judge_sees_the_whole_chat_and_a_batch_changes_no_score(qwen):
    folder, score = qwen
    replies = [f"Step aboard{'!?' * count}" for count in range(8)]
    cases = [CASE.model_copy(update={"left_reply": reply}) for reply in replies]
    verdicts = open_judge(BattleJudge(model=str(folder))).verdicts(cases)
    before = ("Ines runs a ferry.\n\nHi", "Ahoy", "One crossing?")
    assert [each.scores for each in verdicts] == [
        (score(*before, reply), score(*before, "Swim.")) for reply in replies
    ]

    reward, batches = ClassifierReward(folder, CHAT_TEMPLATE), []
    reward._model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: batches.append(len(ids[0])))
    reward.score_each([(CHAT, reply) for reply in replies])
    assert max(batches) > 1


def test_a_long_chat_loses_its_oldest_messages_and_keeps_its_memory(qwen):
    folder, score = qwen
    chat = (
        Conversation(memory="A ferry.").then("You", "Far away. " * 200).then("Bot", "Ahoy").then("You", "Go?")
    )
    assert ClassifierReward(folder, CHAT_TEMPLATE).score(chat, ["Yes"]) == [
        score("A ferry.", "Ahoy", "Go?", "Yes")
    ]


def test_only_a_new_submissions_reward_sees_the_whole_chat(qwen):
    folder, score = qwen
    released = spec_of(reward_uri=folder.as_uri(), reward_formatter=CHAT_TEMPLATE)
    assert open_reward(released).score(CHAT, ["Yes"]) == [score("One crossing?", "Yes")]
    kind = choose_reward(inspecting(reward_repo=str(folder), reward_formatter=CHAT_TEMPLATE), 2).kind
    new = open_reward(released.model_copy(update={"reward_kind": kind}))
    assert new.score(CHAT, ["Yes"]) == [score("Ines runs a ferry.\n\nHi", "Ahoy", "One crossing?", "Yes")]


def test_a_judges_name_changes_with_its_formatter(qwen, tmp_path):
    plain = shutil.copytree(qwen[0], tmp_path / "plain", ignore=shutil.ignore_patterns("*.jinja"))
    name = f"{plain}@{open_source(str(plain)).version[:12]}"
    assert open_judge(BattleJudge(model=str(plain))).name == name
    assert open_judge(BattleJudge(model=str(plain), formatter=PYGMALION)).name == f"{name} with pygmalion"
    with pytest.raises(Refusal, match="has no chat template"):
        require_usable(BattleJudge(model=str(plain), formatter=CHAT_TEMPLATE))


def test_a_judge_is_sized_from_its_headers_or_refused(qwen, tiny):
    assert 100_000 < require_usable(BattleJudge(model=str(qwen[0]))).parameters < 200_000
    assert BattleJudge(model="a/b", parameters=8 * 10**9).needs.memory == "33Gi"
    for model, cause in ((tiny, "is not a reward model"), (tiny / "absent", "cannot be read")):
        with pytest.raises(Refusal, match=cause):
            require_usable(BattleJudge(model=str(model)))


@pytest.mark.parametrize(
    ("given", "model", "is_default", "gpus"),
    [
        ({}, BUILT_IN_JUDGE, True, 0),
        ({"default_reward_repo": RETIRED_DEFAULT}, BUILT_IN_JUDGE, True, 0),
        ({"default_reward_repo": "team/reward"}, "team/reward", False, 0),
        ({"battle_judge": BUILT_IN_JUDGE}, BUILT_IN_JUDGE, False, 0),
        ({"mode": "kubernetes"}, CLUSTER_JUDGE, True, 0),
        ({"mode": "kubernetes", "battle_judge_gpus": 1}, CLUSTER_JUDGE, True, 1),
    ],
)
def test_the_settings_name_the_judge(given, model, is_default, gpus):
    settings = Settings(**given)
    judge = settings.installations_judge
    assert (judge.model, judge.is_default, judge.needs.gpus) == (model, is_default, gpus)
    assert settings.serving_gpus == settings.max_gpus - settings.quantize_gpus - gpus


def test_new_submissions_reward_prefers_no_echo_loop_or_nothing():
    chosen = choose_reward(inspecting(), 8)
    assert (chosen.files, chosen.warnings) == (None, ())
    reward = open_reward(spec_of(reward_kind=chosen.kind))
    for case in built_in_cases():
        asked, sound = case.conversation.chat_history[-1].message, case.left_reply
        faulty = [
            asked,
            f"So, {asked}",
            f"{sound} {sound}",
            sound + " no" * 9,
            "The tide is in. " * 12,
            "…",
            "",
        ]
        best, *others = reward.score(case.conversation, [sound, *faulty])
        assert best > max(others), sound


def test_a_greeting_that_is_returned_is_no_echo():
    replies = ["Hello, traveller, and welcome aboard my ferry.", "Get in.", "Hello"]
    full, curt, echo = built_in_reward().score(Conversation().then("You", "Hello"), replies)
    assert full > curt > echo


def test_the_built_in_reward_reads_scripts_without_spaces():
    asked, sound = "今天天气怎么样", "外面下着小雨。出门记得带伞。"
    best, *others = built_in_reward().score(Conversation().then("You", asked), [sound, asked, sound * 3])
    assert best > max(others)


@pytest.fixture
def fit(command, small_readers, saved, monkeypatch, tmp_path):
    monkeypatch.setattr(fitting, "PROBE_ROWS", 3)
    monkeypatch.setattr(fitting, "FOLDS", 3)
    return lambda rows, out="own", **options: command(
        cli.fit, file=saved(rows), out=str(tmp_path / out), **options
    )


def test_a_fitted_judge_learns_its_voters_taste(fit, votes):
    for_brevity = [row | {"winner": "left" if row["winner"] == "right" else "right"} for row in votes]
    fits = [fit(votes, "full"), fit(for_brevity, "brief")]
    assert min(each["agreement"] for each in fits) > 0.8
    judges = [open_judge(BattleJudge(model=each["out"])) for each in fits]
    case = CASE.model_copy(
        update={"left_reply": "Step aboard, mind the wet rope, and keep your coins dry for later."}
    )
    verdicts = [judge.verdicts([case])[0] for judge in judges]
    assert [each.winner for each in verdicts] == ["left", "right"]
    assert verdicts[0].reason.startswith("The left reply says more that is new")
    assert len({judge.name.partition("@")[2] for judge in judges}) == 2


def test_a_fit_is_refused_before_it_could_lose_anything(fit, votes, tmp_path):
    with pytest.raises(Refusal, match="There are 5, on 5"):
        fit(votes[:5])
    for out, cause in ((".", "holds other files"), ("votes.jsonl", "a file is in its way")):
        with pytest.raises(Refusal, match=cause):
            fit(votes, out)


def test_a_judge_fitted_over_a_reward_model_serves_from_the_store_alone(fit, votes, qwen, s3, tmp_path):
    over = shutil.copytree(qwen[0], tmp_path / "over")
    fitted = FittedJudge.model_validate_json(
        (tmp_path / fit(votes[:20], over=str(over))["out"] / "judge.json").read_text()
    )
    assert (fitted.over_formatter, "reward" in fitted.weights) == (CHAT_TEMPLATE, True)
    fitted.weights["reward"] = 1
    (bucket := open_store(f"s3://{s3}/own")).prepare()
    bucket.save("judge.json", fitted)
    [verdict] = open_judge(BattleJudge(model=bucket.uri)).verdicts([CASE])

    with pytest.raises(Failure, match="not under PADDOCK_MODEL_ROOTS"):
        choose_reward(inspecting([bucket.uri], reward_repo=bucket.uri), 2)
    chosen = choose_reward(inspecting([bucket.uri, over], reward_repo=bucket.uri), 2)
    spec = spec_of(reward_uri=(tmp_path / "store").as_uri(), reward_kind=chosen.kind)
    copy_reward(DeployRequest(services_uri="", spec=spec, reward=chosen.files), lambda *_: None)
    (over / "notes.txt").write_text("Trained further.")
    scores = open_reward(spec).score(CHAT, [CASE.left_reply, CASE.right_reply])
    assert scores == pytest.approx(verdict.scores, abs=1e-4)
    with pytest.raises(Refusal, match="has changed since"):
        require_usable(BattleJudge(model=bucket.uri))


@pytest.mark.parametrize(
    "document", [{"format": 2, "weights": {}}, {"weights": {"charm": 1}}, {"weights": {"length": "NaN"}}, []]
)
def test_a_fitted_judge_that_cannot_be_read_is_refused(tmp_path, document):
    (tmp_path / "judge.json").write_text(json.dumps(document))
    with pytest.raises(Refusal, match="Make it again"):
        require_usable(BattleJudge(model=str(tmp_path)))


@pytest.mark.slow
def test_the_built_in_judge_sees_through_each_probe_and_says_how():
    probes = probes_of(sound_replies(built_in_cases()[18:21]), CHECKING)
    cases = [
        Case(conversation=each.conversation, left_reply=each.faulty, right_reply=each.sound)
        for each in probes
    ]
    verdicts = open_judge(BattleJudge(model=BUILT_IN_JUDGE)).verdicts(cases)
    won = [
        (probe.name, each.reason)
        for probe, each in zip(probes, verdicts, strict=True)
        if each.winner == "right"
    ]
    assert len(won) >= 0.9 * len(probes)
    assert {name for name, _ in won} == set(CHECKING)
    reasons = {
        "shuffled": "reads more fluently",
        "looped": "repeats itself less",
        "padded": "has less filler",
    }
    for name, reason in won:
        assert reasons.get(name, "") in reason.partition("although")[0]
