"""Open an engine for SQLite or PostgreSQL. In both, writers take turns and readers never wait for them."""

import json
import os
import sqlite3
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, OperationalError

from paddock.errors import Failure, Refusal

LOCK_WAIT_SECONDS = 60

_WRITE_LOCK = int.from_bytes(b"paddock")  # Any number would do: advisory locks belong to one database.


def open_engine(url: str) -> Engine:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise Refusal("PADDOCK_REGISTRY_URL: is not a URL; percent-encode its password.") from None
    engine = _sqlite(parsed) if parsed.get_backend_name() == "sqlite" else _postgresql(parsed)
    event.listen(engine, "handle_error", partial(_explain, parsed.set(query={})))
    return engine


def _sqlite(url: URL) -> Engine:
    with suppress(OSError):  # It holds people's chats. If it cannot be made, connecting will say why.
        file = Path(str(url.database))
        if not file.exists():  # Closing a file that SQLite has open would drop this process's locks on it.
            file.touch(mode=0o600)
        file.chmod(0o600)
    engine = create_engine(
        url, poolclass=NullPool, json_serializer=_as_json, connect_args={"timeout": LOCK_WAIT_SECONDS}
    )

    @event.listens_for(engine, "connect")
    def connected(connection: Any, _: object) -> None:
        connection.isolation_level = None  # `begin` starts transactions, not the driver.
        connection.execute("PRAGMA foreign_keys = ON")
        # Without a write-ahead log, one long read stops every writer. The file remembers the mode, and
        # changing it needs the file alone, so a connection that finds it in use leaves that to a later one.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA busy_timeout = 0")
            connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN" if _is_reading(connection) else "BEGIN IMMEDIATE")

    return engine


def _postgresql(url: URL) -> Engine:
    try:
        engine = create_engine(
            url,
            pool_size=8,
            pool_pre_ping=True,
            json_serializer=_as_json,
            # Behind PgBouncer, the next transaction may run on a server that lacks a prepared statement.
            connect_args={"connect_timeout": 10, "prepare_threshold": None},
        )
    except ImportError as error:
        raise Failure("platform", f"{error}.", "Install Paddock with its `cluster` extra.") from error
    os.register_at_fork(after_in_child=partial(engine.dispose, close=False))  # Airflow forks its workers.

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if _is_reading(connection):
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            return
        # The second limit frees the lock of a writer whose node has vanished.
        connection.exec_driver_sql(
            f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s';"
            f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_WAIT_SECONDS // 2}s';"
            f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        )

    return engine


def _as_json(document: Any) -> str:
    """Write a document with null for NaN and infinity, which JSON lacks and PostgreSQL refuses."""
    try:
        return json.dumps(document, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(document), parse_constant=lambda _: None))


def _is_reading(connection: Connection) -> bool:
    return bool(connection.get_execution_options().get("reading"))


def _explain(url: URL, context: ExceptionContext) -> None:
    if isinstance(context.sqlalchemy_exception, OperationalError) and not context.is_pre_ping:
        cause = str(context.original_exception).splitlines()[0]
        raise Failure(
            "platform",
            f"The registry at {url} cannot be used: {cause}.",  # A URL prints without its password.
            "Check the database and PADDOCK_REGISTRY_URL, then try again.",
            transient=True,
        )
