from datetime import date
from pathlib import Path

from tests.flows.commands import crowd_with_namesakes, fangjia, query, use_stand_in, value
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
    fangjia("run")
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


def test_the_demo_keeps_to_a_home_of_its_own(home, monkeypatch, tmp_path):
    monkeypatch.setenv("FANGJIA_DATABASE_URL", f"sqlite:///{tmp_path / 'real.db'}")
    assert "simulated" in fangjia("demo", cwd=crowd_with_namesakes(tmp_path / "work"))
    assert [path.name for path in home.iterdir()] == ["demo"]
    assert not (tmp_path / "real.db").exists()
    monkeypatch.delenv("FANGJIA_DATABASE_URL")
    monkeypatch.setenv("FANGJIA_HOME", str(home / "demo"))
    assert query("SELECT DISTINCT source FROM latest_forecasts") == [("simulated",)]
    assert value("SELECT MAX(horizon) FROM track_record") == 6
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
