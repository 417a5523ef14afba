import pytest

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.reader import read_file
from tests.ingest.files.saving import read, save_text, values


@pytest.mark.parametrize(
    "content",
    [
        "city,month,mom,yoy | 北京,2024-01,100.4,97.5",
        "yoy,mom,month,city | 97.5,100.4,2024-01,北京",
        "城市,月份,同比(%),环比(%) | 北京,2024-01,-2.5,0.4",
        "城市,月份,同比,环比,定基 | 北京,2024-01,-2.5%,+0.4%,150",
        "城市,月份,价格指数(上年同月=100),价格指数(上月=100) | 北京,2024-01,97.5,100.4",
    ],
)
def test_changes_are_matched_by_header(tmp_path, content):
    assert values(read(save_text(tmp_path, content))) == {"北京 mom 2024-01": 100.4, "北京 yoy 2024-01": 97.5}


@pytest.mark.parametrize(
    "content",
    [
        "数据库：主要城市月度价格 | 指标：二手住宅销售价格指数(上月=100)"
        " | 地区,2024年2月,2024年1月 | 北京,99.1,99.3",
        "数据库：主要城市月度价格 | 地区：北京 | 指标,2024年2月,2024年1月"
        " | 二手住宅销售价格指数(上月=100),99.1,99.3"
        " | 90平方米及以下二手住宅销售价格指数(上月=100),98,98",
        "指标名称,70个大中城市二手住宅价格指数:北京:环比 | 单位,% | 2024-01-31,-0.7 | 2024-02-29,-0.9",
    ],
)
def test_the_official_index_as_portals_export_it(tmp_path, content):
    assert values(read(save_text(tmp_path, content))) == {
        "北京 resale mom 2024-01": 99.3,
        "北京 resale mom 2024-02": 99.1,
    }


def test_names_have_one_spelling_and_remember_the_files(tmp_path):
    reading = read(
        save_text(
            tmp_path,
            "city,district,market,month,price | 北 京,朝阳区,二手房,2024-01,9001 | 长春市,朝阳,,2024-01,9002"
            " | 襄樊,全市,,2024-01,9003 | 承德,承德县,,2024-01,9004 | 承德,承德市,,2024-01,9005"
            " | 张家口,宣化,,2024-01,9006 | 张家口,宣化县,,2024-01,9007 | Suzhou,,,2024-01,9008"
            " | Taizhou,,,2024-01,9009 | 吉林,,,2024-01,9010 | 吉林省,,,2024-01,9011",
        )
    )
    names = [
        "北京 朝阳 resale",
        "长春 朝阳",
        "襄阳",
        "承德 承德县",
        "承德 承德",
        "张家口 宣化",
        "张家口 宣化县",
    ]
    names += ["苏州", "Taizhou", "吉林", "吉林省"]
    assert values(reading) == {f"{name} 2024-01": 9001 + n for n, name in enumerate(names)}
    assert reading.spellings["北京", "朝阳", "resale"] == ("北 京", "朝阳区", "二手房")
    assert reading.spellings["襄阳", "", ""] == ("襄樊", "全市", "")
    assert "Suzhou is read as 苏州, not the smaller 宿州." in reading.summary
    assert any(line.startswith("Kept as written") and "Taizhou" in line for line in reading.summary)


def test_namesakes_in_two_states_stay_apart(tmp_path):
    path = save_text(tmp_path, "RegionName,State,2024-01-31 | Portland,OR,500000 | Portland,ME,400000")
    assert values(read(path)) == {"Portland, OR 2024-01": 500000, "Portland, ME 2024-01": 400000}


@pytest.mark.parametrize(
    ("header", "row", "name"),
    [
        ("城市,区域", "北京,华北", "北京"),
        ("city,area", "北京,89.5", "北京"),
        ("城市,区域", "天津,河北区", "天津 河北"),
        ("RegionName,Metro,CountyName", "Katy,Houston,Fort Bend County", "Katy"),
    ],
)
def test_only_a_part_of_the_city_is_its_district(tmp_path, header, row, name):
    path = save_text(tmp_path, f"{header},month,price | {row},2024-01,9000")
    assert values(read(path)) == {f"{name} 2024-01": 9000}


