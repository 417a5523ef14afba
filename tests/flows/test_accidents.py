"""Killed runs, a full disk and runs at once. `--long` kills at 20 moments."""

import os
import random
import resource
import signal
import time
from datetime import datetime, timedelta

import pytest

from tests.flows.commands import (
    fangjia,
    finish,
    prefect_query,
    processes_of_this_home,
    query,
    start,
    use_stand_in,
    value,
    wait_for,
)

SERIES, MODELS, MONTHS = 18, 2, 12
PROGRESS_WHEN_KILLED = """
    SELECT (SELECT COUNT(*) FROM collections WHERE run_id = id), fingerprint IS NOT NULL
    FROM runs WHERE status = 'killed' ORDER BY id"""


@pytest.fixture(autouse=True)
def quick_models(monkeypatch):
    monkeypatch.setenv("FANGJIA_MODELS", '["naive"]')


def assert_whole():
    assert query("PRAGMA integrity_check") == [("ok",)]
    assert query("PRAGMA foreign_key_check") == []
    for table, rows in (("forecasts", SERIES * MODELS * MONTHS), ("fits", SERIES * MODELS)):
        assert {count for (count,) in query(f"SELECT COUNT(*) FROM {table} GROUP BY run_id")} == {rows}


def next_month(site, monkeypatch):
    site.today = (site.today + timedelta(days=31)).replace(day=20)
    use_stand_in(site, monkeypatch)


def begin_a_run():
    earlier = value("SELECT COUNT(*) FROM runs")
    process = start("run")
    wait_for(lambda: value("SELECT COUNT(*) FROM runs") > earlier, every=0.02)
    return process


def kill_a_run_after(seconds):
    """Whether the run was still going."""
    process = begin_a_run()
    time.sleep(seconds)
    process.kill()
    process.communicate()
    wait_for(lambda: not processes_of_this_home(), seconds=20)
    return value("SELECT status FROM runs ORDER BY id DESC LIMIT 1") == "running"


def test_a_killed_run_leaves_nothing_half_done(site, monkeypatch, home, long, webhook):
    fangjia("run")
    began, ended = query("SELECT started_at, finished_at FROM runs")[0]
    seconds = (datetime.fromisoformat(ended) - datetime.fromisoformat(began)).total_seconds()
    kills, chance = 20 if long else 2, random.Random(6)
    for index in range(kills):
        next_month(site, monkeypatch)
        while not kill_a_run_after(seconds * (index + chance.random()) / kills):
            seconds *= 0.7
            next_month(site, monkeypatch)
        assert_whole()
        fangjia("run")
        assert value("SELECT MIN(origin) FROM latest_forecasts") == site.months("nbs")[-1]
    assert_whole()
    assert set(query("SELECT status FROM runs")) == {("completed",), ("killed",)}
    killed = query("SELECT id, flow_run_id FROM runs WHERE status = 'killed' ORDER BY id")
    assert len(killed) == kills
    print("Sources collected, and whether forecasts were stored, at each kill:", query(PROGRESS_WHEN_KILLED))
    assert [message["run_id"] for message in webhook] == [run_id for run_id, _ in killed]
    crashed = prefect_query("SELECT id FROM flow_run WHERE state_type = 'CRASHED'")
    assert set(crashed) == {(flow_run_id,) for _, flow_run_id in killed}


def test_a_second_run_waits_for_the_first(site):
    fangjia("status")
    first = begin_a_run()
    second = start("run")
    finish(first)
    finish(second)
    assert_whole()
    assert query("SELECT status FROM runs") == [("completed",), ("completed",)]
    assert value("SELECT finished_at FROM runs WHERE id = 1") <= value(
        "SELECT started_at FROM runs WHERE id = 2"
    )
    assert value("SELECT COUNT(DISTINCT fingerprint) FROM runs") == 1
    same_numbers = (
        "SELECT COUNT(*) FROM (SELECT DISTINCT series_id, model, month, forecast, lo80 FROM forecasts)"
    )
    assert value(same_numbers) == SERIES * MODELS * MONTHS


def test_a_run_on_a_full_disk_stores_no_forecast_and_the_next_succeeds(site, monkeypatch):
    fangjia("run")
    next_month(site, monkeypatch)
    process = begin_a_run()
    wait_for(lambda: value("SELECT COUNT(*) FROM collections WHERE run_id = 2"), every=0.02)
    # From here no file can grow, as on a full disk.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    output = finish(process, status=1)
    assert "Traceback" not in output
    assert_whole()
    assert query("SELECT DISTINCT run_id FROM forecasts") == [(1,)]
    fangjia("run")
    assert query("SELECT DISTINCT run_id FROM latest_forecasts") == [(3,)]


def test_ctrl_c_while_prefect_starts_leaves_no_process_and_no_forecast(command, price_file):
    command("import", price_file)
    process = start("forecast", start_new_session=True)
    assert "Starting Prefect" in process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in finish(process, status=128 + signal.SIGINT)
    wait_for(lambda: not processes_of_this_home(), seconds=20)
    assert value("SELECT COUNT(*) FROM forecasts") == 0
