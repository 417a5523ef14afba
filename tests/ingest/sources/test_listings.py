"""The four listing sites."""

import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.collection.listings import Place
from ingest.collection.live import NotCoveredError
from ingest.collection.saved import read_saved
from ingest.errors import InputError
from ingest.sources.anjuke.nuxt import read_state
from tests.ingest.sources.visits import Store, after, prices_of, replacing, saved, shown
from tests.standins import listing_sites, official
from tests.standins.replies import as_json, page, table
from tests.standins.server import FAULTS, StandIn

BOTH, RESALE = ("new", "resale"), ("resale",)
SITES = ["gotohui", "anjuke", "creprice", "cih"]


@pytest.mark.parametrize(
    ("source", "is_old", "markets", "districts", "months"),
    [
        ("gotohui", False, BOTH, True, 0),
        ("gotohui", True, BOTH, True, 0),
        ("anjuke", False, RESALE, False, 0),
        ("anjuke", True, RESALE, True, 0),
        ("creprice", False, RESALE, True, 13),
        ("cih", False, BOTH, False, 12),
    ],
)
def test_all_that_a_site_shows_is_collected(site, store, source, is_old, markets, districts, months):
    site.old_layouts = is_old
    assert store.run(source) is None
    assert store.prices == shown(site, source, markets, districts, months)

    site.today = date(2026, 9, 2)
    site.revise(source, "上海", "2026-07", 45_678)
    assert store.run(source) is None
    assert store.prices.items() >= shown(site, source, markets, districts, months).items()
    assert store.prices["上海", "", "resale", "2026-07", "price"] == 45_678


@pytest.mark.parametrize("source", SITES)
def test_a_city_that_a_site_lacks_is_noted_and_none_at_all_is_a_failure(store, source):
    assert store.run(source, cities=["Beijing", "苏州市"], districts=False) is None
    assert {key[:2] for key in store.prices} == {("北京", "")}
    assert "no prices for 苏州" in store.notes
    error = store.run(source, cities=["苏州"])
    assert isinstance(error, NotCoveredError)
    assert "no prices for 苏州" in str(error)


@pytest.mark.parametrize(
    ("source", "is_old"), [("gotohui", False), ("anjuke", False), ("anjuke", True), ("cih", False)]
)
def test_a_page_for_another_city_is_refused(site, store, source, is_old):
    site.old_layouts = is_old
    swap = replacing("上海", "合肥")
    site.faults[source] = lambda request, usual: (
        usual if "House.html" in request.path else swap(request, usual)
    )
    assert "上海" in str(store.run(source, districts=False))
    months = [key[3] for key in store.prices if key[0] != "北京"]
    assert set(months) == ({"2026-07"} if source == "cih" else set())
    assert ("北京", "", "resale", "2026-01", "price") in store.prices


def test_a_site_that_blocks_every_run_still_gives_each_city_in_turn(site, store):
    site.faults["creprice"] = after(2, site, FAULTS["captcha"])
    assert store.run("creprice")
    assert store.run("creprice")
    assert store.prices == shown(site, "creprice", RESALE, False, 13)


def test_a_gotohui_id_is_looked_up_once():
    with StandIn(cities=8, months=3) as site:
        store = Store(site)
        store.run("gotohui", cities=["成都"], districts=False)
        assert store.prices["成都", "", "new", "2026-07", "price"] == site.price(
            "gotohui", "成都", "2026-07", "new"
        )
        store.run("gotohui", cities=["成都"], districts=False)
        assert [each.path for each in site.calls("gotohui")] == ["/fjdata-507"]


def test_blanks_and_impossible_prices_are_left_out(site, store):
    site.revise("gotohui", "北京", "2026-06", None)
    site.revise("gotohui", "北京", "2026-06", 312, market="new")
    store.run("gotohui")
    assert not [key for key in store.prices if key[:2] == ("北京", "") and key[3] == "2026-06"]
    assert "312 yuan/m² for 北京 new 2026-06" in store.notes


def test_many_impossible_prices_make_one_note(site, store):
    for month in site.months("gotohui"):
        site.revise("gotohui", "北京", month, 15, market="new")
    store.run("gotohui")
    (note,) = [note for batch in store.batches for note in batch.notes]
    assert note.endswith(f"and {len(site.months('gotohui')) - 3} more.")


def test_a_city_without_a_list_of_districts_is_noted(site, store):
    site.faults["gotohui"] = replacing("housing-name", "renamed")
    assert store.run("gotohui") is None
    assert store.notes == "Found no districts on the page of: 北京, 上海."