@pytest.mark.parametrize(
    ("places", "name"), [("country | France", "France"), ("state,county | CA,Marin", "CA Marin")]
)
def test_a_country_or_state_with_no_city_is_the_place(tmp_path, places, name):
    path = save_text(tmp_path, places.replace(" | ", ",month,price | ") + ",2024-01,9000")
    assert values(read(path)) == {f"{name} 2024-01": 9000}


def test_a_series_with_no_city(tmp_path):
    path = save_text(tmp_path, "month,price | 2024-01,9000")
    with pytest.raises(InputError, match="--city"):
        read(path)
    assert values(read(path, city="Chengdu", market="二手房")) == {"成都 resale 2024-01": 9000}
    assert values(read_file(path, Hints(), unnamed="mine")) == {"mine 2024-01": 9000}


def test_districts_with_no_city_are_never_refused_by_a_backtest(tmp_path):
    path = save_text(tmp_path, "month,朝阳区,海淀区 | 2024-01,9000,9001")
    assert values(read_file(path, Hints(), unnamed="mine")) == {
        "mine 朝阳 2024-01": 9000,
        "mine 海淀 2024-01": 9001,
    }


def test_what_is_no_price_is_named_and_left_out(tmp_path):
    cells = ["9000", "0", "-5", "约9000", "inf", "n/a", "", "#DIV/0!"]
    rows = " | ".join(f"北京,2024-{month:02},{cell}" for month, cell in enumerate(cells, 1))
    reading = read(save_text(tmp_path, f"city,month,price | {rows}"))
    assert values(reading) == {"北京 2024-01": 9000}
    summary = "\n".join(reading.summary)
    assert "2 value(s) of 0 or below, which are no prices, such as 北京 price 2024-02 (row 3)" in summary
    assert "3 cell(s) that hold no number, such as 约9000 (row 5), inf (row 6), #DIV/0! (row 9)" in summary


@pytest.mark.parametrize(
    ("content", "message", "hints", "expected"),
    [
        ("month;北京 | 2024-01;9.100", "--decimal", {"decimal": "comma"}, {"北京 2024-01": 9100}),
        ("month,北京(元/㎡) | 2024-01,9.1", "--unit", {"unit": "万元/㎡"}, {"北京 2024-01": 91000}),
        ("month,北京 | 2024-01,9000 | 2024-01,9100",
        "row 2 and 9100 in row 3", {"duplicates": "last"}, {"北京 2024-01": 9100}),
        ("month,北京 | 2024-01,9000 | 2024-01,9100",
        "--duplicates", {"duplicates": "mean"}, {"北京 2024-01": 9050}),
        ("city,month,挂牌价,成交价 | 北京,2024-01,9100,9000",
        "--column", {"column": "成交价"}, {"北京 2024-01": 9000}),
        ("city,month,mom | 北京,2024-01,0.02", "fractions",
        {"measure": "mom-pct"}, {"北京 mom 2024-01": 100.02}),
        ("month,北京,上海 | 2024-01,101,102", "--kind",
        {"kind": "price", "city": "上海"}, {"上海 2024-01": 102}),
        ("month,朝阳区 | 2024-01,9000", "--city", {"city": "长春"}, {"长春 朝阳 2024-01": 9000}),
        (
            "city,户型,month,price | 北京,一居,2024-01,9000 | 北京,两居,2024-01,9100",
            "--column", {"column": "两居"}, {"北京 2024-01": 9100},
        ),
    ],
)  # fmt: skip
def test_an_ambiguous_file_names_the_option_that_settles_it(tmp_path, content, message, hints, expected):
    path = save_text(tmp_path, content)
    with pytest.raises(InputError, match=message):
        read(path)
    assert values(read(path, **hints)) == expected


