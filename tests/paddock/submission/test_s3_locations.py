import pytest

from paddock.errors import Refusal
from paddock.submission.parsing import parse_submission

ROOTS = ["/models", "s3://runs/team/", "s3://open"]


@pytest.mark.parametrize("field", ["model_repo", "reward_repo"])
@pytest.mark.parametrize("uri", ["s3://runs/team", "s3://runs/team/step 1/", "s3://open/a//"])
def test_a_prefix_under_a_root_is_accepted(field, uri):
    submission = parse_submission({"model_repo": "a/b", field: uri}, ROOTS).submission
    assert getattr(submission, field) == uri.rstrip("/")


@pytest.mark.parametrize("field", ["model_repo", "reward_repo"])
@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("s3://runs/team2/a", "not under PADDOCK_MODEL_ROOTS"),
        ("s3://runs", "not under PADDOCK_MODEL_ROOTS"),
        ("s3://opener/a", "not under PADDOCK_MODEL_ROOTS"),
        ("s3://models/a", "not under PADDOCK_MODEL_ROOTS"),
        ("s3://runs/team/../other", "without //"),
        ("s3://runs/team//a", "without //"),
        ("s3://", "must name a bucket"),
        ("s3://key:secret@runs/team", "must name a bucket"),
    ],
)
def test_any_other_is_refused(field, uri, cause):
    with pytest.raises(Refusal, match=cause):
        parse_submission({"model_repo": "a/b", field: uri}, ROOTS)
