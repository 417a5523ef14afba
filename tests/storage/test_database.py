from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from storage.cache import IDLE_RUNS, Cache
from storage.database import (
    MIGRATIONS,
    NEWEST_REVISION,
    StorageError,
    connect,
    open_database,
    reading,
    run_lock,
    writing,
)
from storage.runs import claim_killed
from storage.schema import metadata
from tests.flows.commands import wait_for
from tests.storage.helpers import NOW, prices, query, start_run, store


def test_migrations_arrive_at_the_declared_schema(engine):
    with reading(engine) as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == NEWEST_REVISION


def test_every_view_can_be_read_while_empty(engine):
    views = inspect(engine).get_view_names()
    assert {"prices", "signals", "latest_forecasts", "forecast_history", "source_health"} <= set(views)
    assert all(query(engine, f"SELECT * FROM {view}") == [] for view in views)


def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path):
    path = tmp_path / "newer.db"
    with writing(connect(f"sqlite:///{path}")) as connection:
        connection.execute(text("CREATE TABLE alembic_version AS SELECT '9999' AS version_num"))
    before = path.read_bytes()
    with pytest.raises(StorageError, match="newer release"):
        open_database(f"sqlite:///{path}")
    assert path.read_bytes() == before


def test_first_uses_at_once_create_one_schema(address):
    with ThreadPoolExecutor(4) as pool:
        engines = list(pool.map(open_database, [address] * 4))
    assert query(engines[0], "SELECT * FROM alembic_version") == [(NEWEST_REVISION,)]


def test_writers_at_once_duplicate_nothing(engine):
    with ThreadPoolExecutor(4) as pool:
        changes = list(pool.map(lambda _: store(engine, prices({"2024-01": 9000.0})), range(4)))
    assert sum(change.added for change in changes) == 1
    assert query(engine, "SELECT COUNT(*) FROM revisions") == [(1,)]


def test_readers_go_on_during_a_write_and_see_none_of_it(engine):
    with writing(engine) as connection:
        start_run(connection)
        assert query(engine, "SELECT COUNT(*) FROM runs") == [(0,)]
    assert query(engine, "SELECT COUNT(*) FROM runs") == [(1,)]


def test_one_run_holds_the_lock_at_a_time(engine):
    with run_lock(engine) as first, run_lock(engine) as second:
        assert (first, second) == (True, False)
    with run_lock(engine) as later:
        assert later


def test_a_killed_run_is_reported_once(engine):
    with writing(engine) as connection:
        run_id = start_run(connection)
        assert list(claim_killed(connection, NOW)) == [run_id]
        assert claim_killed(connection, NOW) == {}
    assert query(engine, "SELECT status FROM runs") == [("killed",)]


def test_the_cache_keeps_what_runs_use_and_drops_the_rest(tmp_path):
    cache = Cache(tmp_path / "cache.db")
    cache.update(used=b"1", idle=b"2")
    for _ in range(IDLE_RUNS + 1):
        assert sorted(cache) == ["idle", "used"]
        cache.close()
        cache = Cache(tmp_path / "cache.db")
        assert cache["used"] == b"1"
        cache.prune()
    assert dict(cache) == {"used": b"1"}


def test_a_writer_says_that_it_waits_for_an_unfinished_query(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("storage.database.SILENT_WAIT_MS", 1)
    engine = open_database(f"sqlite:///{tmp_path / 'waiting.db'}")

    def write():
        with writing(engine) as connection:
            connection.exec_driver_sql("INSERT INTO bookmarks VALUES ('nbs', 'done')")

    with ThreadPoolExecutor(1) as pool, reading(engine) as reader:
        reader.exec_driver_sql("SELECT * FROM bookmarks").all()
        written = pool.submit(write)
        wait_for(lambda: "has a query open" in caplog.text, seconds=30)
    written.result()
