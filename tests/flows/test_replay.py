"""Months of unattended running, with everything that goes wrong in a year. `--long` plays 24 of them."""

import pandas as pd

from tests.flows.commands import fangjia, query, use_stand_in, value

HISTORY = "SELECT run_id, series_id, model, month, origin_value, forecast, lo80, hi95 FROM forecast_history"
YEARS = {
    2: "revision",
    5: "outage",
    8: "captcha",
    11: "expired",
    13: "backfill",
    16: "missed",
    20: "revision",
}
SHORT = {1: "outage captcha expired", 2: "missed", 3: "revision backfill"}
FAULTS = {
    "outage": {"nbs": "down", "eastmoney": "down"},
    "captcha": {"gotohui": "captcha"},
    "expired": {"baidu": "expired"},
}


def test_a_replay_loses_no_month_and_rewrites_no_forecast(site, monkeypatch, long):
    for name, secret in site.secrets.items():
        monkeypatch.setenv(name, secret)
    length, story = (24, YEARS) if long else (5, SHORT)
    months = pd.period_range("2026-08", periods=length, freq="M")
    forecasts = set()
    for index, month in enumerate(months):
        events = story.get(index, "").split()
        site.today = month.start_time.date().replace(day=21)
        site.faults = {name: fault for event in events for name, fault in FAULTS.get(event, {}).items()}
        if "revision" in events:
            site.revise("nbs", site.cities[0], str(month - 2), 98.8)
            site.revise("gotohui", site.cities[0], str(month - 4), 31234)
        if "backfill" in events:
            site.first_month.update(nbs="2021-03", gotohui="2021-03")
        if "missed" in events:
            continue
        use_stand_in(site, monkeypatch, baidu_keywords={"prices": ["房价"]}, baidu_areas=["全国"])
        fangjia("collect", "--catch-up", status=3 if site.faults else 0)
        earlier, forecasts = forecasts, set(query(HISTORY))
        assert earlier <= forecasts

    newest = str(months[-1] - 1)
    for source in ("nbs", "gotohui"):
        stored = (
            f"SELECT month, COUNT(*) FROM prices WHERE source = '{source}' AND provisional = 0 GROUP BY month"
        )
        counts = dict(query(stored))
        assert sorted(counts) == [str(month) for month in pd.period_range("2021-03", newest, freq="M")]
        assert len(set(counts.values())) == 1
    searched = {month for (month,) in query("SELECT month FROM signals WHERE kind = 'search'")}
    assert searched >= {str(month - 1) for month in months}
    assert value("SELECT COUNT(*) FROM prices WHERE value = 31234") == sum(
        "revision" in e for e in story.values()
    )
    assert query("SELECT DISTINCT origin FROM latest_forecasts") == [(newest,)]
    assert value(f"SELECT COUNT(*) FROM forecast_history WHERE month <= '{newest}' AND actual IS NULL") == 0
    assert value("SELECT COUNT(DISTINCT horizon) FROM track_record") == min(length - 1, 12)
    # The backfill moved every level of the index, and the forecasts are still scored on their changes.
    assert (
        value("SELECT MAX(mape) FROM track_record WHERE source = 'nbs' AND horizon = 1 AND model = 'naive'")
        < 2
    )
