import pytest

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.reader import read_file
from tests.ingest.files.saving import read, save_book, save_text, values


def months(folder, dates, **hints):
    rows = " | ".join(f'北京,"{day}",{9000 + n}' for n, day in enumerate(dates))
    found = values(read(save_text(folder, f"city,date,price | {rows}"), **hints))
    return [key[-7:] for key in sorted(found, key=found.get)]


@pytest.mark.parametrize(
    "dates",
    [
        "2024-02|2024-03", "2024-02-29|2024-03-31",
        "2024/2/1|2024/3/1", "2024年2月|2024年03月份", "24年2月|24年3月",
        "2024年二月|2024年三月", "202402|202403", "202402.0|202403.0", "20240229|20240331", "2024.02|2024.03",
        "2024.2|2024.3", "2024M02|2024M03", "Feb-24|Mar-24", "24-Feb|24-Mar", "February 2024|March 2024",
        "1 Feb 2024|1-Mar-24", "Feb 1, 2024|March 1st, 2024", "02/2024|3/2024", "2/29/2024|3/31/2024",
        "29.02.2024|31.03.2024", "2024-02-01 00:00:00|2024-03-01T00:00:00+08:00",
        "2.02402E+05|2.024030000000000000e+05", "2.02402e+03|2.02403e+03",
        "45323|45352", "'2024-02|2024-03",
        "113年2月|民國113年3月", "113/02/01|113/03/01", "20240201T000000|2024.03.05 成交",
        "2024年1-2月|2024年3月", "２０２４－０２|2024-03 (p)",
    ],
)  # fmt: skip
def test_spellings_of_a_month(tmp_path, dates):
    assert months(tmp_path, dates.split("|")) == ["2024-02", "2024-03"]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ("2016.09 2016.1 2016.11", "2016-09 2016-10 2016-11"),
        ("2016.11 2016.1 2016.9", "2016-11 2016-10 2016-09"),
        ("2015.12 2016.1 2016.2 2016.9 2016.1", "2015-12 2016-01 2016-02 2016-09 2016-10"),
        ("2016.1 2016.10 2016.11", "2016-01 2016-10 2016-11"),
    ],
)
def test_october_that_lost_its_zero(tmp_path, dates, expected):
    assert months(tmp_path, dates.split()) == expected.split()


def test_october_in_a_workbook(tmp_path):
    path = save_book(tmp_path, {"a": [["城市", 2016.09, 2016.10, 2016.11], ["北京", 9001, 9002, 9003]]})
    assert values(read(path))["北京 2016-10"] == 9002


def test_the_order_of_day_and_month_is_asked_for(tmp_path):
    dates = ["01/02/2024", "01/03/2024"]
    with pytest.raises(InputError, match="--date-order dmy or --date-order mdy"):
        months(tmp_path, dates)
    assert months(tmp_path, dates, date_order="dmy") == ["2024-02", "2024-03"]


def test_first_days_over_two_years_show_their_order(tmp_path):
    assert months(tmp_path, ["12/1/2023", "1/1/2024", "2/1/2024"]) == ["2023-12", "2024-01", "2024-02"]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ("2021 2022 2023", "annual"),
        ("2021年 2022年", "annual"),
        ("2021-12-31 2022-12-31 2023-12-31", "annual"),
        ("2023Q1 2023Q2", "quarterly"),
        ("2023-03 2023-06 2023-09 2023-12", "quarterly"),
        ("2016.1 2016.5", "January or October"),
        ("13/01/2024 02/13/2024", "no one order"),
        ("1月 2月", "no year"),
        ("2031-01 2031-02", "not begun"),
    ],
)
def test_dates_that_are_refused(tmp_path, dates, message):
    with pytest.raises(InputError, match=message):
        months(tmp_path, dates.split())


