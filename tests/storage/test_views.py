import pytest

from storage.database import writing
from storage.figures.imports import withdraw
from storage.runs import record_collection
from tests.storage.helpers import NOW, prices, query, start_run, store, store_forecast


def test_the_newest_run_is_latest_and_the_older_stays_in_history(engine):
    store(engine, prices({"2024-01": 100.0, "2024-02": 104.0}))
    store_forecast(engine, "2024-01", 100.0, {"2024-02": 102.0})
    store_forecast(engine, "2024-02", 104.0, {"2024-03": 130.0})
    assert query(engine, "SELECT origin, change_pct FROM latest_forecasts") == [("2024-02", 25)]
    assert query(engine, "SELECT forecast, actual FROM forecast_history ORDER BY run_id") == [
        (102, 104),
        (130, None),
    ]
    assert query(engine, "SELECT run_id, vs_naive FROM model_scores") == [(2, 0.5)]


def test_a_backfill_rescales_the_index_but_not_the_score(engine):
    store(engine, prices({"2024-01": 100.0}, "mom"))
    store_forecast(engine, "2024-01", 100.0, {"2024-02": 102.0})
    store(engine, prices({"2023-12": 150.0, "2024-02": 101.0}, "mom"))
    assert query(engine, "SELECT value FROM prices WHERE month = '2024-02'") == [(151.5,)]
    assert query(engine, "SELECT actual FROM forecast_history") == [(pytest.approx(101),)]


def test_a_forecast_is_not_scored_across_two_chains(engine):
    store(engine, prices({"2024-01": 100.0, "2024-03": 101.0}, "mom"))
    store_forecast(engine, "2024-01", 100.0, {"2024-02": 102.0, "2024-03": 103.0})
    assert query(engine, "SELECT actual FROM forecast_history") == [(None,), (None,)]


def test_the_track_record_counts_the_first_forecast_from_each_origin(engine):
    store(engine, prices({"2024-04": 96.0, "2024-05": 100.0, "2024-06": 50.0}))
    store_forecast(engine, "2024-04", 96.0, {"2024-05": 102.0, "2024-06": 103.0})
    store_forecast(engine, "2024-04", 96.0, {"2024-05": 100.0})
    record = query(
        engine, "SELECT horizon, forecasts, mape, naive_mape, coverage80, coverage95 FROM track_record"
    )
    assert record == [(1, 1, pytest.approx(2), pytest.approx(4), 0, 1)]


def test_the_track_record_grows_by_the_month_and_follows_a_revision(engine):
    record = "SELECT forecasts, mape, naive_mape, coverage80 FROM track_record"
    store(engine, prices({"2024-01": 100.0}))
    store_forecast(engine, "2024-01", 100.0, {"2024-02": 104.0})
    store(engine, prices({"2024-02": 100.0}))
    store_forecast(engine, "2024-02", 100.0, {"2024-03": 125.0})
    store(engine, prices({"2024-03": 125.0}))
    assert query(engine, record) == [pytest.approx((2, 2, 10, 0.5))]
    store(engine, prices({"2024-03": 100.0}))
    assert query(engine, record) == [pytest.approx((2, 14.5, 0, 0))]


def test_a_forecast_from_withdrawn_prices_is_no_longer_current(engine):
    store(engine, prices({"2024-01": 100.0}, unit="USD"), file="wrong.csv")
    store_forecast(engine, "2024-01", 100.0, {"2024-02": 102.0})
    with writing(engine) as connection:
        withdraw(connection, 1, NOW)
    assert query(engine, "SELECT * FROM latest_forecasts") == []
    store(engine, prices({"2024-01": 700.0, "2024-02": 710.0}), file="right.csv")
    assert query(engine, "SELECT * FROM latest_forecasts") == []
    assert query(engine, "SELECT forecast, actual, unit FROM forecast_history") == [(102, None, "USD")]


def test_source_health_keeps_the_last_success_beside_the_last_error(engine):
    store(engine, prices({"2024-04": 100.0}))
    with writing(engine) as connection:
        for status, message, day in [("ok", "1 new", "2024-05-20"), ("failed", "A captcha.", "2024-06-20")]:
            record_collection(connection, start_run(connection), "site", status, message, day)
    health = query(engine, "SELECT newest_month, last_success, last_error, status FROM source_health")
    assert health == [("2024-04", "2024-05-20", "A captcha.", "failed")]
