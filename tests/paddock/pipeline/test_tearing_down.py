import shutil

import pytest
from huggingface_hub import constants

from paddock.errors import Failure
from paddock.pipeline.building import Inspect, Quantize, Upload
from paddock.pipeline.launching import Admit
from paddock.pipeline.retiring import Overdue
from paddock.pipeline.settling import Settle
from paddock.pipeline.step import Skip
from paddock.pipeline.tearing_down import Confirm, DeleteFiles, RemoveServices
from paddock.store import hub_cache
from paddock.store.artifacts import Pinned
from tests.paddock.pipeline.runs import Run, due, stored

TEARDOWN = (RemoveServices, DeleteFiles, Confirm)

pytestmark = pytest.mark.usefixtures("database")


def files(settings):
    return [file for folder in ("store", "services") for file in (settings.home / folder).glob("*/**/*.*")]


def test_an_artifact_and_a_reward_model_go_with_the_last_that_uses_them(settings, live, tiny_reward):
    first, second = (live(best_of=2, reward_repo=str(tiny_reward)) for _ in range(2))
    before = {file for file in files(settings) if first.record.service_name not in file.parts}
    first.job(*TEARDOWN)
    assert (first.record.status, first.record.artifact, set(files(settings))) == ("torndown", None, before)
    second.job(*TEARDOWN)
    assert files(settings) == []
    assert [event.status for event in second.record.events][-2:] == ["tearing_down", "torndown"]


def test_a_submission_that_is_still_building_is_torn_down_and_its_run_does_no_more(settings, tiny):
    run = Run(settings, "run", tiny)
    run(Inspect, Quantize)
    run.job(*TEARDOWN)
    for step in (Upload, Admit):
        with pytest.raises(Skip):
            run(step)
    assert not run(Settle)
    assert (run.record.status, files(settings)) == ("torndown", [])


@pytest.mark.parametrize("before", [0, 1, 2])
def test_a_new_submission_keeps_what_it_needs_whenever_it_comes(settings, live, before):
    old = live()
    for step in TEARDOWN[:before]:
        old.job(step)
    new = live()
    old.job(*TEARDOWN[before:])
    assert (old.record.status, stored(settings)) == ("torndown", [new.record.artifact])
    assert (settings.home / "store/artifacts" / new.record.artifact / "config.json").exists()


@pytest.mark.parametrize("transient", [True, False])
def test_a_failed_removal_is_never_called_torndown_and_is_scheduled_again_only_if_it_may_pass(
    settings, live, transient
):
    def refused(request):
        raise Failure("platform", "403", "Grant it.", transient=transient)

    model = live()
    assert model.job(RemoveServices, run_stage=refused).failure
    assert "Still there: the service" in model.job(Confirm).failure.message
    assert (model.record.status, due(settings, Overdue)) == ("tearing_down", [model.id] if transient else [])
    model.job(*TEARDOWN, run_id="retry")
    assert model.record.status == "torndown"


@pytest.mark.parametrize("was_cached", [True, False])
def test_a_cached_download_goes_only_if_paddock_made_it(live, tiny, tmp_path, monkeypatch, was_cached):
    source = Pinned(name="team/tiny", version="a" * 40)
    shutil.copytree(tiny, tmp_path / "hub/models--team--tiny/snapshots" / source.version)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    model = live()
    inspection = Inspect(model.settings, model.id).row.inspection
    model.change(inspection=inspection | {"source": source.model_dump(), "was_cached": was_cached})
    model.job(*TEARDOWN)
    assert hub_cache.is_cached(source, "config.json") == was_cached


def test_an_adapter_keeps_its_base_in_the_cache_and_is_torn_down(live, tiny, tmp_path, monkeypatch):
    base = Pinned(name="team/tiny", version="a" * 40)
    shutil.copytree(tiny, tmp_path / "hub/models--team--tiny/snapshots" / base.version)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    models = {live(): base, live(): Pinned(name="team/adapter", version="b" * 40, base=base)}
    for model, source in models.items():
        inspection = Inspect(model.settings, model.id).row.inspection
        model.change(inspection=inspection | {"source": source.model_dump(), "was_cached": False})
    for model in models:
        model.job(*TEARDOWN)
        assert (model.record.status, hub_cache.is_cached(base, "config.json")) == ("torndown", True)