def test_a_district_without_a_table_stops_nothing(site, store):
    bare = page("东湖区房价 - 聚汇数据", "")
    site.faults["gotohui"] = lambda request, usual: bare if "/fjdata-10" in request.path else usual
    assert store.run("gotohui") is None
    assert store.prices.items() >= shown(site, "gotohui", BOTH, False).items()


@pytest.mark.parametrize(("source", "days"), [("gotohui", 27), ("nbs", 19), ("cih", 3), ("creprice", 1)])
def test_past_figures_are_dated_by_the_late_end_of_their_sources_lag(store, source, days):
    store.run(source)
    assert {batch.lag_days for batch in store.batches} == {days}


def test_a_good_page_may_mention_a_captcha(site, store):
    site.faults["gotohui"] = replacing("<h1>", "<input placeholder='请输入验证码'><h1>")
    assert store.run("gotohui") is None


def test_districts_that_differ_only_in_suffix_stay_apart():
    links = [
        ("宣化区", "1"),
        ("宣化县", "2"),
        ("桥东区", "3"),
        ("详情", "3"),
        ("市区", "4"),
        ("北京周边", "5"),
    ]
    found = Place("gotohui", "张家口").districts(links)
    assert [(each.district, each.code) for each in found] == [("宣化区", "1"), ("宣化县", "2"), ("桥东", "3")]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (replacing('"isAllow": 1', '"isAllow": 0'), "paying users"),
        (replacing("元/㎡", "元/月/㎡"), "not prices of homes for sale"),
        (replacing("供给", "关注"), "no asking prices"),
    ],
)
def test_creprice_figures_of_another_kind_are_refused(site, store, fault, cause):
    site.faults["creprice"] = fault
    assert cause in str(store.run("creprice"))
    assert not store.prices


def gotohui_page(heading):
    return page(
        f"{heading} - 聚汇数据", table([["时间", "新房均价", "二手房均价"], ["2026-07", "2.26万", "30,202"]])
    )


@pytest.mark.parametrize(
    ("heading", "city", "place"),
    [
        ("2026年杭州房价走势", None, ("杭州", "")),
        ("杭州市二手房房价", "hangzhou", ("杭州", "")),
        ("杭州西湖区房价", None, ("杭州", "西湖")),
        ("朝阳区房价", "北京", ("北京", "朝阳")),
        ("朝阳房价_北京房价网", "北京", ("北京", "朝阳")),
        ("最新杭州平均房价", "杭州", ("杭州", "")),
        ("杭州房价_浙江房价", None, ("杭州", "")),
        ("昆山房价", "昆山", ("昆山", "")),
    ],
)
def test_a_saved_page_names_its_place(heading, city, place):
    assert prices_of(saved(gotohui_page(heading), city)) == {
        (*place, "new", "2026-07", "price"): 22_600,
        (*place, "resale", "2026-07", "price"): 30_202,
    }


@pytest.mark.parametrize(
    ("heading", "city", "cause"),
    [
        ("西湖区房价", None, "--city"),
        ("朝阳区房价", None, "--city"),
        ("朝阳房价_北京房价网", None, "--city"),
        ("杭州房价", "北京", "about 杭州"),
    ],
)
def test_a_saved_page_of_unclear_place_is_refused(heading, city, cause):
    with pytest.raises(InputError, match=cause):
        saved(gotohui_page(heading), city)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_a_page_saved_in_another_encoding_reads_the_same(encoding):
    text = gotohui_page("杭州房价").body
    assert prices_of(read_saved(text.encode(encoding), None)) == prices_of(saved(text))


def nuxt(data):
    return f'<script>window.__NUXT__=(function(a,$b){{a.x=1;return {{data:[{data}]}}}})("9403",3)</script>'


PHONE_DATA = {
    "props": {
        "pageProps": {"avgPriceList": [{"priceVOList": [{"title": "2026年7月房价", "avgPrice": 9403}]}]}
    }
}


@pytest.mark.parametrize(
    "body",
    [
        nuxt('{yearAreaData:{trendList:[{title:"7月",avgPrice:a},{title:"8月",avgPrice:0}]}},{year:2026}'),
        nuxt('{avgPriceData:[{priceVOList:[{title:"2026年7月房价",avgPrice:a}]}]}'),
        nuxt(
            '{priceTrend:[{trendType:1,city:[{date:"07-01",price:1}]},{trendType:$b,city:[{date:"26-07",price:a}]}]}'
        ),
        f"<script id='__NEXT_DATA__'>{json.dumps(PHONE_DATA)}</script>",
        "<ul class='listseo-item'><li><a><span class='item-1'>2026年7月房价</span>"
        "<span class='item-2'>9403元/m²</span></a></li></ul>",
    ],
)
def test_anjukes_other_layouts_are_read_when_saved(body):
    assert prices_of(saved(page("2026年合肥房价 - 安居客", body))) == {
        ("合肥", "", "resale", "2026-07", "price"): 9403
    }


