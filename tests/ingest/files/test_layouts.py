"""The same figures, laid out in the ways that people lay them out."""

import os
from datetime import date, datetime

import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.errors import InputError
from ingest.files.reader import file_name
from tests.ingest.files.saving import read, save_book, save_text, values

TWO_CITIES = {"北京 2024-01": 60100, "北京 2024-02": 60200, "上海 2024-01": 50100, "上海 2024-02": 50200}
TWO_MARKETS = {
    "北京 new 2024-01": 60100, "北京 new 2024-02": 60200,
    "北京 resale 2024-01": 50100, "北京 resale 2024-02": 50200,
}  # fmt: skip
TWO_DISTRICTS = {
    "北京 朝阳 2024-01": 60100, "北京 朝阳 2024-02": 60200,
    "北京 海淀 2024-01": 50100, "北京 海淀 2024-02": 50200,
}  # fmt: skip
LONG = "北京,2024-01,60100 | 北京,2024-02,60200 | 上海,2024-01,50100 | 上海,2024-02,50200"
DOWN = "2024-01,60100,50100 | 2024-02,60200,50200"


@pytest.mark.parametrize(
    "content",
    [
        f"city,month,price | {LONG}",
        f"城市,月份,均价(元/㎡) | {LONG} | 合计,,220600 | 数据来源：某网站",
        f"Prices |  | Exported:,2025-03-04 | Source:,a site |  | City ,DATE,Value | ,,yuan/m2 | {LONG}",
        f"地点,何时,价格 | {LONG}",
        LONG,
        f"month,北京市,Shanghai | {DOWN} | Total,120300,100300",
        f",北京,上海 | {DOWN}",
        f"月份,<b>北京</b>,<a href=x>上海</a> | {DOWN}",
        f"房价 | ,北京,上海 | ,CN110000,CN310000 | {DOWN}",
        f"月份,北京均價(元/㎡)-某研究所,上海均價(元/㎡)-某研究所 | {DOWN}",
        "月份,北京,,上海, | ,均价,环比,均价,环比 | 2024-01,60100,1%,50100,2% | 2024-02,60200,1%,50200,2%",
        "unique_id,ds,y | " + LONG,
        f"日期,北京均价,上海均价 | {DOWN}",
        "指标名称,百城住宅价格:北京,百城住宅价格:上海 | 频率,月,月"
        f" | 单位,元/平方米,元/平方米 | 更新时间,2025-01-02,2025-01-03 | {DOWN}",
        "国家,中国,中国 | 指标名称,中国:北京:样本住宅平均价格,中国:上海:样本住宅平均价格"
        f" | 来源,甲,乙 | {DOWN}",
        "month,北京,上海,平均 | 2024-01,60100,50100,55100 | 2024-02,60200,50200,55200",
        "城市,2024年2月,2024年1月,平均 | 北京,60200,60100,60150"
        " | 上海,50200,50100,50150 | 合计,110400,110200,110300",
        "202401,202402,id,city | 60100,60200,7,北京 | 50100,50200,9,上海",
        "城市,2024年1月,2月 | 北京,60100,60200 | 上海,50100,50200",
        "城市,2024年, | ,1月,2月 | 北京,60100,60200 | 上海,50100,50200",
        "2024年房价 | 城市,1月,2月 | 北京,60100,60200 | 上海,50100,50200",
        "city,year,Jan,Feb | 北京,2024,60100,60200 | 上海,2024,50100,50200",
        "年,月,北京,上海 | 2024,1,60100,50100 | 2024,2,60200,50200",
        "city,month,price | 北京,2024-01,60100 | ,2024-02,60200 | 上海,2024-01,50100 | ,2024-02,50200",
        "省份,城市,日期,房价,环比,成交量,备注"
        " | 北京,北京,2024-01,60100,1%,7,a | 北京,北京,2024-02,60200,1%,8,b"
        " | 上海,上海,2024-01,50100,1%,9,c | 上海,上海,2024-02,50200,1%,7,d",
        "city,month,price | 北京,2024-01,60100 | 北京市,2024-02,60200"
        " | city,month,price | 上海,2024-01,50100 | 上海,2024-02,50200",
        "month,北京(万元/㎡),上海(万元/㎡) | 2024-01,6.01,5.01 | 2024-02,6.02,5.02",
        "单位：万元/平方米 | month,北京,上海 | 2024-01,6.01,5.01万 | 2024-02,6.02,50200元/㎡",
        'month,北京,上海 | 2024-01,"60,100",¥50100 | 2024-02,６０２００,5.02e4',
        "sep=; | month;北京;上海 | 2024-01;60.100,0;50.100 | 2024-02;60 200;50200",
        "month\t北京\t上海 | 2024-01\t60,100\t50,100 | 2024-02\t60,200\t50,200",
        "month，北京，上海 | 2024-01，60100，50100 | 2024-02，60200，50200",
    ],
)
def test_two_cities(tmp_path, content):
    reading = read(save_text(tmp_path, content))
    assert values(reading) == TWO_CITIES
    assert set(reading.batches[0].prices["unit"]) == {"yuan/m²"}


