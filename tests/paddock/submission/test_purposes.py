import json

import pytest

from paddock.errors import Refusal
from paddock.formats.documents import parse_document
from paddock.submission.dialects import NOT_KEPT, worth_keeping
from paddock.submission.formatter import PYGMALION
from paddock.submission.model import Submission
from paddock.submission.parsing import parse_submission


def parsed(**fields):
    return parse_submission({"model_repo": "a/b"} | fields, []).submission


def test_an_assistant_stores_only_the_parameters_that_it_was_given():
    stored = json.loads(parsed(purpose="Assistant", top_k="40", best_of=None).model_dump_json())
    assert stored["generation_params"] == {"top_k": 40}
    params = Submission.model_validate(stored).generation_params
    assert (params.best_of, params.max_output_tokens, params.model_fields_set) == (1, 1024, {"top_k"})


def test_an_assistants_lines_do_not_end_its_reply_under_any_formatter():
    def words(formatter):
        return (
            parsed(purpose="assistant", formatter=formatter)
            .with_stopping_words()
            .generation_params.stopping_words
        )

    assert (words("chatml"), words("pygmalion")) == ([], ["\n{user_name}:"])


@pytest.mark.parametrize(
    "written", ["{enable_thinking: false}", "{enable_thinking: no}", "enable_thinking=False"]
)
def test_a_templates_switch_is_false_however_it_is_written(written):
    document = parse_document(f"model_repo: a/b\nchat_template_kwargs: {written}")
    assert parse_submission(document, []).submission.chat_template_kwargs == {"enable_thinking": False}


@pytest.mark.parametrize(
    "tags", [{"run": 17, "data": "a, b"}, "run=17, data=a, b", '{"run": 17, "data": "a, b"}']
)
def test_tags_are_text_however_they_are_written(tags):
    assert parsed(tags=tags).tags == {"run": "17", "data": "a, b"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"purpose": "tutor"}, "purpose: should be 'roleplay' or 'assistant'"),
        ({"tags": "seventeen"}, "tags: must be names with values"),
        ({"tags": dict.fromkeys(map(str, range(33)), "")}, "at most 32"),
        ({"notes": "a\0"}, "notes: must not hold a NUL"),
        ({"chat_template_kwargs": {"chat_template": "mine"}}, "chat_template is Paddock's to set"),
        ({"chat_template_kwargs": {"a": "x" * 9000}}, "at most 8,192 bytes"),
        (
            {"system_prompt": "Be brief.", "formatter": PYGMALION.model_dump() | {"memory_template": ""}},
            "would never see the system_prompt",
        ),
    ],
)
def test_what_cannot_be_used_is_refused_by_name(fields, cause):
    with pytest.raises(Refusal, match=cause):
        parsed(**fields)


def test_a_refused_submission_keeps_its_tags_but_no_secret_among_them():
    kept = worth_keeping({"tags": {"run": "17", "key": "hf_abcdefgh1"}})
    assert kept == {"tags": {"run": "17", "key": NOT_KEPT}}


@pytest.mark.parametrize("text", ["a\0", "a\ud800"])
def test_text_that_postgresql_cannot_store_is_refused_in_any_field(text):
    templates = PYGMALION.model_dump() | {"prompt_template": text}
    fields = dict.fromkeys(("model_name", "revision", "ranking_group", "system_prompt", "notes"), text)
    fields |= {"model_repo": f"/{text}", "reward_repo": f"s3://bucket/{text}", "stopping_words": [text]}
    fields |= {"formatter": templates, "reward_formatter": templates}
    fields |= {"tags": {"a": text}, "chat_template_kwargs": {"a": [text]}}
    for name, value in fields.items():
        with pytest.raises(Refusal, match=name):
            parse_submission({"model_repo": "a/b", name: value}, ["/", "s3://bucket"])
    with pytest.raises(Refusal, match="chat_template_kwargs"):
        parsed(chat_template_kwargs={"a": float("nan")})
