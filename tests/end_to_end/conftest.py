"""One Airflow and one deployed tiny model, shared by all the tests here."""

import pytest

from tests.end_to_end.installation import Installation
from tests.stand_ins.http import serving
from tests.stand_ins.hub import Hub


@pytest.fixture(scope="session")
def installation(tmp_path_factory, models, tiny, tiny_reward):
    with serving(Hub(tiny)) as hub:
        installation = Installation(
            tmp_path_factory.mktemp("home").resolve(),
            PADDOCK_MODEL_ROOTS=models,
            PADDOCK_DEFAULT_REWARD_REPO=tiny_reward,
            PADDOCK_MAX_SERVICES=2,
            AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME=0.5,
            PADDOCK_MEASURE="none",
            PADDOCK_BATTLES_PER_RUN=0,
            PADDOCK_STRESS_REQUESTS=3,
            HF_ENDPOINT=hub,
            HF_HOME=tmp_path_factory.mktemp("hf"),
            HF_TOKEN="",
        )
        yield installation
        installation.run("down")


@pytest.fixture(scope="session")
def deployed(installation, tiny):
    installation.up()
    return installation.json("submit", tiny, "--wait")


@pytest.fixture
def paddock(installation, deployed):
    """Running, with one of its two slots free."""
    installation.up()
    yield installation
    for record in installation.records("deployed"):
        if record["submission_id"] != deployed["submission_id"]:
            installation.run("deactivate", record["submission_id"])
