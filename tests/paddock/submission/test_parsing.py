import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock.errors import Refusal
from paddock.submission.formatter import CHATML, PYGMALION, VICUNA
from paddock.submission.parsing import parse_submission


def parse(roots=(), **fields):
    return parse_submission({"model_repo": "a/b"} | fields, list(map(str, roots)))


def causes(**fields):
    with pytest.raises(Refusal) as refusal:
        parse(**fields)
    return refusal.value.causes


def test_only_the_repo_is_required():
    parsed = parse()
    assert (parsed.submission.quantization, parsed.submission.formatter, parsed.warnings) == ("fp8", None, [])
    assert parsed.submission.generation_params.model_dump() == {
        "temperature": 1,
        "top_p": 1,
        "min_p": 0,
        "top_k": 40,
        "presence_penalty": 0,
        "frequency_penalty": 0,
        "repetition_penalty": 1,
        "stopping_words": None,
        "eos_token_id": [],
        "max_input_tokens": 1024,
        "best_of": 8,
        "max_output_tokens": 64,
        "max_reasoning_tokens": None,
    }


def test_every_known_shape_is_accepted_and_its_result_is_a_submission(shared):
    shapes = json.loads((shared / "data/submissions/shapes.json").read_text())
    log = (shared / "data/submissions/competition_log.jsonl").read_text().splitlines()
    documents = [shape["submission"] for shape in shapes] + list(map(json.loads, log))
    assert len(documents) == 139
    for document in documents:
        if "no_repeat_ngram_size" in (params := document.get("generation_params", {})):
            assert [cause.split(":")[0] for cause in causes(**document)] == [
                "generation_params.no_repeat_ngram_size"
            ]
            del params["no_repeat_ngram_size"]
        submission = parse_submission(document, []).submission
        again = parse_submission(submission.model_dump(mode="json"), [])
        assert (again.submission, again.warnings) == (submission, [])
        assert submission.generation_params.temperature == document.get("generation_params", {}).get(
            "temperature", 1
        )


def test_old_keys_are_translated_or_ignored_each_with_a_warning():
    old = {"max_new_tokens": 96, "do_sample": False, "pad_token_id": 0, "top_p": 0, "top_k": -1}
    parsed = parse(generation_params=old, platform="vllm")
    params = parsed.submission.generation_params
    assert (params.max_output_tokens, params.temperature, params.top_p, params.top_k) == (96, 0, 1, 0)
    assert {warning.split(":")[0].split(".")[-1] for warning in parsed.warnings} == {
        "max_new_tokens",
        "do_sample",
        "pad_token_id",
        "platform",
    }


@pytest.mark.parametrize(
    ("given", "ids"), [(2, [2]), (0, [0]), ([2, 7], [2, 7]), ("2", [2]), ("[2, 7,]", [2, 7]), ("[]", [])]
)
def test_a_repetition_penalty_and_end_tokens_are_kept_without_a_warning(given, ids):
    parsed = parse(repetition_penalty="1.15", eos_token_id=given)
    params = parsed.submission.generation_params
    assert (params.repetition_penalty, params.eos_token_id, parsed.warnings) == (1.15, ids, [])


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("no_repeat_ngram_size", 3, "cannot be honoured, because neither engine bans repeated n-grams"),
        ("num_beams", "4", "cannot be honoured"),
        ("typical_p", 0.9, "cannot be honoured"),
        ("min_new_tokens", 5, "cannot be honoured"),
        ("reward_max_token_input", 256, "cannot be honoured"),
        ("bad_words_ids", [[5]], "unknown key"),
        ("do_sample", "never", "must be true or false"),
        ("repetition_penalty", 0, "greater than or equal to 0.1"),
        ("eos_token_id", -1, "greater than or equal to 0"),
        ("eos_token_id", True, "must be a number"),
        ("eos_token_id", "</s>", "valid integer"),
    ],
)
def test_a_sampler_that_cannot_be_honoured_is_refused_with_the_cause(key, value, cause):
    (found,) = causes(generation_params={key: value})
    assert found.startswith(f"generation_params.{key}")
    assert cause in found


@pytest.mark.parametrize("off", [{"no_repeat_ngram_size": 0}, {"num_beams": "1"}, {"typical_p": "1.0"}])
def test_an_unsupported_key_that_is_turned_off_changes_nothing(off):
    assert parse(**off).submission == parse().submission


@pytest.mark.parametrize("no", [False, "False", "off", 0.0])
def test_every_way_to_turn_sampling_off_is_greedy(no):
    assert parse(do_sample=no, temperature=0.7).submission.generation_params.temperature == 0


def test_a_refusal_lists_every_cause_by_field_with_the_nearest_key():
    found = causes(
        quantisation="fp8",
        generation_params={"temprature": 1, "best_of": 0, "top_p": float("nan"), "top_k": True},
        formatter=PYGMALION.model_dump() | {"bot_template": "{mesage}"},
    )
    assert "quantisation: unknown key; did you mean quantization?" in found
    assert "generation_params.temprature: unknown key; did you mean temperature?" in found
    assert {cause.split(":")[0] for cause in found} == {
        "quantisation",
        "formatter.bot_template",
        *(f"generation_params.{key}" for key in ("temprature", "best_of", "top_p", "top_k")),
    }


def test_the_forms_flat_fields_are_generation_parameters():
    assert parse(temperature=0.5, best_of=None, revision="").submission.generation_params.temperature == 0.5
    assert "disagrees" in causes(best_of=2, generation_params={"best_of": 4})[0]


