"""Past origins and searches, kept between runs in a file of their own that is safe to delete."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

# An entry outlives a few runs that pass it by, such as runs for one source or with other settings.
IDLE_RUNS = 3
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
SET_UP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, idle_runs INTEGER, value BLOB);
"""


class Cache(MutableMapping[str, bytes]):
    """Never a reason to fail: a damaged file is made anew, and memory stands in for an unusable one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._used: set[str] = set()
        try:
            self._open(path)
        except sqlite3.DatabaseError as error:
            self._start_afresh(error)

    def __getitem__(self, key: str) -> bytes:
        try:
            [(stored,)] = self._execute("SELECT value FROM entries WHERE key = ?", key)
            value = zlib.decompress(stored)
        except (ValueError, TypeError, zlib.error):
            raise KeyError(key) from None
        self._used.add(key)
        return value

    def __setitem__(self, key: str, value: bytes) -> None:
        # Not compressed, but with zlib's checksum: SQLite does not notice damage within a value.
        self._execute("INSERT OR REPLACE INTO entries VALUES (?, 0, ?)", key, zlib.compress(value, level=0))
        self._used.add(key)

    def __delitem__(self, key: str) -> None:
        self._execute("DELETE FROM entries WHERE key = ?", key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._execute("SELECT key FROM entries"))

    def __len__(self) -> int:
        return len(self._execute("SELECT key FROM entries"))

    def prune(self) -> None:
        """Age the entries that this run did not use, and drop the oldest."""
        used, keys = "key IN (SELECT value FROM json_each(?))", json.dumps(list(self._used))
        self._execute(f"UPDATE entries SET idle_runs = 0 WHERE idle_runs > 0 AND {used}", keys)
        self._execute(f"UPDATE entries SET idle_runs = idle_runs + 1 WHERE NOT {used}", keys)
        self._execute("DELETE FROM entries WHERE idle_runs > ?", IDLE_RUNS)

    def close(self) -> None:
        self._connection.close()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            self._connection.close()
            self._start_afresh(error)
            return []

    def _open(self, path: Path | str) -> None:
        with ExitStack() as unless_it_opens:
            self._connection = unless_it_opens.enter_context(
                closing(sqlite3.connect(path, isolation_level=None))
            )
            self._connection.executescript(SET_UP)
            unless_it_opens.pop_all()

    def _start_afresh(self, error: sqlite3.DatabaseError) -> None:
        # The low byte is the primary code, such as for a damaged index.
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGED:
            with suppress(OSError, sqlite3.DatabaseError):
                for ending in ("", "-wal", "-shm"):
                    Path(f"{self._path}{ending}").unlink(missing_ok=True)
                self._open(self._path)
                return
        self._open(":memory:")
