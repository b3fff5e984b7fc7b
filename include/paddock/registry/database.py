"""Open the registry, and keep its schema current."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import inspect, text
from sqlalchemy.orm import Session

from paddock.errors import Failure
from paddock.registry.dialects import open_engine
from paddock.settings import Settings

MIGRATIONS = Path(__file__).with_name("migrations")
# Read from the files' names, since importing Alembic would slow every task and command.
SCHEMAS = sorted(file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


class Registry:
    def __init__(self, url: str) -> None:
        self.engine = open_engine(url)
        self._reader = self.engine.execution_options(reading=True)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Open a session that may write, and commit it at the end of the block.

        Writers take turns from their first statement, so what one has read stays true until it commits.
        """
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    def reading(self) -> Session:
        return Session(self._reader)

    def schema(self) -> str | None:
        """Return the schema's version, or None for an empty database. Fail if a later release wrote it."""
        with self.reading() as session:
            if not inspect(session.connection()).has_table("alembic_version"):
                return None
            found: str | None = session.scalar(text("SELECT version_num FROM alembic_version"))
        if found and found not in SCHEMAS:
            raise Failure(
                "platform",
                f"The registry is at schema {found}, which this Paddock does not know.",
                "Upgrade Paddock. If that is another program's schema, give Paddock a database of its own.",
            )
        return found

    def require_current(self) -> None:
        if (found := self.schema()) != SCHEMAS[-1]:
            state = f"at schema {found}" if found else "empty"
            raise Failure(
                "platform",
                f"The registry is {state}, and this Paddock needs schema {SCHEMAS[-1]}.",
                "Run `paddock db upgrade`.",
            )

    def upgrade(self, to: str = SCHEMAS[-1]) -> None:
        """Migrate the schema in one transaction, so that a failed upgrade changes nothing."""
        if self.schema() == to:
            return
        from alembic import command
        from alembic.config import Config

        with self.engine.begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, to)


def open_registry(settings: Settings) -> Registry:
    settings.prepare()
    return _open(settings.registry_url, migrate=settings.migrates_registry)


@cache
def _open(url: str, *, migrate: bool) -> Registry:
    registry = Registry(url)
    if migrate:
        registry.upgrade()
    registry.require_current()
    return registry