@pytest.mark.parametrize(
    "content",
    [
        f"月份,北京新房均价,北京二手房均价 | {DOWN}",
        f"北京市住宅均价 | 月份,新房,二手房 | {DOWN}",
        f",北京,北京 | 月份,新房,二手房 | {DOWN}",
        f"月份,北京, | ,新房,二手房 | {DOWN}",
        "城市,类型,2024-01,2024-02 | 北京,新建商品住宅,60100,60200 | ,二手住宅,50100,50200 | ,租金,90,91",
        "城市,2024-01,2024-01,2024-02,2024-02 | ,新房,二手房,新房,二手房 | 北京,60100,50100,60200,50200",
        "城市,2024-01,,2024-02, | ,新房,二手房,新房,二手房 | 北京,60100,50100,60200,50200",
        "city,month,new_price,resale_price | 北京,2024-01,60100,50100 | 北京,2024-02,60200,50200",
    ],
)
def test_two_markets(tmp_path, content):
    assert values(read(save_text(tmp_path, content))) == TWO_MARKETS


@pytest.mark.parametrize(
    ("content", "hints"),
    [
        (f"月份,朝阳区,海淀区 | {DOWN}", {"city": "beijing"}),
        (f"月份,朝阳,海淀 | {DOWN}", {"city": "北京"}),
        (f"北京各区房价 | 月份,朝阳区,海淀区 | {DOWN}", {}),
        (f"月份,北京市朝阳区,北京/海淀 | {DOWN}", {}),
        (f"月份,成交均价:北京:朝阳区,成交均价:北京:海淀区 | {DOWN}", {}),
        ("区域,2024-01,2024-02 | 朝阳区,60100,60200 | 海淀区,50100,50200", {"city": "北京"}),
        ("城市,区域,2024-01,2024-02 | 北京,朝阳,60100,60200 | 北京,海淀,50100,50200", {}),
        ("district,2024-01,2024-02 | 朝阳,60100,60200 | 海淀,50100,50200", {"city": "北京"}),
        ("城市,月份,朝阳,海淀 | 北京,2024-01,60100,50100 | 北京,2024-02,60200,50200", {}),
    ],
)
def test_two_districts(tmp_path, content, hints):
    assert values(read(save_text(tmp_path, content), **hints)) == TWO_DISTRICTS


def test_years_across_and_months_down(tmp_path):
    path = save_text(tmp_path, "月份,2023年,2024年 | 1月,9001,9003 | 2月,9002,")
    assert values(read(path, kind="price", city="成都")) == {
        "成都 2023-01": 9001, "成都 2023-02": 9002, "成都 2024-01": 9003,
    }  # fmt: skip


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, line_end):
    content = f"城市,月份,均价 | {LONG}".replace(" | ", line_end)
    assert values(read(save_text(tmp_path, content, encoding=encoding))) == TWO_CITIES


@pytest.mark.parametrize(
    ("city", "encoding"), [("Baë Tügä 成都", "utf-8"), ("Zürich", "cp1252"), ("成都", "gbk"), ("漯河", "gbk")]
)
def test_one_name_is_enough_to_tell_the_encoding(tmp_path, city, encoding):
    reading = read(save_text(tmp_path, f"city,month,price | {city},2024-01,9000", encoding=encoding))
    assert [written for written, _, _ in reading.spellings.values()] == [city]


def test_a_long_footnote_far_down(tmp_path):
    rows = " | ".join(f"town {n},2024-01,{1000 + n}" for n in range(12_000))
    reading = read(save_text(tmp_path, f"city,month,price | {rows} | Note: a, b, c, d, e"))
    assert len(values(reading)) == 12_000
    assert len("".join(reading.summary)) < 400


