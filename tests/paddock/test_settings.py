from pathlib import Path

import pytest

from paddock.errors import Refusal
from paddock.settings import Settings


def test_a_cluster_is_stressed_with_30_requests_of_20_seconds(settings, monkeypatch):
    monkeypatch.setenv("PADDOCK_MODE", "kubernetes")
    assert (Settings.load().stress_requests, Settings.load().stress_timeout) == (30, 20)


def test_the_environment_wins_over_the_file(settings, monkeypatch):
    settings.home.mkdir()
    (settings.home / "paddock.env").write_text("PADDOCK_STRESS_ROUNDS=7\nPADDOCK_MAX_SERVICES=7\n")
    monkeypatch.setenv("PADDOCK_MAX_SERVICES", "1")
    assert (Settings.load().stress_rounds, Settings.load().max_services) == (7, 1)


def test_roots_are_split_at_commas_and_colons(settings, monkeypatch):
    monkeypatch.setenv("PADDOCK_MODEL_ROOTS", "/a:/b, s3://bucket/c")
    assert Settings.load().model_roots == ["/a", "/b", "s3://bucket/c"]


@pytest.mark.parametrize("name", ["PADDOCK_MODE", "PADDOCK_STRESS_REQUESTS"])
def test_a_bad_setting_is_named(settings, monkeypatch, name):
    monkeypatch.setenv(name, "-1")
    with pytest.raises(Refusal, match=f"^{name}: "):
        Settings.load()


def test_a_cluster_is_told_everything_that_it_lacks(settings, monkeypatch):
    monkeypatch.setenv("PADDOCK_MODE", "kubernetes")
    monkeypatch.setenv("PADDOCK_MAX_GPUS", "1")
    monkeypatch.setenv("PADDOCK_GPU_TYPE", "abacus")
    with pytest.raises(Refusal) as refusal:
        Settings.load().prepare()
    named = {cause.partition(":")[0].removeprefix("PADDOCK_") for cause in refusal.value.causes}
    assert named == {"IMAGE", "MAX_GPUS", "GPU_TYPE", "REGISTRY_URL", "STORE_URI"}


@pytest.mark.parametrize("value", ["gpu=l4", '["l4"]'])
def test_a_setting_that_is_not_the_json_it_should_be_is_named(settings, monkeypatch, value):
    monkeypatch.setenv("PADDOCK_NODE_SELECTOR", value)
    with pytest.raises(Refusal, match=r"^PADDOCK_NODE_SELECTOR: "):
        Settings.load()


def test_the_manual_names_every_setting():
    manual = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    assert [name for name in Settings.model_fields if f"`PADDOCK_{name.upper()}`" not in manual] == []
