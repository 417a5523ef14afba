"""`fangjia import` of a HAR file, from the command to the database."""

import json
import logging
import sqlite3
from contextlib import closing

from typer.testing import CliRunner

from fangjia.cli.commands.importing import commands
from tests.ingest.sources.test_har import LOGIN, TOKEN, entry, searches
from tests.standins.server import FAULTS


def test_its_figures_are_stored_and_its_cookies_are_nowhere(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("FANGJIA_HOME", str(home := tmp_path / "home"))
    monkeypatch.setenv("FANGJIA_TODAY", "2026-09-25")
    entries = [
        entry("gotohui", "/fjdata-1"),
        entry("gotohui", "/fjdata-3", FAULTS["403"]),
        entry("gotohui", "/years/1/2025/", encoding="utf-8"),
        *searches("a", 95, [(60, 10)] * 30),
    ]
    (path := tmp_path / "visit.har").write_text(json.dumps({"log": {"entries": entries}}))
    result = CliRunner().invoke(commands, ["import", str(path)], catch_exceptions=False)
    assert "entry 2 (/fjdata-3)" in result.output

    with closing(sqlite3.connect(home / "fangjia.db")) as database:
        rows = "observations JOIN series ON series.id = series_id"
        counts = f"SELECT source, city, COUNT(*), SUM(provisional) FROM {rows}"
        stored = database.execute(f"{counts} GROUP BY 1, 2 ORDER BY 1").fetchall()
        everything = "".join(database.iterdump()) + result.output + caplog.text
    assert stored == [("baidu", "广州", 1, 0), ("gotohui", "北京", 15 * 2, 2)]
    assert LOGIN not in everything
    assert TOKEN not in everything
    assert not (home / "replies").exists()