VALUES = st.recursive(
    st.none() | st.integers(-(10**6), 10**6) | st.text(st.sampled_from('房,:{}[]()"\\ return')),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(VALUES, VALUES)
def test_a_nuxt_script_gives_back_any_data(literal, argument):
    script = (
        f"window.__NUXT__=(function(a){{return {{x:{json.dumps(literal)},y:a}}}}({json.dumps(argument)}));"
    )
    assert read_state(script) == {"x": literal, "y": argument}


def test_a_saved_creprice_chart_needs_its_place_and_ends_unfinished(site):
    reply = listing_sites.creprice(site, "/market/chartsdatanew.html", {"city": "c0", "district": "D0"})
    with pytest.raises(InputError, match="--city"):
        saved(reply)
    (batch,) = saved(reply, "北京/东湖区")
    assert prices_of([batch]).items() <= shown(site, "creprice", RESALE, True).items()
    assert batch.prices["provisional"].tolist() == [False] * 12 + [True]
    assert set(batch.prices["samples"]) == {200}


def test_a_saved_creprice_report_and_ranking():
    report = page(
        "中国房价行情", "<h1>北京市房地产数据报告（2026年8月）</h1><p>北京房价为<b>54,321</b>元/㎡</p>"
    )
    assert prices_of(saved(report)) == {("北京", "", "resale", "2026-08", "price"): 54_321}
    ranking = as_json(
        {"month": "2026-6", "rows": [{"cityName": "泉州", "distName": "丰泽区", "unitPrice": 9403}]}
    )
    assert prices_of(saved(ranking)) == {("泉州", "丰泽", "resale", "2026-06", "price"): 9403}


def test_saved_cih_pages(site):
    city, listed = (
        listing_sites.cih(site, f"/data/index/{p}.html", {}) for p in ("city/beijing", "newHouse")
    )
    assert len(prices_of(saved(city))) == 24
    assert prices_of(saved(listed)) == shown(site, "cih", ["new"], False, 1)


def test_a_saved_cih_list_is_known_by_its_type_its_title_or_the_users_word(site):
    listed = listing_sites.cih(site, "/data/index/newHouse.html", {}).body
    untitled, untyped = listed.replace("新建住宅", "百城"), listed.replace('"type"', '"other"')
    bare = untyped.replace("新建住宅", "百城")
    for batches in (saved(untitled), saved(untyped), read_saved(bare.encode(), None, "new")):
        assert prices_of(batches) == shown(site, "cih", ["new"], False, 1)
    with pytest.raises(InputError, match="--market"):
        saved(bare)
    for rents in (untitled.replace("newHouse", "rentIndex"), untyped.replace("新建住宅", "租赁")):
        with pytest.raises(InputError, match="homes for sale"):
            read_saved(rents.encode(), None, "new")


def sample_replies():
    site = StandIn(cities=2, months=4)
    query = {"pageSize": 9, "pageNumber": 1, "city": "c0", "district": ""}
    reports = ("RPT_ECONOMY_HOUSE_PRICE", "RPT_ECONOMY_DEPOSIT_RESERVE")
    return [
        official.release(site, "2026-07"),
        *(official.eastmoney(site, "/api/data/v1/get", query | {"reportName": name}) for name in reports),
        listing_sites.gotohui(site, "/fjdata-1", {}),
        listing_sites.anjuke(site, "/fangjia/beijing2026/", {}),
        listing_sites.creprice(site, "/market/chartsdatanew.html", query),
        listing_sites.cih(site, "/data/index/city/beijing.html", {}),
    ]


@pytest.mark.parametrize("reply", sample_replies())
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.data())
def test_a_damaged_reply_never_crashes_and_a_shortened_one_never_misleads(reply, data):
    def figures(text):
        try:
            return prices_of(saved(text, "北京") or [])
        except InputError:
            return {}

    at = data.draw(st.integers(0, len(reply.body)))
    assert figures(reply.body[:at]).items() <= figures(reply.body).items()
    insert = data.draw(st.sampled_from(["", "null", "[", "{", '"', "<td>", "1e999", "-"]))
    damaged = figures(reply.body[:at] + insert + reply.body[at + data.draw(st.integers(0, 20)) :])
    assert all(value > 0 for value in damaged.values())
