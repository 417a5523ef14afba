from datetime import date

import pandas as pd
import pytest

from storage.database import reading, writing
from storage.figures.history import known_by
from storage.figures.imports import withdraw
from storage.figures.revisions import Changes, ConflictError
from tests.storage.helpers import NOW, prices, query, signals, store

PRICES = "SELECT month, value FROM prices ORDER BY month"


def known(engine, day):
    with reading(engine) as connection:
        rows = known_by(connection, date.fromisoformat(day))
    return dict(zip(rows["month"], rows["value"], strict=True))


def take_back(engine, import_id):
    with writing(engine) as connection:
        return withdraw(connection, import_id, NOW)


def test_storing_the_same_data_twice_changes_nothing(engine):
    frame = prices({"2024-01": 9000.0, "2024-02": 9100.5})
    assert store(engine, frame).added == 2
    before = query(engine, "SELECT * FROM revisions")
    assert store(engine, frame) == Changes()
    assert query(engine, "SELECT * FROM revisions") == before


def test_history_is_dated_by_its_lag_and_a_correction_by_its_arrival(engine):
    store(engine, prices({"2024-01": 9000.0, "2024-02": 9100.0}))
    assert store(engine, prices({"2024-01": 9050.0}), today=date(2024, 7, 1)).revised == 1
    assert known(engine, "2024-02-14") == {}
    assert known(engine, "2024-02-15") == {"2024-01": 9000}
    assert known(engine, "2024-06-30") == {"2024-01": 9000, "2024-02": 9100}
    assert known(engine, "2024-07-01") == {"2024-01": 9050, "2024-02": 9100}
    assert query(engine, PRICES) == [("2024-01", 9050), ("2024-02", 9100)]


def test_a_stated_day_of_publication_beats_the_lag(engine):
    store(engine, signals({"2024-01": 1.0, "2024-02": 2.0}, published=["2024-01-20", None]))
    assert query(engine, "SELECT known_on FROM signals ORDER BY month") == [("2024-01-20",), ("2024-03-15",)]


def test_a_signal_that_missed_its_day_is_dated_by_its_arrival(engine):
    store(engine, signals({"2020-01": 1.0, "2024-05": 2.0}), last_read=date(2024, 6, 18))
    assert query(engine, "SELECT known_on FROM signals ORDER BY month") == [("2020-02-15",), ("2024-06-20",)]


def test_a_shorter_history_takes_nothing_away(engine):
    store(engine, prices({"2024-01": 9000.0, "2024-02": 9100.0}))
    store(engine, prices({"2024-03": 9200.0}))
    assert len(query(engine, PRICES)) == 3


def test_the_current_month_is_provisional_until_read_after_its_end(engine):
    june = prices({"2024-06": 9000.0})
    store(engine, june)
    assert query(engine, "SELECT provisional FROM prices") == [(1,)]
    assert query(engine, "SELECT newest_month FROM source_health") == [(None,)]
    assert store(engine, june, today=date(2024, 7, 2), may_revise=False).added == 1
    assert query(engine, "SELECT provisional FROM prices") == [(0,)]


def test_an_old_saved_page_does_not_replace_a_finished_month(engine):
    store(engine, prices({"2024-03": 9000.0}))
    store(engine, prices({"2024-02": 8900.0, "2024-03": 8950.0}), saved_on=date(2024, 3, 9), may_revise=False)
    store(engine, prices({"2024-04": 9100.0}, provisional=True))
    stored = query(engine, "SELECT value, provisional FROM prices ORDER BY month")
    assert stored == [(8900, 0), (9000, 0), (9100, 1)]


@pytest.mark.parametrize("routes", [("eastmoney", "release"), ("release", "eastmoney")])
def test_the_release_page_wins_in_either_order(engine, routes):
    for route in routes:
        store(engine, prices({"2024-01": 101.0 if route == "release" else 99.0}, "mom"), "nbs", route)
    assert query(engine, PRICES) == [("2024-01", 101)]


def test_a_release_that_agrees_still_wins_later(engine):
    for route, value in [("eastmoney", 101.0), ("release", 101.0), ("eastmoney", 99.0)]:
        changes = store(engine, prices({"2024-01": value}, "mom"), "nbs", route)
    assert (changes.overruled, query(engine, PRICES)) == (1, [("2024-01", 101)])


def test_two_publishers_stay_two_series(engine):
    store(engine, prices({"2024-01": 9000.0}), "one")
    store(engine, prices({"2024-01": 7000.0}), "other")
    assert query(engine, "SELECT source, value FROM prices ORDER BY source") == [
        ("one", 9000),
        ("other", 7000),
    ]


def test_an_import_asks_before_it_changes_a_value(engine):
    store(engine, prices({"2024-01": 9000.0}))
    with pytest.raises(ConflictError, match=r"成都 2024-01 from 9000 to 9001\. Add --revise"):
        store(engine, prices({"2024-01": 9001.0, "2024-02": 9100.0}), may_revise=False)
    assert query(engine, PRICES) == [("2024-01", 9000)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (prices({"2024-01": 9000.0}), prices({"2024-02": 100.1}, "mom")),
        (prices({"2024-01": 9000.0}, unit=""), prices({"2024-02": 100.1}, "mom")),
        (prices({"2024-01": 100.1}, "mom"), prices({"2024-02": 135.0}, unit="index")),
        (prices({"2024-01": 9000.0}), prices({"2024-02": 1300.0}, unit="USD")),
    ],
)
def test_figures_of_another_unit_are_not_spliced_on(engine, first, second):
    store(engine, first)
    with pytest.raises(ConflictError, match="another --source"):
        store(engine, second)


def test_withdrawing_a_revision_brings_the_old_value_back(engine):
    store(engine, prices({"2024-01": 101.0}, "mom"), file="a.csv")
    store(engine, prices({"2024-01": 110.0, "2024-02": 110.0}, "mom"), file="b.csv")
    assert take_back(engine, 2) == 2
    assert query(engine, PRICES) == [("2024-01", 101)]
    with pytest.raises(ConflictError, match="no import 2"):
        take_back(engine, 2)


@pytest.mark.parametrize("later_file", ["b.csv", None])
def test_withdrawing_keeps_what_also_came_another_way(engine, later_file):
    store(engine, prices({"2023-12": 1.0, "2024-01": 9000.0}), file="a.csv")
    store(engine, prices({"2024-01": 9000.0, "2024-02": 9100.0}), file=later_file)
    take_back(engine, 1)
    assert query(engine, PRICES) == [("2024-01", 9000), ("2024-02", 9100)]


def test_a_withdrawn_series_can_return_in_another_unit(engine):
    store(engine, prices({"2024-01": 1.0}, unit="USD"), file="a.csv")
    take_back(engine, 1)
    assert query(engine, "SELECT * FROM source_health") == []
    store(engine, prices({"2024-01": 9000.0}), file="b.csv")
    assert query(engine, "SELECT unit FROM prices") == [("yuan/m²",)]


def test_names_that_look_like_sql_are_stored_as_written(engine):
    names = ["x'); DROP TABLE series; --", "100% :sure %s ?"]
    store(engine, pd.concat([prices({"2024-01": 9000.0}, city=name) for name in names]))
    assert {city for (city,) in query(engine, "SELECT city FROM prices")} == set(names)
