"""One Airflow and one deployed tiny model, shared by all the tests here. Paddock comes from its wheel."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.end_to_end.installation import AT_REST, Installation
from tests.stand_ins.http import serving
from tests.stand_ins.hub import Hub
from tests.wheel import install


@pytest.fixture(scope="session")
def installation(tmp_path_factory, wheel, models, tiny, tiny_reward):
    with serving(Hub(tiny)) as hub:
        installation = Installation(
            tmp_path_factory.mktemp("home").resolve(),
            PADDOCK_MODEL_ROOTS=models,
            PADDOCK_DEFAULT_REWARD_REPO=tiny_reward,
            PADDOCK_MAX_SERVICES=2,
            PADDOCK_USERS="ada:user,vic:viewer",
            PADDOCK_BATTLES_PER_RUN=0,
            PADDOCK_STRESS_REQUESTS=3,
            HF_ENDPOINT=hub,
            HF_HOME=tmp_path_factory.mktemp("hf"),
            HF_TOKEN="",
            **AT_REST,
        ).installed_in(install(wheel, tmp_path_factory.mktemp("venv"), "local"))
        (installation.home / "paddock.env").write_text("PADDOCK_MEASURE=none\n")  # A test can change this.
        yield installation
        installation.run("down")


@pytest.fixture(scope="session")
def deployed(installation, tiny):
    """The only one that is verified, which takes seconds."""
    installation.up()
    record = installation.json("submit", tiny, "--wait")
    (installation.home / "paddock.env").write_text("PADDOCK_MEASURE=none\nPADDOCK_VERIFY=false\n")
    return record


@pytest.fixture
def paddock(installation, deployed):
    """Running, with one of its two slots free."""
    if not installation.processes("paddock.embedded.launcher"):
        installation.up()
    yield installation
    for record in installation.records("deployed"):
        if record["submission_id"] != deployed["submission_id"]:
            installation.run("deactivate", record["submission_id"], forked=True)


@pytest.fixture
def page():
    if not (
        browser := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    ):
        pytest.skip("needs Chromium or Chrome on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(
            viewport={"width": 1400, "height": 1500}, reduced_motion="reduce"
        )
        page.set_default_timeout(60_000)
        yield page
