"""Opening the database, transactions on it, and one run at a time."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from datetime import date
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, inspect, make_url, text

from storage.views import views_for

# Known here so that an up-to-date database opens without importing Alembic.
NEWEST_REVISION = "0003"
MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 600
SILENT_WAIT_MS = 2000
WRITER_LOCK, RUN_LOCK = 0x66616E67, 0x6A6961


class StorageError(Exception):
    """A database that cannot be used. The message says what to do."""


def open_database(address: str | URL, today: date | None = None) -> Engine:
    """Connect, creating or upgrading the schema if need be. With `today`, the views act as on that day."""
    engine = connect(address)
    if today:
        event.listen(engine, "connect", lambda connection, _: _act_as_on(today, connection))
    with engine.connect() as connection:
        revision = _only_value(connection, "alembic_version")
        current = revision == NEWEST_REVISION and _only_value(connection, "view_version") == _digest(engine)
    if not current:
        _upgrade(engine, revision)
    return engine


def connect(address: str | URL) -> Engine:
    """An engine that keeps no idle connection, which would hold an SQLite file's log open."""
    url = make_url(address)
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS}, poolclass=NullPool)
        event.listen(engine, "connect", _configure_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        return engine
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise StorageError("database_url must begin with sqlite:// or postgresql://.")
    try:
        return create_engine(url.set(drivername="postgresql+psycopg"), poolclass=NullPool)
    except ImportError as error:
        raise StorageError("PostgreSQL needs the postgres extra: pip install '.[postgres]'") from error


@contextmanager
def reading(engine: Engine) -> Iterator[Connection]:
    """One unchanging view of the database, whatever is written meanwhile."""
    with engine.connect() as connection:
        if engine.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """A transaction that has the database to itself among writers; readers go on."""
    with write_ahead_log(engine), engine.execution_options(begin="BEGIN IMMEDIATE").begin() as connection:
        if engine.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": WRITER_LOCK})
        yield connection


@contextmanager
def write_ahead_log(engine: Engine) -> Iterator[None]:
    """Let an SQLite file be read while it is written, and then make it one whole file again.

    A file that is left in WAL mode cannot be opened by a reader who may not write to its folder.
    """
    if engine.name != "sqlite":
        yield
        return
    from filelock import FileLock

    path = Path(str(engine.url.database))
    if not os.access(path.parent, os.W_OK):
        raise StorageError(f"{path.parent} is read-only, and the database must be written to or upgraded.")
    # SQLite does not wait its turn for these switches, so two writers must be kept apart here.
    switching = FileLock(f"{path}.setup")
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as keeper:
        with switching:
            _switch_to_log(keeper)
            # Once it has read, this connection keeps the others from switching back.
            keeper.execute("PRAGMA schema_version").fetchall()
        try:
            yield
        finally:
            # This is refused while somebody else has the file open; the next writer then does it.
            with switching, suppress(sqlite3.OperationalError), closing(keeper):
                keeper.executescript(
                    "PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint; PRAGMA journal_mode = DELETE"
                )


def _switch_to_log(connection: sqlite3.Connection) -> None:
    """An unfinished query holds the switch up, and only its owner can end it, so say what the wait is for."""
    try:
        connection.executescript(f"PRAGMA busy_timeout = {SILENT_WAIT_MS}; PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        logging.getLogger("fangjia").warning(
            "Another program has a query open on the database. Waiting for it."
        )
    connection.executescript(f"PRAGMA busy_timeout = {1000 * BUSY_SECONDS}; PRAGMA journal_mode = WAL")


@contextmanager
def run_lock(engine: Engine) -> Iterator[bool]:
    """Hold the lock of runs if it is free, and say whether it was. It dies with its process."""
    # The log stays on for as long as a run lasts, so that its writes never wait for a reader.
    with _lock(engine) as held, write_ahead_log(engine) if held else nullcontext():
        yield held


def is_running(engine: Engine) -> bool:
    """A reader who may not touch the lock cannot tell, and takes the record's word for it."""
    try:
        with _lock(engine) as held:
            return not held
    except OSError:
        return True


@contextmanager
def _lock(engine: Engine) -> Iterator[bool]:
    if engine.name == "postgresql":
        with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            yield connection.execute(
                text("SELECT pg_try_advisory_lock(:key)"), {"key": RUN_LOCK}
            ).scalar_one()
        return
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            held = stack.enter_context(FileLock(f"{engine.url.database}.lock", blocking=False)).is_locked
        except Timeout:
            held = False
        yield held


def _configure_sqlite(connection: Any, _record: object) -> None:
    # The driver's own transactions leave out reads and schema changes.
    connection.isolation_level = None
    connection.execute("PRAGMA cache_size = -65536")
    connection.execute("PRAGMA foreign_keys = ON")


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))


def _act_as_on(today: date, connection: Any) -> None:
    if isinstance(connection, sqlite3.Connection):
        connection.create_function("current_timestamp", 0, today.isoformat, deterministic=True)
    else:
        connection.execute("SELECT set_config('fangjia.today', %s, false)", [today.isoformat()])
        connection.commit()


def _only_value(connection: Connection, table: str) -> str | None:
    if not inspect(connection).has_table(table):
        return None
    return connection.execute(text(f"SELECT * FROM {table}")).scalar()


def _digest(engine: Engine) -> str:
    return hashlib.sha256(repr(views_for(engine.name)).encode()).hexdigest()


def _upgrade(engine: Engine, revision: str | None) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if revision is not None and revision not in known:
        raise StorageError(
            f"The database has format {revision}, from a newer release of fangjia. "
            "It was left untouched; upgrade fangjia to open it."
        )
    with writing(engine) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        _replace_views(connection)
        if revision is not None:
            from storage.figures.derived import count_records

            count_records(connection, connection.scalars(text("SELECT id FROM series")).all())


def _replace_views(connection: Connection) -> None:
    """Users' own views on top of these stay as they are."""
    for name, query in views_for(connection.engine.name).items():
        if connection.engine.name == "sqlite":
            connection.execute(text(f"DROP VIEW IF EXISTS {name}"))
            connection.execute(text(f"CREATE VIEW {name} AS {query}"))
        else:
            connection.execute(text(f"CREATE OR REPLACE VIEW {name} AS {query}"))
    connection.execute(text("DELETE FROM view_version"))
    connection.execute(text("INSERT INTO view_version VALUES (:new)"), {"new": _digest(connection.engine)})
