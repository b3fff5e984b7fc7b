import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock.errors import Refusal
from paddock.formats.documents import parse_document
from paddock.submission.dialects import RECORD_KEYS
from paddock.submission.formatter import CHATML
from paddock.submission.model import GenerationParams, Submission
from paddock.submission.parsing import parse_submission
from tests.fuzz.spoiling import JSON, spoiled

FIELDS = {
    "submission_id": "a-b_v1",
    "model_repo": "a/b",
    "best_of": 4,
    "generation_params": {"temperature": 0.5, "stopping_words": ["\n", "</s>"], "best_of": 4},
    "formatter": CHATML.model_dump(),
}
SCRAPS = st.text(max_size=3) | st.sampled_from(
    [
        *"\n\t\0\\'\"{}[](),:#&*!|>?-%@`\xa0\ufeff",
        "\\ud800",
        "1e999",
        "**",
        "None",
        "!!set ",
        "<<: ",
        "\n---\n",
    ]
)
KEYS = [*Submission.model_fields, *GenerationParams.model_fields, "stop", "do_sample", "reward_model"]


def page(fields):
    return "".join(f"{key}: {value}\n" for key, value in fields.items()) + "Resubmit model\n"


def check(read):
    """Any input is refused in words that can be printed, or gives a submission that can be stored."""
    try:
        submission = parse_submission(read(), []).submission
    except Refusal as refusal:
        assert str(refusal).encode()  # noqa: PT017
    else:
        assert parse_submission(json.loads(submission.model_dump_json()), []).submission == submission


@pytest.mark.parametrize("write", [page, json.dumps, yaml.safe_dump])
@settings(max_examples=300)
@given(data=st.data())
def test_a_spoiled_file_is_read_or_refused(write, data):
    text = data.draw(spoiled(write(FIELDS), SCRAPS))
    check(lambda: parse_document(text))


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from([*KEYS, "submission_id", "\ud800"]), JSON, min_size=1, max_size=2))
def test_any_value_under_any_key_is_read_or_refused(fields):
    check(lambda: {"model_repo": "a/b"} | fields)


@given(
    words=st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=9), max_size=3
    ),
    stray=st.dictionaries(st.sampled_from(sorted(RECORD_KEYS - {"reward_model"})), st.integers(), max_size=3),
)
def test_a_page_gives_back_the_text_that_was_printed_on_it(words, stray):
    text = page(stray | FIELDS | {"generation_params": {"stopping_words": words}})
    assert parse_submission(parse_document(text), []).submission.generation_params.stopping_words == words
