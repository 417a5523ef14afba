"""The head of the overview, held to the views."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.flows.report.helpers import rows, run_forecast, texts, traces
from tests.flows.stored import add_prices, add_run, forecast, new_database

RISING = np.arange(9000, 9360, 10)


def signed(change, decimals=2):
    return f"{change:+.{decimals}f}%".replace("-", "−")


def of_all_new(engine, view):
    return pd.read_sql(f"SELECT * FROM {view} WHERE group_name = 'all' AND market = 'new'", engine)


def test_the_report_opens_with_the_figures_of_the_views(official, open_report):
    ahead = of_all_new(official, "group_forecasts").set_index("month")
    cycle, revision = (of_all_new(official, view).iloc[0] for view in ("market_cycle", "forecast_changes"))
    november, december, year = ahead.loc["2023-11"], ahead.loc["2023-12"], ahead.loc["2024-10"]
    page = open_report(official)

    expect(page.locator("h1")).to_contain_text(f"by Oct 2024: new-home prices down {-year.change_pct:.1f}%")
    in_a_year, year_end, rising, from_peak = texts(page, "#lead .figures div")[:4]
    bounds = f"80%: {signed(year.change_lo80)} to {signed(year.change_hi80)}"
    assert in_a_year == f"12 months, to Oct 2024 {signed(year.change_pct)} {bounds}"
    assert year_end.startswith(f"2023, Dec on Dec {signed(december.yoy - 100)}")
    counts = f"{november.rising:.0f} / 6 80%: {november.rising_lo80:.0f} to {november.rising_hi80:.0f}"
    assert rising == f"Cities rising in Nov 2023 {counts}"
    assert from_peak.startswith(f"From the peak {signed(cycle.from_peak_pct)} Peak in Oct 2022")
    assert traces(page, "#lead")[-1]["y"] == pytest.approx([100, *(100 + ahead.change_pct)])
    assert traces(page, "#rising")[-1]["y"] == pytest.approx([0, *ahead.rising], abs=1e-4)
    tiers = [f"{market} · Tier {tier}" for market in ("New", "Resale") for tier in (1, 2, 3)]
    assert texts(page, "#byGroup h3") == [*tiers, "New · loans", "Resale · loans"]

    parts = f"{signed(revision.surprise_pct)} {signed(revision.outlook_pct)} † {signed(revision.change_pct)}"
    assert rows(page, "#changes")[0].endswith(parts)
    expect(page.locator("#changes")).to_contain_text("† No forecast was stored last month")

    page.get_by_label("Horizon").select_option("36 months")
    furthest = pd.read_sql("SELECT MAX(change_pct) FROM latest_forecasts WHERE horizon = 36", official)
    assert texts(page, "#ranking td.chosen")[0] == signed(furthest.iat[0, 0])
    page.locator("#byGroup h3 a").first.click()
    expect(page).to_have_title("Tier 1 · New · Official 70-city index · House price outlook · 2024-01-20")
    assert traces(page, "#fan")[-1]["x"][-1] == "2026-10-01"
    assert rows(page, "#groupAccuracy .backtest")[0].startswith("1 month")


def test_changes_say_what_the_run_did_and_foreign_cities_have_no_tiers(tmp_path, open_report):
    engine = new_database(tmp_path)
    for last, prices in (("2023-09", RISING[:-3]), ("2023-12", RISING)):
        for city in ("Austin", "Boston", "Denver"):
            add_prices(engine, city, prices, last, source="zillow", market="", unit="USD")
        run_forecast(engine)
    page = open_report(run_forecast(engine, regions=["Austin"]))

    expect(page.locator("#changes")).to_contain_text("refitted 1 of 3 markets, 0 of them with new prices")
    expect(page.locator("#changes h2")).to_have_text("What changed since the last forecast")
    assert "(Sep 2023)" in rows(page, "#changes")[0]
    assert texts(page, "#byGroup tbody a") == ["All 3 cities"]


def test_one_old_series_leads_the_page_and_is_never_called_current(tmp_path, open_report):
    engine = new_database(tmp_path)
    add_run(engine, forecast(add_prices(engine, "成都", [100] * 24, last="2019-12"), 100, -1, "2019-12"))
    page = open_report(engine)

    assert texts(page, "h1") == ["An out-of-date forecast for Dec 2020: 成都 resale prices down 12.0%"]
    expect(page.locator("#lead .caveat")).to_contain_text("Its prices end in Dec 2019")
    assert traces(page, "#lead")[-1]["y"][-1] == 88
    expect(page.locator("#byGroup")).to_be_hidden()


def test_without_groups_the_headline_adds_up_chances_and_ranks_only_sound_forecasts(tmp_path, open_report):
    engine = new_database(tmp_path)
    falling = [forecast(add_prices(engine, f"Town {n}", [100] * 12), 100, -1) for n in range(10)]
    short, jumped = (forecast(add_prices(engine, city, [100, 100]), 100, 5) for city in ("阿坝", "成都"))
    short["fits"]["short_history"], jumped["fits"]["jump"] = 1, 1
    add_run(engine, *falling, short, jumped)
    page = open_report(engine)

    # All ten point down, each with a chance of 80%.
    assert texts(page, "h1") == ["About 8 of 10 markets are expected to fall in the 12 months from Dec 2023"]
    assert len(rows(page, "#ranking")) == 10
    assert texts(page, "#unranked .tag") == ["Short history", "Odd last price"]
