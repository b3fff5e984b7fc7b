import shutil
from collections import Counter

import pytest
from huggingface_hub import constants, hf_hub_download

from paddock.contracts.artifacts import Pinned
from paddock.errors import Failure
from paddock.pipeline.core.subject import Skip
from paddock.pipeline.deactivate_models.steps import Overdue
from paddock.pipeline.submit_model.build import Inspect, Quantize, Upload
from paddock.pipeline.submit_model.launch import Admit
from paddock.pipeline.submit_model.settle import Settle
from paddock.pipeline.teardown_model import Confirm, DeleteFiles, RemoveServices
from quantizer.downloads import DOWNLOADS_VARIABLE, folder_of
from quantizer.sources import open_source
from tests.paddock.pipeline.runs import Run, due, stored
from tests.stand_ins.http import serving
from tests.stand_ins.hub import COMMIT, Hub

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


@pytest.fixture
def hub(tiny, settings, tmp_path, monkeypatch):
    """A stand-in Hub whose repos all have one commit, and an empty cache of the user's."""
    with serving(stand_in := Hub(tiny, {"team/twin": tiny})) as url:
        monkeypatch.setattr(constants, "ENDPOINT", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv(DOWNLOADS_VARIABLE, str(settings.downloads))
        yield stand_in


def test_a_teardown_deletes_paddocks_download_and_nothing_in_the_users_cache(settings, live, hub, tmp_path):
    cache = tmp_path / "cache"
    hf_hub_download("team/open", "tokenizer.json", revision=COMMIT)
    before, hub.sent = set(cache.rglob("*")), Counter()
    model, twin = live("team/open"), live("team/twin")
    assert set(cache.rglob("*")) == before
    assert hub.sent["tokenizer.json"] == (hub.folder / "tokenizer.json").stat().st_size  # Only the twin's.

    for repo in ("team/open", "team/twin"):
        hf_hub_download(repo, "model.safetensors", revision=COMMIT)
    before = set(cache.rglob("*"))
    model.job(*TEARDOWN)
    assert [folder.name for folder in settings.downloads.iterdir()] == [f"team--twin@{COMMIT}"]
    twin.job(*TEARDOWN)
    assert (list(settings.downloads.iterdir()), set(cache.rglob("*"))) == ([], before)


def test_a_download_is_made_again_if_it_is_empty_or_the_cache_has_lost_it(hub, tmp_path):
    hf_hub_download("team/open", "tokenizer.json", revision=COMMIT)
    source, names = open_source("team/open"), ("config.json", "tokenizer.json")
    downloaded, _ = map(source.fetch, names)
    downloaded.write_bytes(b"")
    shutil.rmtree(tmp_path / "cache")
    for name in names:
        assert source.fetch(name).read_bytes() == (hub.folder / name).read_bytes()


def test_the_download_of_a_base_goes_with_the_last_that_needs_it(settings, live):
    base = Pinned(name="team/tiny", version="a" * 40)
    (folder := folder_of(settings.downloads, base.name, base.version)).mkdir(parents=True)
    models = {live(): base, live(): Pinned(name="team/adapter", version="b" * 40, base=base)}
    for model, source in models.items():
        inspection = Inspect(model.settings, model.id).subject.row.inspection
        model.change(inspection=inspection | {"source": source.model_dump()})
    for model, is_kept in zip(models, (True, False), strict=True):
        model.job(*TEARDOWN)
        assert (model.record.status, folder.exists()) == ("torndown", is_kept)
