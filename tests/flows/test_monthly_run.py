import json
import logging
import os
import subprocess
from datetime import date
from pathlib import Path

from tests.flows.commands import (
    crowd_with_namesakes,
    fangjia,
    prefect_query,
    query,
    start,
    use_stand_in,
    value,
)
from tests.shared_data import DATA, needs_shared

FIRST_RUN = """
    SELECT series_id, model, origin, month, forecast, lo80, hi95 FROM forecast_history
    WHERE run_id = 1 ORDER BY series_id, model, month"""
NEW_ROWS = """
    SELECT DISTINCT source, month FROM revisions
    WHERE stored_on = '2026-09-20' AND kind = 'price' AND provisional = 0 ORDER BY source, month"""


def test_two_months_from_an_empty_database(site, monkeypatch, tmp_path, home):
    output = fangjia("run", cwd=crowd_with_namesakes(tmp_path / "work"))
    assert "baidu skipped" in output
    assert Path(output.split("Report: ")[1].strip()).stat().st_size
    latest = "SELECT source, origin, COUNT(*) FROM latest_forecasts GROUP BY source, origin ORDER BY source"
    assert query(latest) == [("gotohui", "2026-07", 12 * 12), ("nbs", "2026-07", 6 * 12)]
    assert value("SELECT COUNT(DISTINCT model) FROM forecast_history") == 7
    assert value("SELECT MIN(lo95 < lo80 AND lo80 < hi80 AND hi80 < hi95) FROM latest_forecasts") == 1
    first_run = query(FIRST_RUN)

    site.today = date(2026, 9, 20)
    site.revise("nbs", site.cities[0], "2026-07", 98.7)
    use_stand_in(site, monkeypatch)
    prefect_query("UPDATE flow_run SET end_time = datetime('now', '-91 days')")
    fangjia("run")
    for history in ("flow_run", "artifact", "(SELECT DISTINCT flow_run_id FROM log)"):
        assert prefect_query(f"SELECT COUNT(*) FROM {history}") == [(1,)]
    assert query(NEW_ROWS) == [("gotohui", "2026-08"), ("nbs", "2026-07"), ("nbs", "2026-08")]
    revised = (
        "SELECT value FROM revisions WHERE source = 'nbs' AND month = '2026-07' AND stored_on > '2026-09'"
    )
    assert query(revised) == [(98.7,)]
    assert query(FIRST_RUN) == first_run
    assert query("SELECT DISTINCT origin FROM latest_forecasts") == [("2026-08",)]
    assert query("SELECT DISTINCT horizon, forecasts FROM track_record") == [(1, 1)]


def test_a_failed_source_is_named_and_the_rest_go_on(site, monkeypatch, home, webhook):
    site.faults.update(gotohui="layout", baidu="expired")
    for name, secret in site.secrets.items():
        monkeypatch.setenv(name, secret)
    output = fangjia("run", "--model", "naive", status=3)
    assert "gotohui failed" in output
    assert "baidu failed" in output
    assert query("SELECT DISTINCT source FROM latest_forecasts") == [("nbs",)]
    assert "全新改版" in (home / "replies" / "run-1-gotohui.txt").read_text()
    assert [(message["status"], "gotohui" in message["text"]) for message in webhook] == [("partial", True)]
    assert "gotohui failed" in fangjia("status")
    assert dict(prefect_query("SELECT name, state_name FROM task_run WHERE name LIKE 'collect%'")) == {
        "collect nbs": "Completed",
        "collect eastmoney": "Completed",
        "collect gotohui": "Failed",
        "collect baidu": "Failed",
    }
    assert prefect_query("SELECT level FROM log WHERE message LIKE 'gotohui failed%'") == [(logging.ERROR,)]
    assert prefect_query("SELECT level FROM log WHERE message LIKE 'Forecasting%'") == [(logging.INFO,)]
    everything = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    everything += f"{output}{webhook}".encode()
    assert not [secret for secret in [*site.secrets.values(), "hush-hush"] if secret.encode() in everything]


def test_a_source_that_has_stopped_publishing_is_stale(site, monkeypatch):
    monkeypatch.setenv("FANGJIA_TODAY", "2027-01-05")
    assert "its newest month is still 2026-07" in fangjia("collect", "nbs", status=3)
    assert query("SELECT source, status FROM source_health") == [("nbs", "stale")]