def test_decimals_of_a_long_file_are_exact_and_its_octobers_safe(tmp_path):
    written = {f"t{n} 2016-{month:02}": round(3000.37 + n / 7, 2) for n in range(400) for month in (9, 10)}
    rows = " | ".join(f"{key.replace(' ', ',').replace('-', '.')},{price}" for key, price in written.items())
    assert values(read(save_text(tmp_path, rows), kind="price")) == written


def test_a_workbook_with_notes_an_offset_and_merged_cells(tmp_path):
    rows = [
        [None, "住宅均价"],
        [],
        [None, "城市", "区县", date(2024, 1, 31), datetime(2024, 2, 29, 8)],
        [None, "北京", "朝阳区", 60100, "60,200"],
        [None, None, "海淀区", 50100, 50200],
    ]
    path = save_book(
        tmp_path, {"说明": [["导出于", date(2025, 1, 1)]], "数据": rows}, merged=["B1:E1", "B4:B5"]
    )
    assert values(read(path)) == TWO_DISTRICTS


def test_an_old_workbook_with_dates_merged_cells_and_a_hidden_sheet(tmp_path):
    book = xlwt.Workbook()
    sheet, hidden = book.add_sheet("数据"), book.add_sheet("旧")
    hidden.visibility = 1
    for each in (sheet, hidden):
        each.write_merge(1, 2, 0, 0, "北京")
        for row, cells in enumerate([["区县"], ["朝阳区", 60100, 60200], ["海淀区", 50100, 50200]]):
            for column, cell in enumerate(cells, 1):
                each.write(row, column, cell)
        for month in (1, 2):
            each.write(0, month + 1, date(2024, month, 15), xlwt.easyxf(num_format_str="YYYY-MM"))
    book.save(tmp_path / "old.xls")
    assert values(read(tmp_path / "old.xls")) == TWO_DISTRICTS


def test_a_file_named_in_gbk(tmp_path):
    path = save_text(tmp_path, "月份,均价 | 2024-01,9000", name=os.fsdecode("武汉房价.csv".encode("gbk")))
    assert (file_name(path), values(read(path))) == ("武汉房价.csv", {"武汉 2024-01": 9000})


def test_a_sheet_for_each_city(tmp_path):
    def sheet(price):
        return [["月份", "均价"], ["2024-01", price], ["2024-02", price + 100]]

    assert values(read(save_book(tmp_path, {"北京": sheet(60100), "上海": sheet(50100)}))) == TWO_CITIES
    path = save_book(tmp_path, {"draft": sheet(1000), "final": sheet(2000)})
    with pytest.raises(InputError, match=r"(?s)draft, final.*--sheet final"):
        read(path, city="北京")
    assert values(read(path, city="北京", sheet="Final")) == {"北京 2024-01": 2000, "北京 2024-02": 2100}
    with pytest.raises(InputError, match="--sheet"):
        read(save_book(tmp_path, {"北京": sheet(1000), "北京市": sheet(2000)}))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    prices=st.lists(st.lists(st.integers(8000, 30_000), min_size=3, max_size=3), min_size=2, max_size=5),
    shape=st.sampled_from(["long", "down", "across"]),
    form=st.sampled_from(["2023-{:02}", "2023{:02}", "2023年{}月", "2023/{}/28", "2023.{:02}"]),
    separator=st.sampled_from(",;\t"),
    mirrored=st.booleans(),
)
def test_any_prices_survive_any_shape(tmp_path_factory, prices, shape, form, separator, mirrored):
    cities, months = ["北京", "Paris", "成都"], range(1, len(prices) + 1)
    cells = [(city, month, prices[month - 1][n]) for n, city in enumerate(cities) for month in months]
    down = [["month", *cities], *([form.format(month), *prices[month - 1]] for month in months)]
    rows = {
        "long": [["city", "month", "price"], *([city, form.format(m), price] for city, m, price in cells)],
        "down": down,
        "across": list(zip(*[["city", *cities], *down[1:]], strict=True)),
    }[shape]
    content = "\n".join(separator.join(map(str, row[:: -1 if mirrored else 1])) for row in rows)
    reading = read(save_text(tmp_path_factory.mktemp("shape"), content))
    assert values(reading) == {f"{city} 2023-{month:02}": price for city, month, price in cells}
