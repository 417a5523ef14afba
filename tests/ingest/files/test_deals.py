from random import Random
from statistics import median

import pytest

from ingest.errors import InputError
from tests.ingest.files.saving import read, save_text, suggestions, values

# District, day, area and price per square metre.
DEALS = [
    ("海淀", "2024-01-03", 60, 50_000), ("海淀", "2024-01-11", 90, 52_000),
    ("海淀", "2024-01-11", 80, 90_000), ("朝阳", "2024-01-20", 100, 40_000),
    ("朝阳", "2024-02-02", 50, 41_000), ("朝阳", "2024-02-09", 70, 43_000),
]  # fmt: skip
MEDIANS = {
    "北京 海淀 2024-01": 52_000, "北京 朝阳 2024-01": 40_000, "北京 2024-01": 51_000,
    "北京 朝阳 2024-02": 42_000, "北京 2024-02": 42_000,
}  # fmt: skip


def listed(folder, header, row, deals=DEALS, name="data.csv"):
    rows = [
        row.format(n=n, where=where, day=day, area=area, unit=unit, yuan=area * unit, wan=area * unit / 1e4)
        for n, (where, day, area, unit) in enumerate(deals)
    ]
    return save_text(folder, " | ".join([header, *rows]), name)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("成交日期,区县,小区,面积,总价(万),单价(元/平)", "{day},{where},苑{n},{area},{wan},{unit}"),
        ("日期,区域,板块,户型,建筑面积,总价", "{day},{where}区,块{n},2室,{area}㎡,{wan}万"),
        ("挂牌时间,成交时间,区县,面积,挂牌价格(万),成交价", "2023-05-01,{day} 成交,{where},{area},999,{wan}"),
        ("签约日期,城区,套内面积,建筑面积,合同金额(元)", "{day} 09:1{n}:00,{where},1,{area},{yuan}"),
        (
            "tradeTime,district,totalPrice,price,square,communityAverage",
            "{day},{where},{wan},{unit},{area},5",
        ),
        ("单位：万元 | date,district,area,total_price", "{day},{where},{area},{wan}"),
        ("日期,区县,单价", "{day},{where},单价{unit}元/平米"),
    ],
)
def test_deals_are_recognised_and_give_monthly_medians(tmp_path, header, row):
    path = listed(tmp_path, header, row)
    with pytest.raises(InputError, match="single deals") as asked:
        read(path, city="北京")
    (answer,) = suggestions(asked.value)
    reading = read(path, **answer)
    assert values(reading) == MEDIANS
    prices = reading.batches[0].prices
    assert set(prices["unit"]) == {"yuan/m²"}
    assert prices.loc[prices["district"] == "", "samples"].tolist() == [4, 2]


def test_medians_of_a_long_list_with_gaps(tmp_path):
    random = Random(0)
    deals = [
        (
            random.choice(["海淀", "朝阳", ""]),
            f"2024-01-{random.randint(1, 28):02}",
            80,
            random.randint(30_000, 90_000),
        )
        for _ in range(700)
    ]
    path = listed(tmp_path, "日期,区县,面积,单价", "{day},{where},{area},{unit}", deals)
    path.write_text(path.read_text(encoding="utf-8") + "\n2024-01-05,海淀,80,暂无", encoding="utf-8")
    reading = read(path, city="北京", deals=True)
    assert values(reading) == {
        "北京 2024-01": median(unit for *_, unit in deals),
        **{f"北京 {name} 2024-01": median(d[3] for d in deals if d[0] == name) for name in ("海淀", "朝阳")},
    }
    assert "Left out 1 deal(s) with no usable 单价." in reading.summary


def test_square_feet_another_currency_and_a_chosen_region(tmp_path):
    path = save_text(tmp_path, "date,estate,sqft,price (USD) | 2024-01-05,Elm,1000,92903.04")
    reading = read(path, deals=True, region="estate", city="Austin")
    assert values(reading) == {"Austin Elm 2024-01": 1000, "Austin 2024-01": 1000}
    assert set(reading.batches[0].prices["unit"]) == {"USD/m²"}


def test_the_mean_is_of_the_deals_and_not_of_their_days(tmp_path):
    path = listed(tmp_path, "日期,区县,面积,单价", "{day},{where},{area},{unit}")
    assert values(read(path, city="北京", duplicates="mean"))["北京 海淀 2024-01"] == 64_000


@pytest.mark.parametrize(
    ("header", "row", "name", "message"),
    [
        ("日期,小区,总价", "{day},苑,{wan}", "data.csv", "a total price and an area"),
        ("日期,面积,价格", "{day},{area},5.{n}", "data.csv", "万元 or 万元/㎡"),
        ("日期,面积,价格", "{day},{area},500{n}", "租房.csv", "rents"),
        ("日期,面积,合同总价,计税总价", "{day},{area},{wan},{wan}", "data.csv", "Several columns"),
    ],
)
def test_deals_that_are_refused(tmp_path, header, row, name, message):
    with pytest.raises(InputError, match=message):
        read(listed(tmp_path, header, row, name=name), city="北京", deals=True)


def test_a_panel_of_estates_with_areas_sold_is_no_list_of_deals(tmp_path):
    rows = " | ".join(f"{name},2024-0{month},9000,900" for name in ("甲小区", "乙苑") for month in (1, 2))
    found = values(read(save_text(tmp_path, f"小区,月份,均价,成交面积 | {rows}"), city="武汉"))
    assert list(found) == [
        "武汉 甲小区 2024-01",
        "武汉 甲小区 2024-02",
        "武汉 乙苑 2024-01",
        "武汉 乙苑 2024-02",
    ]
