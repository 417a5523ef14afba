"""Which columns are prices, which words are places, and saying so outright."""

import pytest

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.reader import read_file
from tests.ingest.files.saving import read, save_text, suggestions, values


def table(folder, columns, name="data.csv"):
    figures = ",".join(map(str, columns.values()))
    return save_text(folder, f"月份,{','.join(columns)} | 2024-01,{figures}", name)


def prices(reading):
    frames = [batch.prices for batch in reading.batches]
    return {(row.district, row.market): row.value for frame in frames for row in frame.itertuples()}


def signals(reading):
    rows = [row for batch in reading.batches for row in batch.signals.itertuples()]
    return {row.name: (row.kind, row.region, row.value) for row in rows}


@pytest.mark.parametrize(
    "beside",
    [
        {"房价走势": 14000, "房价网": 13000},
        {"房价": 12000, "二手房": 14000, "买房": 9000},
        {"别墅均价": 30000, "公寓均价": 12000},
        {"price_lag1": 14900, "price_pred": 15100},
        {"flat_price": 14000, "detached_price": 16000},
        {"螺纹钢价格": 4000, "铜价格": 6000},
        {"土地均价": 9000, "租金(元/月)": 4000},
        {"num_new_house_transactions": 5000, "area_new_house_transactions": 9000},
        {"玻璃均价": 5000, "螺纹钢均价": 4000},
        {"wheat_price": 300, "corn_price": 250},
        {"楼盘": 3000, "M2同比": 9, "环比": 0.4},
    ],
)
def test_leftover_words_are_no_places_and_other_figures_no_prices(tmp_path, beside):
    assert prices(read(table(tmp_path, {**beside, "均价": 15000}), city="武汉")) == {("", ""): 15000}


@pytest.mark.parametrize(
    ("columns", "districts"),
    [
        ({"江岸均价": 15000}, ["江岸"]),
        ({"均价:江岸-Acme": 15000}, ["江岸"]),
        ({"甲苑均价": 15000, "乙苑均价": 22000}, ["甲苑", "乙苑"]),
        ({"甲苑均价(Acme)": 15000, "乙苑均价(Acme)": 22000}, ["甲苑", "乙苑"]),
        ({"江岸": 15000, "光谷": 22000, "洪山": 19000, "带看": 300}, ["江岸", "光谷", "洪山"]),
        ({"均价": 14000, "甲苑均价": 15000, "乙苑均价": 22000}, ["", "甲苑", "乙苑"]),
        ({"甲苑均价": 15000}, [""]),
        ({"均价-国家统计局": 15000}, [""]),
    ],
)
def test_a_place_needs_a_known_name_or_like_siblings(tmp_path, columns, districts):
    assert [district for district, _ in prices(read(table(tmp_path, columns), city="武汉"))] == districts


@pytest.mark.parametrize(
    ("price", "districts"), [("指数", [""]), ("y", [""]), ("全市", ["", "地铁", "招聘"])]
)
def test_bare_words_are_no_places_beside_the_figure_itself(tmp_path, price, districts):
    path = table(tmp_path, {price: 15000, "地铁": 16000, "招聘": 17000})
    assert [district for district, _ in prices(read(path, city="武汉", kind="price"))] == districts


@pytest.mark.parametrize(
    "columns",
    [
        {"天气": 5000, "地铁": 6000, "招聘": 7000, "CPI": 101, "销售面积": 6000},
        {"白菜均价": 3, "土豆均价": 4},
        {"wheat_price": 300, "corn_price": 250},
    ],
)
def test_siblings_that_look_like_other_things_are_places_only_if_named(tmp_path, columns):
    path, named = table(tmp_path, columns, name="武汉房价.csv"), list(columns)[:2]
    with pytest.raises(InputError, match="Settle it"):
        read(path)
    assert len(prices(read(path, price=named, city="武汉"))) == 2


def test_a_column_of_names_holds_places(tmp_path):
    path = save_text(tmp_path, "name,price,dates | 甲苑,9000,2024-01 | 甲苑(南区),90000,2024-01")
    assert values(read(path, city="杭州")) == {"杭州 甲苑 2024-01": 9000, "杭州 甲苑(南区) 2024-01": 90000}


def test_the_other_columns_beside_a_named_price_are_signals(tmp_path):
    columns = {"y": 150, "房价": 1200, "落户": 90, "贷款利率": 800, "存款利率": 1.5, "CPI": 101, "x": 7}
    reading = read(table(tmp_path, columns), price="y", search="x", indicator="落户", city="广州")
    assert prices(reading) == {("", ""): 150}
    assert signals(reading) == {
        "房价": ("search", "广州", 1200), "贷款利率": ("search", "广州", 800), "x": ("search", "广州", 7),
        "落户": ("indicator", "广州", 90), "存款利率": ("indicator", "广州", 1.5),
        "CPI": ("indicator", "广州", 101),
    }  # fmt: skip
    assert [batch.lag_days for batch in reading.batches] == [15, 1, 25]


