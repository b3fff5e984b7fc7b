import pytest

from paddock.registry import submissions
from paddock.registry.eligibility import ineligible_reason
from paddock.services import open_services

pytestmark = [
    pytest.mark.usefixtures("database"),
    pytest.mark.parametrize("database", ["sqlite"], indirect=True),
]


def row_of(model):
    with model.registry.reading() as session:
        return submissions.get(session, model.id)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, []),
        ({"formatter": "vicuna"}, ["\n"]),
        ({"stopping_words": ["\n"]}, ["\n"]),
        ({"formatter": "vicuna", "stopping_words": []}, []),
    ],
)
def test_the_record_the_spec_and_eligibility_have_the_stopping_words_in_use(settings, live, fields, words):
    model = live(**fields)
    (spec,) = open_services(settings.services_uri).specs().values()
    assert model.record.generation_params.stopping_words == spec.generation_params.stopping_words == words
    assert row_of(model).submission["generation_params"]["stopping_words"] == fields.get("stopping_words")
    for required in ([], ["\n"]):
        settings.required_params = {"stopping_words": required}
        assert (ineligible_reason(settings, row_of(model)) is None) == (required == words)


def test_a_row_without_the_newer_keys_keeps_its_words_and_has_their_defaults(settings, live):
    model = live(stopping_words=["\n"])
    row = row_of(model)
    del row.inspection["stopping_words"]
    del row.submission["generation_params"]["repetition_penalty"]
    model.change(inspection=row.inspection, submission=row.submission)
    settings.required_params = {"stopping_words": ["\n"], "repetition_penalty": 1}
    assert model.record.generation_params.stopping_words == ["\n"]
    assert ineligible_reason(settings, row_of(model)) is None
