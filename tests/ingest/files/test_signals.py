import pandas as pd
import pytest

from ingest.errors import InputError
from tests.ingest.files.saving import read, save_text, values


@pytest.mark.parametrize(
    ("content", "kind", "lag", "expected"),
    [
        ("keyword,region,date,value | 房价,广州市,2024-01-01,0", "search", 1, {"广州 房价 2024-01": 0}),
        ("indicator,date,value | cpi,2024-01,-0.8", "indicator", 25, {"全国 cpi 2024-01": -0.8}),
        ("Kategori: Tümü |  | Ay,ev: (Türkiye) | 2024-01,<1", "search", 1, {"Türkiye ev 2024-01": 0.5}),
        ("指标名称,北京:CPI:当月同比 | 单位,% | 2024-01,(0.5)",
        "indicator", 25, {"北京 CPI:当月同比 2024-01": -0.5}),
        ("数据库：月度数据 | 指标,2024年2月,2024年1月 | M2(亿元),7,",
        "indicator", 25, {"全国 M2(亿元) 2024-02": 7}),
        (
            "指标：CPI | 地区,2024年1月 | 吉林,1 | 河北省,2 | 山西,3", "indicator", 25,
            {"吉林省 CPI 2024-01": 1, "河北 CPI 2024-01": 2, "山西 CPI 2024-01": 3},
        ),
        (
            "keyword,type,date,index | 买房,pc,2024-01,1 | 买房,wise,2024-01,2", "search", 1,
            {"全国 买房 pc 2024-01": 1, "全国 买房 wise 2024-01": 2},
        ),
        (
            "source,kind,name,region,month,value,provisional,known_on"
            " | baidu,search,房价,北京,2024-01,5,0,2024-02-01",
            "search", 1, {"北京 房价 2024-01": 5},
        ),
    ],
)  # fmt: skip
def test_the_kind_is_inferred(tmp_path, content, kind, lag, expected):
    reading = read(save_text(tmp_path, content))
    assert values(reading) == expected
    assert (set(reading.batches[0].signals["kind"]), reading.batches[0].lag_days) == ({kind}, lag)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("省份,月份,CPI | 广东省,2024-01,101", "data.csv"),
        ("月份,广东省CPI | 2024-01,101", "data.csv"),
        ("月份,广东:CPI | 2024-01,101", "data.csv"),
        ("地区：广东省 | 月份,CPI | 2024-01,101", "data.csv"),
        ("月份,CPI | 2024-01,101", "广东省月度数据.csv"),
    ],
)
def test_a_provinces_indicator_has_it_as_its_region(tmp_path, content, name):
    assert values(read(save_text(tmp_path, content, name))) == {"广东 CPI 2024-01": 101}


def test_the_whole_of_all_devices_is_the_one_signal(tmp_path):
    rows = " | ".join(f"['整体橱柜'],{row}" for row in ("all,2024-01,3", "pc,2024-01,1", "wise,2024-01,2"))
    assert values(read(save_text(tmp_path, f"keyword,type,date,index | {rows}"))) == {
        "全国 整体橱柜 2024-01": 3
    }


def test_a_keyword_is_not_taken_for_a_price(tmp_path):
    path = save_text(tmp_path, "area,time,房价,买房 | 北京,2024-01,2000,1000")
    with pytest.raises(InputError, match="--kind"):
        read(path)
    assert values(read(path, kind="search")) == {"北京 房价 2024-01": 2000, "北京 买房 2024-01": 1000}


def test_a_lone_series_takes_its_name_and_city_from_options(tmp_path):
    path = save_text(tmp_path, "date,value | 2024-01,3", name="starts.csv")
    assert values(read(path, kind="indicator")) == {"全国 starts 2024-01": 3}
    assert values(read(path, kind="indicator", name="开工", city="成都市")) == {"成都 开工 2024-01": 3}


def dated(folder, name, days, figures):
    rows = (f"{day:%Y-%m-%d},{figure}" for day, figure in zip(days, figures, strict=True))
    return save_text(folder, " | ".join([f"date,{name}", *rows]))


def test_days_become_means_and_an_unfinished_month_is_left_out(tmp_path):
    reading = read(dated(tmp_path, "a", pd.date_range("2024-02-01", "2024-03-02"), range(31)), kind="search")
    assert values(reading) == {"全国 a 2024-02": 14}
    assert "Left out 2024-03: the figures stop before its end." in reading.summary


def test_a_month_of_working_days_may_end_on_a_friday(tmp_path):
    days = pd.bdate_range("2024-03-01", "2024-03-31")
    assert values(read(dated(tmp_path, "a", days, [2] * 21), kind="indicator")) == {"全国 a 2024-03": 2}


def test_a_five_week_month_is_no_higher(tmp_path):
    path = dated(tmp_path, "a", pd.date_range("2023-01-01", periods=9, freq="7D"), [70] * 9)
    assert values(read(path, kind="search")) == {"全国 a 2023-01": 70, "全国 a 2023-02": 70}


def test_a_rate_holds_until_it_changes(tmp_path):
    days = pd.to_datetime(["2023-01-25", "2023-04-05", "2023-04-20"])
    reading = read(dated(tmp_path, "存款准备金率", days, [11, 10.5, 10]), kind="indicator")
    assert list(values(reading).values()) == [11, 11, 11, 10]


@pytest.mark.parametrize(
    ("name", "months", "published"),
    [("GDP", "2023-10 2023-11 2023-12", "2024-01-25"), ("预期上涨", "2024-01 2024-02 2024-03", "2024-01-09")],
)
def test_a_quarter_is_known_only_after_its_end(tmp_path, name, months, published):
    (batch,) = read(save_text(tmp_path, f"季度,{name} | 2023年第四季度,5"), kind="indicator").batches
    assert batch.signals[["month", "value", "published"]].to_numpy().tolist() == [
        [month, 5, published] for month in months.split()
    ]


def test_a_missing_january_is_not_zero(tmp_path):
    path = save_text(tmp_path, "指标,2023年12月,2024年1月,2024年2月 | 投资累计值,100,,16")
    assert values(read(path)) == {"全国 投资累计值 2023-12": 100, "全国 投资累计值 2024-02": 16}
