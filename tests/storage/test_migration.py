"""What release 0.1.0 stored opens whole, and the views are always those of the code."""

import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import inspect, text

from storage import views
from storage.database import MIGRATIONS, connect, open_database, writing
from storage.figures.imports import withdraw
from tests.storage.helpers import NOW, prices, query, store

RELEASED = Path(__file__).with_name("released")
LAST_DAY = date(2024, 6, 21)
MARKS = "SELECT city, district, stale, caveat FROM latest_fits ORDER BY series_id"


def statements(name):
    return (RELEASED / name).read_text("utf-8").split(";\n")[:-1]


def as_released(address):
    engine, config = connect(address), Config()
    config.set_main_option("script_location", str(MIGRATIONS))
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        for statement in statements("0.1.0-rows.sql"):
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
        for table in ("series", "imports", "batches", "runs") * (engine.name == "postgresql"):
            connection.exec_driver_sql(f"SELECT setval('{table}_id_seq', MAX(id)) FROM {table}")
    return engine


def columns_of(engine):
    inspector = inspect(engine)
    return {
        view: [each["name"] for each in inspector.get_columns(view)] for view in inspector.get_view_names()
    }


def rows_of(engine, columns):
    """Every row of every view. A forecast may have become stale, and a mean may differ in its last digit."""
    found = {}
    for view, names in columns.items():
        kept = [name for name in names if (view, name) != ("latest_forecasts", "stale")]
        rows = query(engine, f"SELECT {', '.join(kept)} FROM {view}")
        found[view] = sorted(
            repr([v if isinstance(v, str | None) else f"{v:.12f}" for v in row]) for row in rows
        )
    return found


def test_every_row_of_every_released_view_is_found(address):
    old = as_released(address)
    columns = columns_of(old)
    before = rows_of(old, columns)
    assert [view for view, rows in before.items() if not rows] == ["model_parameters"]
    with old.begin() as connection:
        connection.execute(
            text("CREATE VIEW mine AS SELECT f.city FROM latest_forecasts f, selected_features")
        )

    engine = open_database(address, LAST_DAY)
    assert rows_of(engine, columns) == before
    assert {view: columns_of(engine)[view][: len(names)] for view, names in columns.items()} == columns
    assert query(engine, "SELECT * FROM mine")
    assert len(released := statements("0.1.0-queries.sql")) == 10
    assert all(query(engine, statement) for statement in released)


def test_old_forecasts_are_marked_for_what_has_changed_and_what_changes_later(address):
    as_released(address)
    engine = open_database(address, LAST_DAY)
    assert query(engine, MARKS) == [
        ("成都", "", 1, "inputs changed, jump"),
        ("成都", "锦江", 1, "inputs changed, short history"),
        ("北京", "", 0, ""),
    ]
    assert query(engine, "SELECT DISTINCT model FROM selected_features") == [("recommended",)]
    assert query(engine, "SELECT DISTINCT p_fall_10, p_fall_20 FROM latest_forecasts") == [(None, None)]
    store(engine, prices({"2024-01": 90.0}, "mom", city="北京", market="new"), "nbs")
    assert query(engine, MARKS)[-1] == ("北京", "", 1, "inputs changed")
    with writing(engine) as connection:
        assert withdraw(connection, 6, NOW) == 2


def test_a_home_whose_data_is_still_in_its_log_opens_whole(tmp_path):
    running, left = tmp_path / "running", tmp_path / "left"
    running.mkdir()
    with closing(sqlite3.connect(running / "fangjia.db")) as never_closed:
        never_closed.executescript("PRAGMA journal_mode = WAL; PRAGMA schema_version")
        old = as_released(f"sqlite:///{running / 'fangjia.db'}")
        shutil.copytree(running, left)
    assert (left / "fangjia.db").stat().st_size <= 4096
    columns = columns_of(old)
    assert rows_of(open_database(f"sqlite:///{left / 'fangjia.db'}"), columns) == rows_of(old, columns)
    assert not (left / "fangjia.db-wal").exists()
    assert query(connect(f"sqlite:///{left / 'fangjia.db'}"), "PRAGMA integrity_check") == [("ok",)]


def test_a_database_follows_a_change_to_a_views_sql(address, monkeypatch):
    open_database(address)
    monkeypatch.setitem(
        views.VIEWS, "signals", views.VIEWS["signals"].replace("o.known_on", "o.known_on, 1 AS new")
    )
    assert columns_of(open_database(address))["signals"][-1] == "new"


def test_the_views_in_a_database_are_those_of_the_code(tmp_path):
    as_released(address := f"sqlite:///{tmp_path / 'fangjia.db'}")
    stored = query(open_database(address), "SELECT name, sql FROM sqlite_master WHERE type = 'view'")
    assert {name: sql.split(" AS ", 1)[1].strip() for name, sql in stored} == {
        name: sql.strip() for name, sql in views.views_for("sqlite").items()
    }


def test_rows_that_lead_nowhere_are_refused(engine):
    with pytest.raises(Exception, match=r"(?i)foreign key"), writing(engine) as connection:
        connection.execute(text("INSERT INTO findings VALUES (1, '2024-01', 'gap', '')"))