def test_with_no_site_and_nothing_stored_it_points_to_demo_and_import(site):
    site.faults.update(dict.fromkeys(site.urls, "down"))
    output = fangjia("run", status=1)
    assert "fangjia demo" in output
    assert "fangjia import" in output
    assert query("SELECT status FROM runs") == [("failed",)]
    assert prefect_query("SELECT state_name FROM task_run WHERE name LIKE 'forecast%'") == [("Failed",)]


def test_a_run_that_errs_still_has_its_summary(site):
    process = start("run", "--source", "nbs,gotohui", "--region", "成督", stderr=subprocess.PIPE)
    summary, errors = process.communicate()
    assert process.returncode == 2
    assert summary.startswith(
        "Run 1 failed.\nProblem: No stored region is called 成督. The nearest are: 成都"
    )
    assert "nbs: " in summary
    assert "collect.cities" not in summary + errors
    assert query("SELECT source, status FROM source_health") == [("nbs", "ok")]
    assert "成督" in json.loads(prefect_query("SELECT data FROM artifact")[0][0])


def test_catching_up_keeps_to_the_regions_asked_for_in_a_home_of_any_name(site, monkeypatch, tmp_path):
    monkeypatch.setenv("FANGJIA_HOME", str(tmp_path / "odd" / "why? 100% $home"))
    monkeypatch.setenv("FANGJIA_MODELS", '["naive"]')
    fangjia("collect", "nbs", "--catch-up", "--region", "beijing")
    assert query("SELECT DISTINCT city FROM latest_forecasts") == [("北京",)]
    assert [path.name for path in (tmp_path / "odd").iterdir()] == ["why? 100% $home"]


def test_the_demo_keeps_to_a_home_of_its_own(home, monkeypatch, tmp_path, proxy):
    monkeypatch.setenv("FANGJIA_DATABASE_URL", f"sqlite:///{tmp_path / 'real.db'}")
    proxied = os.environ | dict.fromkeys(("all_proxy", "http_proxy"), proxy)
    assert "simulated" in fangjia("demo", cwd=crowd_with_namesakes(tmp_path / "work"), env=proxied)
    assert [path.name for path in home.iterdir()] == ["demo"]
    assert not (tmp_path / "real.db").exists()
    monkeypatch.delenv("FANGJIA_DATABASE_URL")
    monkeypatch.setenv("FANGJIA_HOME", str(home / "demo"))
    assert query("SELECT DISTINCT source FROM latest_forecasts") == [("simulated",)]
    assert value("SELECT MAX(horizon) FROM track_record") == 6
    assert ("loans",) in query("SELECT DISTINCT group_name FROM group_forecasts")
    explained = fangjia("explain", "chengdu")
    assert "Weights" in explained
    assert "买房" in explained


@needs_shared
def test_the_official_index_with_real_signals():
    fangjia("import", DATA / "prices/nbs70.csv", "--source", "nbs")
    fangjia("import", DATA / "signals/macro.csv", "--kind", "indicator")
    fangjia("import", DATA / "signals/search_guangzhou.csv", "--kind", "search")
    fangjia("forecast")
    assert query("SELECT origin, COUNT(*) FROM latest_forecasts GROUP BY origin") == [("2023-12", 140 * 12)]
    assert {("mkfgm",), ("wmgm",), ("svr",)} <= set(query("SELECT DISTINCT model FROM forecast_history"))
    keywords = "SELECT city, COUNT(DISTINCT name) FROM selected_features WHERE kind = 'search' GROUP BY city"
    assert query(keywords) == [("广州", 29)]


@needs_shared
def test_every_uncleaned_series_gets_a_forecast_or_a_reason(long):
    for name in ["creprice", "anjuke"] if long else ["creprice"]:
        fangjia("import", DATA / f"prices/{name}.csv", "--source", name)
    fangjia("forecast")
    unanswered = """
        SELECT DISTINCT series_id FROM prices WHERE series_id NOT IN (SELECT series_id FROM latest_forecasts)
        AND series_id NOT IN (
            SELECT series_id FROM model_outcomes WHERE model = 'recommended' AND reason <> '')"""
    assert query(unanswered) == []
    assert value("SELECT MIN(lo95) FROM forecast_history") > 0
