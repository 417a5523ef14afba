"""From the database to the models: a past origin sees what was known at its cut-off, and nothing else."""

import numpy as np
import pytest

from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.panel import month_number
from models.registry import build
from tests.flows.homes import Home, monthly, wandering

CITIES = ["北京", "上海", "成都"]


def seen(home, origin, source="site"):
    return home.panels(source)[0].panel.until(month_number(origin))


def test_an_index_read_as_of_april_does_not_hold_junes_revision():
    home = Home("2024-04-20")
    home.collect({"成都": monthly("2024-03", [101, 102, 103])}, measure="mom")
    april = home.panels()[0].panel.prices.tolist()
    home.today = "2024-06-20"
    home.collect({"成都": monthly("2024-05", [101, 90, 103, 100, 100])}, measure="mom")
    assert seen(home, "2024-05").prices[0, 1] == pytest.approx(90.9)
    assert seen(home, "2024-03").prices.tolist() == april
    home.today = "2024-04-20"
    assert home.panels()[0].panel.prices.tolist() == april


def test_a_signals_revision_is_seen_from_the_first_refit_after_it():
    home = Home("2024-02-20")
    home.collect_signal({"2024-01": 1.0})
    home.today = "2024-05-02"
    home.collect_signal({"2024-01": 9.0})
    home.today = "2024-06-20"
    home.collect({"成都": monthly("2024-05", [100] * 5)})
    januaries = [seen(home, f"2024-0{month}").signals.values[0, 0] for month in range(1, 6)]
    assert januaries == [1, 1, 1, 9, 9]


def test_a_series_own_last_month_sees_todays_corrections():
    home = Home()
    home.collect({"北京": monthly("2024-05", [100] * 6), "成都": monthly("2024-02", [100, 100, 900])})
    home.collect({"成都": {"2024-02": 101.0}})
    home.forecast()
    starts = "SELECT origin_value, forecast FROM latest_forecasts WHERE city = '成都' AND horizon = 1"
    assert home.query(starts) == [(101, pytest.approx(101))]


def test_a_price_that_was_missed_is_dated_by_its_arrival_and_a_backfill_by_its_lag():
    home = Home("2024-05-25")
    home.collect({"成都": {"2023-04": 100.0, "2024-04": 100.0}}, lag_days=14, last_read="2024-05-24")
    assert home.column("SELECT known_on FROM revisions ORDER BY month") == ["2023-05-14", "2024-05-25"]


def test_so_is_one_that_an_earlier_file_of_its_series_lacked():
    home = Home("2024-05-24")
    home.import_("a.csv", {"成都": monthly("2024-03", [9000, 9010])})
    home.today = "2024-05-25"
    home.import_("b.csv", {"成都": {"2024-04": 9020.0}, "北京": {"2024-04": 9000.0}})
    april = "SELECT city, known_on FROM revisions WHERE month = '2024-04'"
    assert dict(home.query(april)) == {"成都": "2024-05-25", "北京": "2024-05-15"}


@pytest.mark.parametrize(
    ("price_lag", "refit", "signal_lag", "in_time"),
    [(15, "0 11 20 * *", 20, True), (15, "0 11 20 * *", 21, False), (27, "0 11 20 * *", 27, True),
     (15, "0 11 25 * *", 25, True), (15, "0 11 * * *", 16, False)],
)  # fmt: skip
def test_the_cut_off_is_the_refit_or_the_prices_publication(price_lag, refit, signal_lag, in_time):
    home = Home(schedule={"refit": refit})
    home.collect({"成都": monthly("2024-03", [100] * 3)}, lag_days=price_lag)
    home.collect_signal(monthly("2024-03", [1, 2, 3]), lag_days=signal_lag)
    assert seen(home, "2024-02").signals.values[0, -1] == (2 if in_time else 1)


def test_an_official_month_waits_for_the_first_cut_off_after_its_release():
    home = Home()
    home.collect({"成都": monthly("2024-04", [100] * 4)})
    home.collect({"成都": monthly("2024-04", [101] * 6)}, "nbs", "mom", lag_days=25)
    for origin in ("2024-02", "2024-04"):
        assert seen(home, origin).official.last_months.tolist() == [month_number(origin) - 1]


def test_a_backtest_repeats_each_live_forecast_whatever_came_later():
    """Revisions of prices, signals and the official index, and a city that comes two months late."""
    levels = {city: monthly("2024-06", wandering(seed, 44)) for seed, city in enumerate(CITIES)}
    index = {
        city: monthly("2024-06", wandering(seed, 44, start=1000) / 1000 + 99)
        for seed, city in enumerate(CITIES)
    }
    rate = monthly("2024-06", np.roll(np.diff(np.log(wandering(0, 45))), -2))
    models, home, live = build(["damped", "recommended"], {}), Home(), {}

    def forecasts(origin):
        found = backtest(home.panels("site")[0].panel, [month_number(origin)], models, 3, Backend())
        return found.forecasts[["series", "forecast", "lo80", "hi95"]].to_numpy()

    def up_to(figures, origin):
        return {month: value for month, value in figures.items() if month <= origin}

    for origin, today in [("2024-03", "2024-04-20"), ("2024-04", "2024-05-20"), ("2024-06", "2024-07-20")]:
        last_read, home.today = (home.today if live else None), today
        if live:
            levels["北京"]["2024-01"] *= 1.03
            index["北京"]["2024-02"] += 1
            rate["2024-01"] += 0.05
        late = {"成都": "2024-03"} if origin == "2024-04" else {}
        home.collect(
            {city: up_to(levels[city], late.get(city, origin)) for city in CITIES}, last_read=last_read
        )
        home.collect({city: up_to(index[city], origin) for city in CITIES}, "nbs", "mom")
        home.collect_signal(up_to(rate, origin))
        live[origin] = forecasts(origin)

    assert [len(made) for made in live.values()] == [18, 12, 18]
    for origin, made in live.items():
        np.testing.assert_array_equal(forecasts(origin), made)
