import pandas as pd
import pytest

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.reader import read_file
from tests.ingest.files.saving import values
from tests.shared_data import DATA, needs_shared

pytestmark = needs_shared


def read(pattern, **hints):
    (path,) = DATA.glob(pattern)
    return read_file(path, Hints(**hints))


@pytest.mark.parametrize(
    ("pattern", "hints", "count", "key", "value"),
    [
        ("北京_2021.csv", {}, 23, "北京 new 2021-02", 54880),
        ("月度数据.csv", {}, 1548, "全国 货币(M1)供应量同比增长(%) 2021-04", 6.2),
        ("分省月度数据.csv", {}, 62, "河北 居民消费价格指数(上年同月=100) 2020-01", 105.1),
        ("工业增加值*.xls", {}, 63, "全国 工业增加值累计增长(%) 2020-02", -13.5),
        ("各省份*.csv", {"kind": "indicator", "name": "居住"}, 1488, "吉林省 居住 2016-10", 99.8),
        ("中原*.xlsx", {}, 576, "北京 2023-11", 58221),
        ("choice*.xlsx", {}, 8370, "全国 房地产开发投资完成额：住宅：累计值 2025-03", 15132.8),
        ("Metro*.csv", {}, 190077, "Chicago, IL 2000-02", 169416),
        ("RDC*.csv", {"column": "median_listing_price"}, 4539, "Alaska 2016-07", 289900),
        ("CSUSHPINSA.csv", {"city": "US"}, 302, "US 2025-02", 324.923),
        ("classic_monthly*", {}, 184, "United States homeowners insurance 2004-02", 89),
        ("classic_weekly*", {}, 180, "United States ozempic 2020-11", 3),
        ("time_series*", {}, 265, "US 与星共舞 2025-11", 98),
    ],
)
def test_files_as_people_saved_them(pattern, hints, count, key, value):
    found = values(read(f"as-saved/{pattern}", **hints))
    assert (len(found), found[key]) == (count, value)


@pytest.mark.parametrize(
    ("number", "hints", "count", "key", "value"),
    [
        ("01", {}, 24, "天津 resale mom 2023-06", 99.8),
        ("02", {"city": "US"}, 6, "US 2023-01", 200),
        (
            "03a",
            {"city": "武汉", "kind": "search", "column": ["房价", "公积金"]},
            12,
            "武汉 房价 2023-01",
            1200,
        ),
        ("03b", {"city": "武汉"}, 30, "武汉 2023-01", 15000),
        ("04", {"city": "武汉"}, 6, "武汉 resale mom 2023-01", 100.2),
        ("05", {}, 12, "Camden 2023-01", 801000),
        ("06", {"city": "武汉"}, 6, "武汉 2024-03", 10500),
        ("07", {"city": "杭州"}, 12, "杭州 甲苑(南区) 2023-01", 32000),
        ("08", {"city": "北京", "column": "单价(元/平)", "duplicates": "mean"}, 8, "北京 2023-04", 54400),
        ("08b", {"city": "杭州", "deals": True}, 8, "杭州 西湖 2023-01", 39135.8),
        ("08c", {"price": "8"}, 6, "北京 海淀 2023-01", 51000),
        ("10", {"kind": "price"}, 32, "北京 new mom 2023-01", 100.1),
        ("11", {"kind": "indicator"}, 6, "全国 Housing 2023-10", 1.5),
        ("12", {}, 30, "Detached 2024-03", 914000),
        ("12b", {"city": "香港"}, 27, "香港 2023-03", 163000),
        ("13", {"kind": "indicator", "name": "index"}, 24, "全国 index 2021-12", 147),
        ("14", {"city": "台北", "column": "平均數"}, 12, "台北 2023-01", 300_000),
        ("15", {"kind": "indicator"}, 6, "全国 總指數 2023-01", 104.2),
        ("16", {}, 1, "全国 房价 2023-01", 1000),
        ("17", {"kind": "search"}, 3, "全国 房价 2023-02", 200),
        ("18", {}, 12, "全国 CPI:当月同比 2023-01", 1.7),
        ("19", {}, 6, "全国 CPI_当期同比 2023-06", 0.5),
        ("20", {"city": "广州"}, 12, "广州 sector 1 new 2023-01", 29000),
        ("21", {"city": "广州"}, 24, "广州 买房 移动端 2023-01", 1500),
    ],
)
def test_hard_shapes(number, hints, count, key, value):
    found = values(read(f"failing/{number}-*", **hints))
    assert (len(found), found[key]) == (count, value)


@pytest.mark.parametrize(
    ("number", "hints", "message"),
    [
        ("02", {}, "which city"),
        ("03b", {}, "which city"),
        ("04", {}, "which city"),
        ("08", {"city": "北京"}, "single deals"),
        ("08c", {"kind": "price", "duplicates": "mean"}, "no headers"),
        ("09a", {}, "annual.*fangjia study"),
        ("09b", {}, "quarterly.*take them.$"),
        ("14", {"kind": "price"}, "which city"),
    ],
)
def test_hard_shapes_that_are_refused(number, hints, message):
    with pytest.raises(InputError, match=message):
        read(f"failing/{number}-*", **hints)


def test_a_sheet_of_an_index_beside_real_keywords(tmp_path):
    searches = pd.read_csv(DATA / "signals/search_guangzhou.csv")
    sheet = searches.pivot(index="date", columns="keyword", values="value").assign(指数=150, CPI=101)
    sheet.to_csv(tmp_path / "sheet.csv")
    price, search, indicator = read_file(tmp_path / "sheet.csv", Hints(price="指数", city="广州")).batches
    assert set(price.prices["value"]) == {150}
    assert set(search.signals["name"]) == set(searches["keyword"])
    assert set(indicator.signals["name"]) == {"CPI"}


def test_annual_prices_are_refused():
    with pytest.raises(InputError, match="annual"):
        read("as-saved/房价.csv")


@pytest.mark.parametrize("name", ["anjuke", "creprice"])
def test_every_price_keeps_its_series_and_its_spelling(name):
    reading = read(f"prices/{name}.csv")
    found = {
        (*reading.spellings[row.city, row.district, row.market][:2], row.month, row.value)
        for row in reading.batches[0].prices.itertuples()
    }
    written = pd.read_csv(DATA / "prices" / f"{name}.csv", keep_default_na=False)
    assert found == set(written.itertuples(index=False, name=None))


def test_a_saved_release_goes_to_its_sites_reader():
    reading = read("replies/nbs/release-2026-01.html")
    assert reading.summary[0].startswith("140 price series, 280 values, 2026-01 to 2026-01")
