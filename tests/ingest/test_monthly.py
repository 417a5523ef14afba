import pandas as pd
import pytest

from ingest import monthly


def table(frame, *columns):
    return list(frame[list(columns)].itertuples(index=False, name=None))


def test_days_are_averaged_and_a_cut_off_month_is_unfinished():
    days = pd.DataFrame({"name": "a", "date": pd.date_range("2024-02-01", "2024-03-02"), "value": range(31)})
    means = monthly.mean_of_days(days, ["name"])
    assert table(means, "month", "value", "finished") == [("2024-02", 14, True), ("2024-03", 29.5, False)]


def test_a_week_counts_by_its_days_in_each_month():
    dates = pd.date_range("2023-01-01", periods=9, freq="7D")
    weeks = pd.DataFrame({"name": "a", "date": dates, "value": [10] * 4 + [41] + [10] * 4})
    means = monthly.mean_of_days(weeks, ["name"], days_each=7)
    assert means["value"].tolist() == pytest.approx([13, 10 + 31 * 4 / 28, 10])
    assert means["finished"].tolist() == [True, True, False]


def test_a_rate_holds_from_its_date_until_the_next_change():
    dates = ["2020-04-15", "2020-01-06", "2020-04-01", "2020-09-01"]
    changes = pd.DataFrame({"name": "a", "date": dates, "value": [1, 3, 2, 9]})
    rates = monthly.rate_in_force(changes, ["name"], through="2020-05")
    assert table(rates, "month", "value") == [
        ("2020-01", 3), ("2020-02", 3), ("2020-03", 3), ("2020-04", 1), ("2020-05", 1),
    ]  # fmt: skip


def test_a_survey_stands_for_the_quarter_that_it_asks_about():
    survey = pd.DataFrame({"month": ["2019-12"], "value": [26.5]})
    assert table(monthly.spread_quarters(survey, 9, ahead=1), "month", "value", "published") == [
        (month, 26.5, "2020-01-09") for month in ("2020-01", "2020-02", "2020-03")
    ]


def running(name, values):
    frame = pd.DataFrame({"name": name, "month": list(values), "value": list(values.values())})
    return frame.assign(published=(pd.PeriodIndex(frame["month"], freq="M").asfreq("D") + 15).astype(str))


def test_january_is_missing_until_february_is_known():
    totals = running(
        "投资:累计值", {"2022-11": 90, "2022-12": 100, "2023-02": 16, "2023-03": 27, "2023-05": 50}
    )
    assert table(monthly.undo_year_to_date(totals, ["name"]), "month", "value", "published") == [
        ("2022-12", 10, "2023-01-15"),
        ("2023-01", 8, "2023-03-15"),
        ("2023-02", 8, "2023-03-15"),
        ("2023-03", 11, "2023-04-15"),
    ]


def test_only_year_to_date_totals_are_differenced():
    values = {"2023-02": 5.0, "2023-03": 6.0}
    signals = pd.concat(
        [
            running("m2", values),
            running("fai_ytd_yoy_pct", values),
            running("sold_ytd", {"2023-01": 1} | values),
        ]
    )
    result = monthly.undo_year_to_date(signals, ["name"]).groupby("name")["value"].agg(list).to_dict()
    assert result == {"m2": [5, 6], "fai_ytd_yoy_pct": [5, 5, 6], "sold_ytd": [1, 4, 1]}