@pytest.mark.parametrize(
    ("content", "hints", "message"),
    [
        ("city,month,price | 北京,2024-01,66,575", {}, "Row 2 has more cells"),
        ("city,price,month | 北京,66,575,2024-01", {}, "Row 2 has more cells"),
        ("city,2024-01,2024-02 | 北京,66,575,66,600", {}, "Row 2 has more cells"),
        ("city,year,quarter,price | 北京,2023,1,9000 | 北京,2023,2,9100", {}, "holds monthly"),
        ("city,month,price | 北京,2024-01,$9000 | 北京,2024-02,9000元", {}, "mixes units"),
        (
            "month,北京,上海 | 2024-01,9000,8000 | month,上海,北京 | 2024-02,8000,9000",
            {},
            "Row 3 starts another table",
        ),
        ("月份,北京,月份,上海 | 2024-01,9000,2023-01,8000", {}, "two columns named 月份"),
        ("city,month,price | 北京,2024-01,9000", {"city": "上海"}, "about 北京, not 上海"),
        ("month,北京 | 2024-01,9000", {"city": "上海"}, "about 北京, not 上海"),
        ("city,month,price | 北京,2024-01,9000", {"column": "cost"}, "one of: price"),
        ("city,month,新房均价 | 北京,2024-01,9000", {"market": "resale"}, "own markets"),
        ("city,month,成交量 | 北京,2024-01,9000", {"kind": "price"}, "no house prices"),
        ("month,北京 | 2024-01,13600 | 2024-02,13650 | 2024-03,1.36", {}, "1.36 in row 4.*likely in 万元"),
        ("month,北京 | 2024-01,13600 | 2024-02,13650 | 2024-03,13.6", {}, "likely in 千元"),
        ("房价 | month,北京,天津,上海 | 2024-01,61000,21000,5.1", {}, "上海 is 5.1.*likely in 万元"),
        ("单位：万元/㎡ | month,北京 | 2024-01,61000", {}, "cannot be in yuan/m²"),
        (
            "month,均价,均价 | 2024-01,9000,9100",
            {"city": "北京", "duplicates": "mean"},
            "a header of its own",
        ),
        ("month,均价 | 2024-01,9000", {"city": "NAME"}, "in place of NAME"),
        ("month,均价 | 2024-01,9000", {"kind": "prices"}, "kind takes one of price, search"),
        ("city,month,price | 北京,2024-01,0", {}, "no usable figures"),
    ],
)
def test_refusals(tmp_path, content, hints, message):
    with pytest.raises(InputError, match=message):
        read(save_text(tmp_path, content), **hints)


def test_our_own_prices_view(tmp_path):
    reading = read(
        save_text(
            tmp_path,
            "source,city,district,market,month,value,unit,provisional,chain,series_id"
            " | nbs,北京,,new,2023-10,100.5,index,0,2023-10,1 | nbs,北京,,new,2024-01,100.2,index,0,2024-01,1"
            " | cih,北京,,new,2024-01,45000,yuan/m²,0,,2 | cih,北京,,new,2024-02,45100,yuan/m²,1,,2",
        )
    )
    assert {b.source: b.prices[["month", "value", "unit"]].to_numpy().tolist() for b in reading.batches} == {
        "file-nbs": [["2024-01", 100.2, "index"]],
        "cih": [["2024-01", 45000, "yuan/m²"], ["2024-02", 45100, "yuan/m²"]],
    }
    assert reading.batches[1].prices["provisional"].tolist() == [False, True]


@pytest.mark.parametrize("source", [None, "mine"])
def test_simulated_figures_stay_simulated(tmp_path, source):
    prices = "source,city,month,value,unit,provisional | simulated,北京,2024-01,45000,yuan/m²,0"
    signals = "source,kind,name,region,month,value,provisional | simulated,search,房价,北京,2024-01,5,0"
    for view in (prices, signals):
        assert [batch.source for batch in read(save_text(tmp_path, view), source=source).batches] == [
            "simulated"
        ]


def test_samples_and_days_of_publication_are_kept(tmp_path):
    path = save_text(tmp_path, "城市,月份,均价,样本量,发布日期 | 北京,2024-01,9000,12,2024/2/20")
    (batch,) = read(path, source="mine", lag_days=3).batches
    assert (batch.source, batch.route, batch.lag_days) == ("mine", "file", 3)
    assert batch.prices[["month", "samples", "published"]].to_numpy().tolist() == [
        ["2024-01", 12, "2024-02-20"]
    ]
