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