def test_keywords_beside_a_sure_price_are_signals_of_its_city(tmp_path):
    reading = read(table(tmp_path, {"武汉二手房均价": 15000, "买房": 2100, "中国:M2:同比": 9.5}))
    assert signals(reading) == {"买房": ("search", "武汉", 2100), "M2:同比": ("indicator", "全国", 9.5)}


def test_columns_by_number(tmp_path):
    path = save_text(tmp_path, "2023-11-05,202401,甲,80,51000 | 2023-11-05,202401,乙,90,52000")
    found = values(read(path, date="2", region="3", price="5", city="北京"))
    assert found == {"北京 甲 2024-01": 51000, "北京 乙 2024-01": 52000}


@pytest.mark.parametrize(
    ("content", "hints", "question", "expected"),
    [
        ("月份,房价,买房 | 2024-01,15000,900", {"city": "武汉"}, "could be a price, or a keyword",
         {"武汉 2024-01": 15000, "武汉 买房 2024-01": 900}),
        ("月份,江岸房价,洪山房价,买房 | 2024-01,15000,16000,900", {"city": "武汉"}, "could be a price",
         {"武汉 江岸 2024-01": 15000, "武汉 洪山 2024-01": 16000, "武汉 买房 2024-01": 900}),
        ("月份,均价,买房 | 2024-01,15000,900", {"city": "武汉", "kind": "search"}, "not a keyword",
         {"武汉 2024-01": 15000, "武汉 买房 2024-01": 900}),
        ("月份,江岸,洪山 | 2024-01,15000,16000", {}, "not their city",
         {"武汉 江岸 2024-01": 15000, "武汉 洪山 2024-01": 16000}),
        ("地点,月份,均价 | 甲,2024-01,9000 | 乙,2024-01,9100", {"city": "武汉"}, "Several columns",
         {"武汉 甲 2024-01": 9000, "武汉 乙 2024-01": 9100}),
        ("月份,挂牌价 (元),成交价 (元) | 2024-01,9100,9000", {"city": "武汉"}, "Several columns",
         {"武汉 2024-01": 9100}),
        ("2024-01-15,北京,海淀,80,408,51000", {"kind": "price"}, "no headers", {"北京 海淀 2024-01": 51000}),
        ("月份,城市,客流 | 2024-01,武汉,9000", {}, "does not say what", {"武汉 2024-01": 9000}),
    ],
)  # fmt: skip
def test_a_question_lists_the_columns_and_its_commands_settle_it(
    tmp_path, content, hints, question, expected
):
    path = save_text(tmp_path, content)
    with pytest.raises(InputError, match=rf"(?s){question}.*Its columns: .*\n  fangjia import /") as asked:
        read(path, **hints)
    answers = [values(read(path, **answer)) for answer in suggestions(asked.value)]
    assert answers[0] == expected


@pytest.mark.parametrize(
    ("content", "hints"),
    [
        ("月份,居住类价格指数 | 2024-01,101", {}),
        ("月份,二手房,客流,带看 | 2024-01,15000,16000,12000", {}),
        ("month,copper_price | 2024-01,9000", {}),
        ("city,month,FIRST_SAME,SECOND_SAME | 武汉,2024-01,101,102", {"kind": "price"}),
    ],
)
def test_unknown_words_end_in_a_question(tmp_path, content, hints):
    with pytest.raises(InputError, match="Settle it"):
        read(save_text(tmp_path, content), city="武汉", **hints)


def test_a_backtest_is_offered_only_its_own_options(tmp_path):
    path = table(tmp_path, {"房价": 9000, "买房": 800})
    with pytest.raises(InputError, match=r"Settle it with:\n  --price 房价 --city 武汉$"):
        read_file(path, Hints(kind="price", city="武汉"), monthly_only=False)


def test_two_columns_of_dates_that_differ(tmp_path):
    path = save_text(tmp_path, "报告月份,调查日期,均价 | 2024-01,2024-03-05,9000")
    with pytest.raises(InputError, match="two columns of dates") as asked:
        read(path, city="武汉")
    answers = [values(read(path, **answer)) for answer in suggestions(asked.value)]
    assert answers == [{"武汉 2024-01": 9000}, {"武汉 2024-03": 9000}]


@pytest.mark.parametrize("title", ["单位：套", "各城市GDP"])
def test_figures_of_cities_are_no_prices_under_another_title(tmp_path, title):
    with pytest.raises(InputError, match="does not say what its figures are"):
        read(save_text(tmp_path, f"{title} | 月份,北京,上海 | 2024-01,9000,8000"))
