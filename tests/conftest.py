import gc
import os
import runpy
import secrets
import shutil
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path

from paddock.system.hub_environment import QUIET_HUB

# Before anything imports the libraries that read these.
for _name in [name for name in os.environ if name.startswith(("PADDOCK_", "AIRFLOW", "AWS_", "KUBE"))]:
    del os.environ[_name]
os.environ |= QUIET_HUB | {"AWS_EC2_METADATA_DISABLED": "true", "DO_NOT_TRACK": "1"}
os.environ["OMP_NUM_THREADS"] = "1"  # Many processes share few cores, and torch's idle threads spin.
# So do those of the servers that are written in Go, and SeaweedFS would tend seven volumes for each bucket.
os.environ |= {"GOMAXPROCS": "1", "GOGC": "400", "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
os.environ["PYTHONPATH"] = os.pathsep.join(
    str(Path(__file__).parents[1] / folder) for folder in ("tests/site", "include", "plugins")
)
runpy.run_path(Path(__file__).with_name("site") / "sitecustomize.py")  # This process is spared the same work.

import hypothesis  # noqa: E402
import psycopg  # noqa: E402
import pytest  # noqa: E402

from paddock.errors import Failure  # noqa: E402
from paddock.registry.database import Registry, open_registry  # noqa: E402
from paddock.settings import Settings  # noqa: E402
from tests import shortcuts  # noqa: E402
from tests.servers.running import running  # noqa: E402

shortcuts.read_libraries_data_once()
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if mark := {"cluster": "cluster", "end_to_end": "slow"}.get(item.path.parent.name):
            item.add_marker(mark)


def pytest_collection_finish():
    gc.freeze()  # No later collection need look at what has been imported.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "examples").is_dir():
        pytest.skip("needs the samples of real Chaiverse input, which are not part of the repository")
    return folder


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    from tests.wheel import build

    return build(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def s3_server():
    """SeaweedFS, as the AWS_… variables that reach it."""
    with running("s3") as server:
        yield {name: value for name, value in server.items() if name.startswith("AWS_")}


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The name of a bucket that does not exist yet, on a server that boto3's defaults now reach."""
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The model root."""
    return tmp_path_factory.mktemp("models").resolve()


@pytest.fixture(scope="session")
def tiny(models):
    from tests.tiny_models import save_chat_model

    return save_chat_model(models / "team" / "tiny")


@pytest.fixture(scope="session")
def tiny_reward(models):
    from tests.tiny_models import save_reward_model

    return save_reward_model(models / "team" / "reward")


@pytest.fixture
def copy(tiny, models):
    """A copy of the tiny model, to spoil."""

    return Path(shutil.copytree(tiny, Path(tempfile.mkdtemp(dir=models), "copy")))


def tests_the_database(request):
    """These tests start from an empty database, and open it as the product does."""
    return request.path.stem in ("test_opening", "test_postgresql", "test_registry", "test_upgrading")


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    Registry(f"sqlite:///{(file := tmp_path_factory.mktemp('schema') / 'db')}").upgrade()
    return file


@pytest.fixture
def settings(request, tmp_path, monkeypatch, models, migrated_sqlite):
    monkeypatch.setenv("PADDOCK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PADDOCK_MODEL_ROOTS", str(models))
    with nullcontext() if tests_the_database(request) else shortcuts.quick_sqlite(migrated_sqlite):
        yield Settings.load()


@pytest.fixture(scope="session")
def postgres_server():
    """Its database `postgres` holds a registry, for tests to copy."""
    with running("postgres") as server:
        registry = Registry(Settings(registry_url=f"{server['POSTGRES_URL']}/postgres").registry_url)
        registry.upgrade()
        registry.engine.dispose()
        yield server["POSTGRES_URL"]


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, settings, monkeypatch):
    """Points the settings at a new database of each kind."""
    if request.param == "postgresql":
        server, name = request.getfixturevalue("postgres_server"), f"test_{secrets.token_hex(4)}"
        template = "template0" if tests_the_database(request) else "postgres"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        monkeypatch.setenv("PADDOCK_REGISTRY_URL", f"{server}/{name}")
        settings.registry_url = Settings.load().registry_url
    settings.prepare()
    yield settings.registry_url
    with suppress(Failure):
        open_registry(settings).engine.dispose()


@pytest.fixture
def registry(settings, database):
    return open_registry(settings)
