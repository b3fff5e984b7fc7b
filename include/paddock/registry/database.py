"""Open the registry, and keep its schema current."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, NullPool, create_engine, event, inspect, text
from sqlalchemy.orm import Session

from paddock.errors import Failure
from paddock.settings import Settings

MIGRATIONS = Path(__file__).with_name("migrations")
LOCK_WAIT_SECONDS = 60


class Registry:
    def __init__(self, url: str) -> None:
        # No pool: Airflow forks, and a connection must not cross a fork.
        self.engine = create_engine(url, poolclass=NullPool, connect_args={"timeout": LOCK_WAIT_SECONDS})
        event.listen(self.engine, "connect", _connected)
        event.listen(self.engine, "begin", _begin)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Writers take turns from their first statement, so what one has read stays true until it commits."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    def reading(self) -> Session:
        return Session(self.engine.execution_options(reading=True))

    def upgrade(self) -> None:
        with self.reading() as session:
            if _revision(session.connection()) == _head():
                return
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        with self.engine.begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise Failure(
                    "platform",
                    f"The registry is at schema {_revision(connection)}, which this Paddock does not know.",
                    "Upgrade Paddock.",
                ) from error


def open_registry(settings: Settings) -> Registry:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _open(settings.registry_url)


@cache
def _open(url: str) -> Registry:
    registry = Registry(url)
    registry.upgrade()
    return registry


def _head() -> str:
    """Read from the files' names, since importing Alembic would slow every task and command."""
    return max(file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _connected(connection: Any, _: object) -> None:
    connection.isolation_level = None  # `_begin` starts transactions, not the driver.
    connection.execute("PRAGMA foreign_keys = ON")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql(
        "BEGIN" if connection.get_execution_options().get("reading") else "BEGIN IMMEDIATE"
    )