def test_months_that_a_spreadsheet_rounded_are_the_cause_and_not_the_years_beside_them(tmp_path):
    path = save_text(tmp_path, "year,month,price | 2023,2.02E+05,9000 | 2024,2.02E+05,9100")
    with pytest.raises(InputError, match="In column month, 202000 is no date"):
        read(path, city="武汉")


def test_taiwans_years_of_two_digits(tmp_path):
    assert months(tmp_path, ["99年12月", "100年1月"]) == ["2010-12", "2011-01"]


@pytest.mark.parametrize(
    "content",
    [
        "years,months,price | 2023,12,9001 | 2024,1,9002 | 2024,2,9003",
        "year,month,price | 2023.0,12.0,9001 | 2024.0,1.0,9002 | 2024.0,2.0,9003",
        "year,month,price | 2023,1.2e+01,9001 | 2024,1.0e+00,9002 | 2.024e+03,2.0e+00,9003",
        ",,price | 2023,Dec,9001 | 2024,Jan,9002 | ,Feb,9003",
        "Year,Month,,price | 2023,,12,9001 | 2024,,1,9002 | ,,2,9003",
    ],
)
def test_year_and_month_apart(tmp_path, content):
    found = values(read(save_text(tmp_path, content), city="武汉"))
    assert found == {"武汉 2023-12": 9001, "武汉 2024-01": 9002, "武汉 2024-02": 9003}


@pytest.mark.parametrize("across", [False, True])
def test_figures_that_start_long_after_their_dates(tmp_path, across):
    dates = ["date", *(f"{2004 + n // 12}-{n % 12 + 1:02}" for n in range(241))]
    figures = ["starts", *[""] * 240, "7"]
    rows = [dates, figures] if across else zip(dates, figures, strict=True)
    path = save_text(tmp_path, " | ".join(map(",".join, rows)))
    assert values(read(path, kind="indicator", name="starts")) == {"全国 starts 2024-01": 7}


def test_a_row_for_each_month_with_its_days_across(tmp_path):
    header = ",".join(f"第{day}天" for day in range(1, 32))
    days = ",".join(map(str, range(1, 30)))
    path = save_text(tmp_path, f"关键词,起始时间,结束时间,{header} | 房价,2024-02-01,2024-02-29,{days},,")
    assert values(read(path)) == {"全国 房价 2024-02": 15}


@pytest.mark.parametrize(
    ("content", "period", "expected"),
    [
        ("年份,均价 | 2021,9001 | 2022,9002", 12, ["2021-12", "2022-12"]),
        (
            "date,price | 2020-01-01,9001 | 2021-01-01,9002 | 2022-01-01,9003",
            12,
            ["2020-12", "2021-12", "2022-12"],
        ),
        ("季度,均价 | 2022Q3,9001 | 2022Q4,9002", 3, ["2022-09", "2022-12"]),
        ("year,quarter,price | 2022,4,9001 | 2023,1,9002", 3, ["2022-12", "2023-03"]),
    ],
)
def test_years_and_quarters_are_dated_by_their_last_month(tmp_path, content, period, expected):
    path = save_text(tmp_path, content)
    reading = read_file(path, Hints(city="武汉"), monthly_only=False)
    assert (reading.months_per_period, list(reading.batches[0].prices["month"])) == (period, expected)
    with pytest.raises(InputError, match="`fangjia study`, `fangjia backtest` and the Python API"):
        read(path, city="武汉")


def test_subtotals_impossible_dates_and_the_future_are_named(tmp_path):
    path = save_text(
        tmp_path, "month,北京 | 2024-12,9000 | 2024年,9500 | 2024-13,9100 | 2025-06,9200 | 2025-07,9300"
    )
    reading = read(path)
    assert values(reading) == {"北京 2024-12": 9000, "北京 2025-06": 9200}
    assert "2 row(s) with no date, such as row 3 (2024年 9500), row 4 (2024-13 9100)" in reading.summary[2]
    assert "not begun, such as 北京 2025-07 (row 6)" in reading.summary[3]
