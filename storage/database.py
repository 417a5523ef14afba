"""Opening the database, and transactions on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, inspect, make_url, text

# Known here so that an up-to-date database opens without importing Alembic.
NEWEST_REVISION = "0001"
MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 600
WRITER_LOCK = 0x66616E67


class StorageError(Exception):
    """A database that cannot be used. The message says what to do."""


def open_database(address: str | URL) -> Engine:
    """Connect, creating or upgrading the schema if need be."""
    engine = connect(address)
    with engine.connect() as connection:
        revision = _revision(connection)
    if revision != NEWEST_REVISION:
        _upgrade(engine, revision)
    return engine


def connect(address: str | URL, **options: Any) -> Engine:
    url = make_url(address)
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS}, **options)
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
    with engine.execution_options(begin="BEGIN IMMEDIATE").begin() as connection:
        if engine.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": WRITER_LOCK})
        yield connection


def _configure_sqlite(connection: Any, _record: object) -> None:
    # The driver's own transactions leave out reads and schema changes.
    connection.isolation_level = None
    connection.execute("PRAGMA cache_size = -65536")


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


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
    if engine.name == "sqlite":
        _allow_readers_beside_a_writer(engine)
    with writing(engine) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _allow_readers_beside_a_writer(engine: Engine) -> None:
    from filelock import FileLock

    # SQLite does not wait its turn for this switch, so two first uses must be kept apart here.
    with FileLock(f"{engine.url.database}.setup"), engine.raw_connection() as connection:
        connection.cursor().execute("PRAGMA journal_mode = WAL")