@pytest.mark.parametrize("key", ["hf_token", "hf_auth_token", "HF_TOKEN"])
def test_a_token_is_dropped_with_advice(key):
    parsed = parse(**{key: "hf_secret"})
    assert "Airflow connection" in parsed.warnings[0]
    assert "hf_secret" not in repr(parsed)


def test_a_refusal_never_repeats_a_token():
    found = causes(hf_tokn="hf_secret", model_repo="https://me:hf_secret@huggingface.co/a/b")
    assert len(found) == 2
    assert "hf_secret" not in str(found)


@pytest.mark.parametrize(
    "template",
    ["{bot_name.__class__}", "{message[0]}", "{message!r}", "{message:>9999}", "{}", "{0}", "{memory}", "{"],
)
def test_templates_take_the_named_placeholders_only(template):
    (cause,) = causes(formatter=PYGMALION.model_dump() | {"user_template": template})
    assert cause.startswith("formatter.user_template:")


@given(st.lists(st.sampled_from(["{", "}", "message", ".", "[", "]", ":", "!", "r", "0", " "])).map("".join))
def test_an_accepted_template_only_substitutes(template):
    try:
        formatter = parse(formatter=PYGMALION.model_dump() | {"bot_template": template}).submission.formatter
    except Refusal:
        return
    expected = re.sub(
        r"\{\{|\}\}|\{message:?\}", lambda found: "M" if "m" in found[0] else found[0][0], template
    )
    assert formatter.bot_template.format(message="M") == expected


@pytest.mark.parametrize(
    ("name", "formatter"),
    [
        ("PygmalionFormatter", PYGMALION),
        ("vicuna", VICUNA),
        ("ChatML", CHATML),
        ("chat_template", "chat_template"),
    ],
)
def test_stock_formatters_are_found_by_name(name, formatter):
    assert parse(formatter=name).submission.formatter == formatter


@pytest.mark.parametrize(
    ("name", "scheme"), [("s0", "int8"), ("q4", "int4"), ("FP8", "fp8"), ("none", "none")]
)
def test_schemes_are_known_by_their_old_names_too(name, scheme):
    assert parse(quantization=name).submission.quantization == scheme


@pytest.mark.parametrize(
    ("typed", "revision"),
    [
        (" Org / Model-7B/ ", None),
        ("https://huggingface.co/Org/Model-7B", None),
        ("hf.co/Org/Model-7B?library=transformers", None),
        ("https://huggingface.co/Org/Model-7B/tree/v2", "v2"),
        ("https://huggingface.co/Org/Model-7B/blob/refs%2Fpr%2F3/config.json", "refs/pr/3"),
    ],
)
def test_a_repo_is_read_as_people_type_it(typed, revision):
    submission = parse(model_repo=typed).submission
    assert (submission.model_repo, submission.revision) == ("Org/Model-7B", revision)


def test_a_folder_is_accepted_only_under_a_root(tmp_path):
    root, secret = tmp_path / "models", tmp_path / "models-private"
    for folder in (root / "mine", root / "leaky", root / "nested", secret):
        folder.mkdir(parents=True)
    (secret / "key").write_text("")
    (root / "link").symlink_to(secret)
    (root / "leaky" / "tokenizer.json").symlink_to(secret / "key")
    (root / "nested" / "additional_chat_templates").symlink_to(secret)

    assert parse([root], model_repo=str(root / "mine")).submission.model_repo == str(root / "mine")
    for outside in (secret, root / ".." / secret.name, root / "link", root / "leaky", root / "nested"):
        assert "PADDOCK_MODEL_ROOTS" in causes(roots=[root], model_repo=str(outside))[0]
    assert causes(reward_repo=str(secret))[0].startswith("reward_repo:")


def test_a_name_may_hold_emoji_and_a_pasted_space_is_a_space():
    assert parse(model_name="Leru\xa0👨\u200d🎨").submission.model_name == "Leru 👨\u200d🎨"
    assert "printable" in causes(model_name="Leru\u202e")[0]


def test_sizes_have_limits():
    assert "at most 32" in causes(stopping_words=["x"] * 33)[0]
    assert "256 KiB" in causes(model_name="x" * 300_000)[0]


def test_a_backslash_and_an_n_is_a_line_break_unless_real_ones_stand_beside_it():
    typed = {key: str(text).replace("\n", "\\n") for key, text in PYGMALION}
    parsed = parse(stopping_words=["\\nYou:"], formatter=typed, reward_formatter=typed)
    assert parsed.submission.generation_params.stopping_words == ["\nYou:"]
    assert (parsed.submission.formatter, parsed.submission.reward_formatter) == (PYGMALION, PYGMALION)
    assert len(parsed.warnings) == 3
    meant = ["\\newline", "\n"]
    assert parse(stopping_words=meant).submission.generation_params.stopping_words == meant


def test_a_template_that_would_lose_every_message_is_refused():
    (cause,) = causes(formatter=PYGMALION.model_dump() | {"user_template": "{user_name}:"})
    assert cause.startswith("formatter.user_template: has no {message}")


def test_precision_is_dropped_from_a_record_but_refused_in_a_submission():
    assert parse(submission_id="a-b_v1", precision="int8").submission == parse().submission
    assert causes(precision="int8")[0].startswith("precision:")


def test_a_revision_in_a_url_is_never_silently_lost():
    assert "disagrees with revision" in causes(model_repo="hf.co/a/b/tree/v2", revision="v3")[0]
    assert causes(reward_repo="hf.co/a/b/tree/v2")[0].startswith("reward_repo:")
