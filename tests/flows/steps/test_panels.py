from datetime import date

import numpy as np
import pandas as pd
import pytest

from flows.settings import Settings
from flows.steps.intake.quality import check_quality
from flows.steps.overdue import collection_overdue, refit_overdue
from flows.steps.panels import load_panels
from storage.database import reading, writing
from storage.runs import record_collection
from tests.storage.helpers import TODAY, prices, query, signals, start_run, store, store_forecast


@pytest.fixture
def engine():
    return Settings().database()


def monthly(start, values):
    return dict(
        zip(map(str, pd.period_range(start, periods=len(values), freq="M")), map(float, values), strict=True)
    )


def panel_of(engine, source="site"):
    with reading(engine) as connection:
        return load_panels(connection, [source], Settings(today=TODAY))[0]


@pytest.mark.parametrize(("lag_days", "seen"), [(20, [1, 2, 3]), (21, [np.nan, 1, 2])])
def test_a_signal_is_seen_only_if_it_was_out_by_the_day_of_the_refit(engine, lag_days, seen):
    store(engine, prices(monthly("2024-01", [100, 101, 102])), lag_days=15)
    store(engine, signals(monthly("2024-01", [1, 2, 3, 4])), "bank", lag_days=lag_days)
    np.testing.assert_array_equal(panel_of(engine).panel.signals.values, [seen])


def test_a_revised_price_keeps_the_cut_off_of_its_first_publication(engine):
    store(engine, prices({"2024-01": 100.0}))
    store(engine, prices({"2024-01": 101.0}))
    store(engine, signals({"2024-01": 1.0}), "bank", lag_days=25)
    panel = panel_of(engine).panel
    assert panel.prices.tolist() == [[101]]
    assert np.isnan(panel.signals.values).all()


def test_a_signal_that_stopped_is_not_carried_on_for_ever(engine):
    store(engine, prices(monthly("2023-01", [100] * 6)))
    store(engine, signals({"2023-01": 7.0}), "bank", lag_days=1)
    np.testing.assert_array_equal(panel_of(engine).panel.signals.values, [[7, 7, 7, 7, np.nan, np.nan]])


def test_january_of_a_year_to_date_series_waits_for_february(engine):
    store(engine, prices(monthly("2024-01", [100] * 3)))
    store(engine, signals({"2024-02": 20.0, "2024-03": 35.0}, name="sold_ytd"), "bureau", lag_days=1)
    np.testing.assert_array_equal(panel_of(engine).panel.signals.values, [[np.nan, 10, 15]])


def test_two_publishers_of_one_signal_stay_apart(engine):
    store(engine, prices({"2024-01": 100.0}))
    for source in ("bank", "file"):
        store(engine, signals({"2024-01": 1.0}), source)
    assert panel_of(engine).panel.signals.name.tolist() == ["m2 (bank)", "m2 (file)"]


def test_an_unfinished_month_is_never_an_origin(engine):
    store(engine, prices({"2024-04": 100.0, "2024-05": 101.0}), today=date(2024, 5, 9))
    assert panel_of(engine).panel.prices.tolist() == [[100]]


def test_each_quality_check_finds_its_fault_and_changes_nothing(engine):
    steady = 9000 + 10 * np.arange(30) + np.random.default_rng(0).normal(0, 9, 30).round()
    faults = {
        "fine": monthly("2021-01", steady),
        "spike": monthly("2021-01", np.where(np.arange(30) == 20, 20 * steady, steady)),
        "break": monthly("2021-01", np.where(np.arange(30) >= 20, 1.6 * steady, steady)),
        "gap": {month: price for month, price in monthly("2021-01", steady).items() if month != "2022-03"},
        "stale": monthly("2021-01", steady[:20]),
    }
    for name, values in faults.items():
        store(engine, prices(values, city=name))
    store(engine, prices(faults["fine"], city="thin sample", samples=[500] * 29 + [4]))
    store(engine, prices(monthly("2021-01", [100] * 30), "mom", city="yearly mismatch"))
    store(engine, prices({"2023-01": 100.4, "2023-02": 104.0}, "yoy", city="yearly mismatch"))
    store(engine, prices({"2023-01": 104.0}, "yoy", city="no level"))
    before = query(engine, "SELECT * FROM prices")
    check_quality(engine)
    found = query(engine, "SELECT city, problem FROM data_warnings ORDER BY city")
    assert found == [
        (name, name)
        for name in ("break", "gap", "no level", "spike", "stale", "thin sample", "yearly mismatch")
    ]
    assert query(engine, "SELECT * FROM prices") == before


@pytest.mark.parametrize(
    ("today", "newest", "overdue"),
    [
        ("2024-04-17", "2024-03", False),  # Out, but the refit's day has not come.
        ("2024-04-21", "2024-02", False),  # The release is late, so there is nothing to refit.
        ("2024-04-26", "2024-03", True),  # It came late.
        ("2024-06-10", "2024-04", True),  # The machine was off.
    ],
)
def test_an_overdue_refit_follows_from_the_tables(engine, today, newest, overdue):
    store(engine, prices({"2024-02": 100.0, newest: 100.0}))
    store_forecast(engine, "2024-02", 100.0, {"2024-03": 100.0})
    with reading(engine) as connection:
        assert refit_overdue(connection, Settings(today=today)) == overdue


def test_a_run_for_one_region_leaves_the_others_overdue(engine):
    for city in ("成都", "北京"):
        store(engine, prices({"2024-03": 100.0}, city=city))
    store_forecast(engine, "2024-03", 100.0, {"2024-04": 100.0})
    with reading(engine) as connection:
        assert refit_overdue(connection, Settings(today="2024-04-21"))


def test_a_collection_is_overdue_once_its_time_has_passed(engine):
    with writing(engine) as connection:
        record_collection(connection, start_run(connection), "nbs", "ok", "", "2024-04-17T10:31:00+08:00")
        assert not collection_overdue(connection, Settings(today="2024-04-17"))
        assert collection_overdue(connection, Settings(today="2024-04-19"))
