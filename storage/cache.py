"""Past origins and searches, kept between runs in a file of their own that is safe to delete."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path

from sqlalchemy import (
    URL,
    Column,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    bindparam,
    delete,
    func,
    select,
    update,
)
from sqlalchemy.dialects.sqlite import insert

from storage.database import connect

# An entry outlives a few runs that pass it by, such as runs for one source or with other settings.
IDLE_RUNS = 3

entries = Table(
    "entries",
    MetaData(),
    Column("key", Text, primary_key=True),
    Column("idle_runs", Integer, nullable=False),
    Column("value", LargeBinary, nullable=False),
)


class Cache(MutableMapping[str, bytes]):
    def __init__(self, path: Path) -> None:
        engine = connect(URL.create("sqlite", database=str(path)))
        self._connection = engine.connect()
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL"):
            self._connection.connection.cursor().execute(f"PRAGMA {pragma}")
        self._connection.execution_options(begin="BEGIN IMMEDIATE")
        with self._connection.begin():
            entries.create(self._connection, checkfirst=True)
        self._used: set[str] = set()

    def __getitem__(self, key: str) -> bytes:
        with self._connection.begin():
            value: bytes | None = self._connection.scalar(select(entries.c.value).where(entries.c.key == key))
        if value is None:
            raise KeyError(key)
        self._used.add(key)
        return value

    def __setitem__(self, key: str, value: bytes) -> None:
        with self._connection.begin():
            self._connection.execute(
                insert(entries).prefix_with("OR REPLACE"), {"key": key, "idle_runs": 0, "value": value}
            )
        self._used.add(key)

    def __delitem__(self, key: str) -> None:
        with self._connection.begin():
            self._connection.execute(delete(entries).where(entries.c.key == key))

    def __iter__(self) -> Iterator[str]:
        with self._connection.begin():
            return iter(self._connection.scalars(select(entries.c.key)).all())

    def __len__(self) -> int:
        with self._connection.begin():
            return self._connection.execute(select(func.count()).select_from(entries)).scalar_one()

    def prune(self) -> None:
        """Age the entries that this run did not use, and drop the oldest."""
        idle = [{"idle": key} for key in self if key not in self._used]
        used = [{"used": key} for key in self._used]
        with self._connection.begin():
            if idle:
                older = update(entries).values(idle_runs=entries.c.idle_runs + 1)
                self._connection.execute(older.where(entries.c.key == bindparam("idle")), idle)
            if used:
                fresh = update(entries).where(entries.c.idle_runs > 0).values(idle_runs=0)
                self._connection.execute(fresh.where(entries.c.key == bindparam("used")), used)
            self._connection.execute(delete(entries).where(entries.c.idle_runs > IDLE_RUNS))

    def close(self) -> None:
        self._connection.close()
        self._connection.engine.dispose()
