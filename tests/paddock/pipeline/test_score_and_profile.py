import pytest

from paddock.contracts.reports import Outcome
from paddock.errors import Failure
from paddock.pipeline.core.step import Wait
from paddock.pipeline.core.subject import Skip
from paddock.pipeline.deactivate_model import Deactivate
from paddock.pipeline.profile_model import DeployProfiler, Profile, RemoveProfiler
from paddock.pipeline.score_family_friendly import EndScore, Score
from paddock.services import local

FIGURES = {
    "family_friendly_score": 0.6,
    "family_friendly_standard_error": 0.1,
    "samples": 20,
    "failed": 0,
    "interval": [0.4, 0.8],
    "judge": "judge",
    "threshold": 0.5,
    "chat_set": "chats",
}


@pytest.fixture(autouse=True)
def _ready(database, monkeypatch):
    monkeypatch.setattr(local, "is_ready", lambda spec: True)


def scored(failure=None, **figures):
    result = {"figures": FIGURES | figures, "worst": [], "failure": failure}
    return lambda request: Outcome(seconds=1, result=result)


def test_a_score_goes_to_xcom_and_the_record_and_can_make_a_model_ineligible(settings, live):
    settings.min_family_friendly_score, settings.required_params = 0.9, {"max_output_tokens": 32}
    model = live()
    assert model.record.family_friendly_score is None
    metrics = model.job(Score, run_stage=scored()).metrics
    assert metrics == {"family_friendly_score": 0.6, "family_friendly_standard_error": 0.1, "samples": 20}
    assert not model.job(EndScore).failure
    record = model.record
    assert (record.family_friendly_score, record.family_friendly["interval"]) == (0.6, [0.4, 0.8])
    assert record.ineligible_reason == "max_output_tokens!=32, family_friendly_score<0.9"


def test_no_score_gives_a_reason_fails_its_run_and_leaves_the_model_deployed(live):
    model = live()
    failure = {"fault": "platform", "message": "Too many failed.", "advice": "Look."}
    assert model.job(Score, run_stage=scored(failure, family_friendly_score=None)).failure
    assert model.job(EndScore).failure.message == "Too many failed."
    record = model.record
    assert (record.status, record.family_friendly_score) == ("deployed", None)
    assert record.stage("score").failure.message == "Too many failed."


def test_on_one_machine_scores_and_profiles_take_turns(live):
    first, second = live(), live()
    assert first.job(DeployProfiler).metrics == {"measures": "live"}
    second.job(Score, run_stage=scored())
    with pytest.raises(Wait, match=f"after the score of {second.id}"):
        first.job(Profile)
    second.job(EndScore)
    assert Profile(first.settings, first.id).poll()
    with pytest.raises(Wait, match=f"after the profile of {first.id}"):
        second.job(Score, run_id="again")
    assert "was stopped" in first.job(RemoveProfiler).failure.message
    assert Score(second.settings, second.id).poll()


def test_a_second_run_leaves_a_job_to_the_first_unless_that_has_died(live):
    model = live()
    model.job(DeployProfiler, run_id="first")
    for step in (DeployProfiler, RemoveProfiler):
        with pytest.raises(Skip, match="The run first is doing it already"):
            model.job(step, run_id="second", going=["first"])
    assert not model.job(DeployProfiler, RemoveProfiler, run_id="third").failure


def test_deactivating_ends_its_measurements(live):
    model = live()
    model.job(DeployProfiler)
    model.job(Deactivate)
    for step in (Profile, RemoveProfiler, Score):
        with pytest.raises(Skip):
            model.job(step)


def test_only_its_owner_or_an_admin_may_measure_it(live):
    with pytest.raises(Failure, match="belongs to me, not you"):
        live().job(Score, user="you")
