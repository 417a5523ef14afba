"""Nothing that was imported is lost or changes its meaning, and reading a home leaves it alone."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime

import pytest

from flows.steps.intake import quality
from ingest.errors import InputError
from tests.flows.homes import Home, monthly

RIGHT = monthly("2024-05", [13600, 13610, 13620])


def test_a_file_with_nothing_new_keeps_its_figures_when_the_first_is_withdrawn():
    home = Home()
    home.import_("prices.csv", {"成都": RIGHT, "北京": RIGHT})
    printed = home.import_("prices.csv", {"成都": RIGHT})
    home.withdraw(1)
    assert dict(home.query("SELECT month, value FROM prices")) == RIGHT
    assert "nothing new. `fangjia withdraw 2`" in printed


def test_a_repeated_revision_keeps_the_day_of_its_first_arrival():
    home = Home("2024-06-20")
    home.import_("a.csv", {"成都": RIGHT})
    for home.today, name in (("2024-07-01", "b.csv"), ("2024-08-01", "c.csv")):
        home.import_(name, {"成都": {"2024-03": 13000.0}}, revise=True)
    assert home.column("SELECT known_on FROM revisions WHERE value = 13000") == ["2024-07-01"] * 2


@pytest.mark.parametrize(
    "figures", [{"2024-06": 1.36}, {"2024-05": 1.36}, {"2024-06": 1.36, "2024-07": 1.37}]
)
def test_figures_in_another_unit_are_refused(figures):
    home = Home("2024-08-20")
    home.import_("a.csv", {"成都": RIGHT})
    with pytest.raises(InputError, match="look like 万元"):
        home.import_("b.csv", {"成都": figures}, revise=True)
    assert dict(home.query("SELECT month, value FROM prices")) == RIGHT
    assert "Stored" in home.import_("b.csv", {"成都": figures}, revise=True, unit="万元/㎡")


def test_so_are_figures_in_yuan_after_ones_in_ten_thousands():
    home = Home("2024-08-20")
    home.import_("a.csv", {"成都": monthly("2024-05", [1.36, 1.37])})
    with pytest.raises(InputError, match="the stored ones are in 万元"):
        home.import_("b.csv", {"成都": {"2024-06": 13600.0}})


@pytest.mark.parametrize(
    ("later", "provisional"), [({}, 1), ({"2024-05": 13700.0}, 0), ({"2024-06": 13700.0}, 0)]
)
def test_a_mid_month_figure_is_final_only_once_the_file_has_moved_on(later, provisional):
    home = Home("2024-05-15")
    home.import_("a.csv", {"成都": RIGHT})
    home.today = "2024-06-15"
    home.import_("a.csv", {"成都": RIGHT | later})
    assert home.column("SELECT provisional FROM prices WHERE month = '2024-05'") == [provisional]


def test_a_file_last_saved_in_mid_month_is_provisional_when_it_first_comes(tmp_path):
    (tmp_path / "a.csv").write_text("city,month,price\n成都,2024-04,9000\n成都,2024-05,9100\n", "utf-8")
    os.utime(tmp_path / "a.csv", (datetime(2024, 5, 15).timestamp(),) * 2)
    home = Home(None)
    home.import_file(tmp_path / "a.csv")
    assert home.column("SELECT provisional FROM prices ORDER BY month") == [0, 1]


def test_a_large_import_leaves_its_check_to_the_next_run(command, monkeypatch):
    monkeypatch.setattr(quality, "QUICKLY_CHECKED", 2)
    home = Home()
    home.import_("a.csv", {"成都": {"2024-01": 13600.0} | RIGHT})
    assert "The next run checks the quality of what has changed in: file" in command("status")
    quality.check_quality(home.settings.database())
    assert home.column("SELECT problem FROM data_warnings") == ["gap"]


def test_a_file_name_in_gbk_is_imported(tmp_path):
    path = tmp_path / os.fsdecode("房价.csv".encode("gbk"))
    path.write_text("city,month,price\n成都,2024-04,9000\n", "utf-8")
    home = Home()
    assert "1 new" in home.import_file(path)
    assert home.column("SELECT file FROM imports") == ["房价.csv"]


def test_simulated_figures_stay_simulated_through_a_file(command, tmp_path, monkeypatch):
    Home().collect({"成都": RIGHT}, "simulated")
    command("export", "--view", "prices", "--output", tmp_path / "out.csv")
    monkeypatch.setenv("FANGJIA_HOME", str(tmp_path / "other"))
    command("import", tmp_path / "out.csv")
    assert Home().column("SELECT DISTINCT source FROM prices") == ["simulated"]


def test_the_file_alone_is_whole_once_a_command_has_ended(command, price_file, home, tmp_path):
    command("import", price_file)
    with closing(sqlite3.connect(shutil.copy(home / "fangjia.db", tmp_path))) as copy:
        assert copy.execute("SELECT COUNT(*) FROM prices").fetchall() == [(240,)]
        # In WAL mode a reader would have to make files beside it.
        assert copy.execute("PRAGMA journal_mode").fetchall() == [("delete",)]


def test_commands_that_read_leave_a_home_as_it_was(command, tmp_path, monkeypatch):
    folder = tmp_path / "what? 100%"
    monkeypatch.setenv("FANGJIA_HOME", str(folder))
    home = Home(date.today())
    home.import_("a.csv", {"成都": RIGHT})
    home.forecast()
    home.collect({"北京": RIGHT})

    def state():
        return {path: path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]}

    before = state()
    for arguments in (["show", "成都"], ["status"], ["explain", "成都", "--model", "naive"]):
        command(*arguments)
    command("export", "--view", "imports", "--output", tmp_path / "imports.csv")
    assert state() == before
    assert {path.name for path in tmp_path.iterdir()} == {folder.name, "a.csv", "imports.csv"}


def test_status_shows_a_run_that_died_as_killed(command):
    home = Home()
    home.collect({"成都": RIGHT})
    while_running = []
    home.forecast(meanwhile=lambda: while_running.append(command("status")))
    assert "running" in while_running[0]
    with closing(sqlite3.connect(home.settings.database().url.database)) as database, database:
        database.execute("UPDATE runs SET status = 'running', summary = NULL")
    printed = command("status")
    assert "killed" in printed
    assert "The process ended before the run did" in printed
