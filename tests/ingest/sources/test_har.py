"""HAR files, as browsers save them from the Network tab."""

import base64
import json
from datetime import date
from urllib.parse import parse_qsl, urlsplit

import pytest

from ingest.collection.har import LARGEST_HAR_MB, read_har
from ingest.collection.saved import is_har
from ingest.errors import InputError
from ingest.sources import SOURCES
from tests.ingest.sources.visits import prices_of, shown, signals_of
from tests.standins import official
from tests.standins.baidu import key_for, refusal, series_reply
from tests.standins.replies import Answer, as_json, page
from tests.standins.server import FAULTS, SITES, StandIn

LOGIN, TOKEN = "standin~login~0123456789abcdef", "1700000000000_c3RhbmQtaW4/dG9rZW4="
SITE = StandIn(cities=8, months=14)


def entry(source, address, answer=None, encoding=None):
    """A call to a real site's address, answered by its stand-in. Nothing is sent."""
    parts = urlsplit(address)
    answer = answer or SITES[source](SITE, parts.path, dict(parse_qsl(parts.query)))
    content = {"text": answer.body}
    if encoding:
        content = {"text": base64.b64encode(answer.body.encode(encoding)).decode(), "encoding": "base64"}
    headers = [{"name": "cookie", "value": f"a=1; BDUSS={LOGIN}"}, {"name": "Cipher-Text", "value": TOKEN}]
    return {
        "startedDateTime": "2026-08-20T03:00:00.000Z",
        "request": {"method": "GET", "url": SOURCES[source].url + address, "headers": headers},
        "response": {"status": answer.status, "content": content},
    }


def searches(uniqid, area, pairs, end=date(2024, 4, 30), step="day"):
    series = series_reply({"房价": pairs}, date(2024, 4, 1), end, uniqid, step)
    return [
        entry("baidu", f"/api/SearchApi/index?area={area}", series),
        entry("baidu", f"/Interface/ptbk?uniqid={uniqid}", as_json({"status": 0, "data": key_for(uniqid)})),
    ]


@pytest.fixture
def har(tmp_path):
    def read(*entries, city=None, encoding="utf-8", urls=None):
        path = tmp_path / "visit.har"
        path.write_text(json.dumps({"log": {"entries": entries}}, ensure_ascii=False, indent=2), encoding)
        assert is_har(path.read_bytes()[:4096])
        return read_har(path, city, urls)

    return read


def notes_of(batches):
    return " ".join(note for batch in batches for note in batch.notes)


@pytest.mark.parametrize("source", SOURCES)
def test_a_recording_gives_what_a_collection_gives(site, store, har, source):
    recorded = []

    def record(call, answer):
        if answer.status == 200:
            query = "&".join(f"{key}={value}" for key, value in call.query.items())
            recorded.append(entry(call.site, f"{call.path}?{query}", answer, "utf-8"))
        return answer

    site.faults = dict.fromkeys(SOURCES, record)
    assert store.run(source, baidu_budget=8) is None
    batches = har(*recorded)
    assert prices_of(batches) == store.prices
    # A saved reply stands alone: no share is derived from two, and no rate is carried past its last change.
    lacking = store.signals.items() ^ signals_of(batches).items()
    assert all(
        "share" in name or (source == "eastmoney" and month > "2026-06") for (name, _, month), _ in lacking
    )
    assert {batch.source for batch in batches} == {source}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_bodies_and_files_in_any_encoding_read_the_same(har, encoding):
    plain = prices_of(har(entry("gotohui", "/fjdata-1")))
    assert len(plain) == 24
    assert prices_of(har(entry("gotohui", "/fjdata-1", encoding="gb18030"), encoding=encoding)) == plain


def test_a_reply_wrapped_in_a_call_is_read(har):
    address = "/api/data/v1/get?callback=f1&reportName=RPT_ECONOMY_CPI&pageSize=20&pageNumber=1"
    plain = entry("eastmoney", address)
    wrapped = entry("eastmoney", address, Answer(f"f1({plain['response']['content']['text']});"))
    assert signals_of(har(wrapped)) == signals_of(har(plain))


def test_baidus_series_find_their_keys_and_areas_and_days_count_over_weeks(har):
    nation, city = searches("a", 0, [(60, 10)] * 30), searches("b", 126, [(80, 0)] * 30)
    weekly = searches("c", 0, [(99, 0)] * 9, date(2024, 6, 2), "week")
    assert signals_of(har(nation[0], city[0], city[1], nation[1], *weekly, city="北京")) == {
        ("房价", "全国", "2024-04"): 70,
        ("房价", "全国", "2024-05"): 99,
        ("房价", "苏州", "2024-04"): 80,
    }


def test_the_user_may_name_one_unknown_place_but_not_two(har):
    one, other = searches("a", 582, [(60, 0)] * 30), searches("b", 456, [(80, 0)] * 30)
    with pytest.raises(InputError, match="name that with --city"):
        har(*one)
    assert signals_of(har(*one, city="五指山")) == {("房价", "五指山", "2024-04"): 60}
    with pytest.raises(InputError, match="several places"):
        har(*one, *other, city="五指山")


def test_a_districts_chart_is_never_taken_for_its_citys(har):
    chart = entry("creprice", "/market/chartsdatanew.html?city=c0&district=D0")
    with pytest.raises(InputError, match="a district's as"):
        har(chart, city="北京")
    assert {key[:2] for key in prices_of(har(chart, city="北京/东湖区"))} == {("北京", "东湖")}


def test_a_districts_city_comes_from_the_page_that_lists_it(har):
    district = entry("gotohui", "/fjdata-1070")
    district["response"]["content"]["text"] = district["response"]["content"]["text"].replace("成都", "")
    prices = prices_of(har(district, entry("gotohui", "/fjdata-507")))
    assert prices.items() <= shown(SITE, "gotohui", ("new", "resale"), True).items()
    assert {key[:2] for key in prices} == {("成都", ""), ("成都", "东湖")}


def test_the_month_of_the_recording_is_provisional(har):
    (batch,) = har(entry("gotohui", "/fjdata-1"), entry("gotohui", "/years/1/2025/"))
    assert set(batch.prices.loc[batch.prices["provisional"], "month"]) == {"2026-08"}


def test_a_release_comes_before_eastmoneys_copy(har):
    copy = entry("eastmoney", "/api/data/v1/get?reportName=RPT_ECONOMY_HOUSE_PRICE&pageSize=20&pageNumber=1")
    release = entry("nbs", "/sj/zxfb/202608/t20260817_1.html", official.release(SITE, "2026-07"))
    assert [batch.route for batch in har(copy, release)] == ["release", "eastmoney"]


def damaged(**content):
    broken = entry("gotohui", "/fjdata-3")
    broken["response"]["content"] = content
    return broken


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (None, "damaged"),
        ({"request": {"url": 5}}, "damaged"),
        (damaged(text=5), "damaged"),
        (damaged(), "kept no body"),
        (damaged(text="abcde", encoding="base64"), "base64"),
        (damaged(text="聚汇数据<table><tr><td>20"), "cut off"),
        (entry("gotohui", "/fjdata-3", FAULTS["403"]), "HTTP 403"),
        (entry("anjuke", "/fangjia/beijing2026/", FAULTS["captcha"]), "captcha"),
        (entry("baidu", "/api/SearchApi/index?area=0", refusal(10000, "not login")), "login has expired"),
        (searches("a", 0, [(60, 0)] * 30)[0], "lacks its key"),
    ],
)
def test_one_bad_entry_is_named_and_loses_no_other(har, bad, cause):
    batches = har(entry("gotohui", "/fjdata-1"), bad, entry("cih", "/data/index/city/beijing.html"))
    assert [len(batch.prices) for batch in batches] == [24, 24]
    assert "entry 2" in notes_of(batches)
    assert cause in notes_of(batches)


def test_other_sites_and_other_figures_are_passed_over(har):
    mirrored = entry("gotohui", "/fjdata-1")
    mirrored["request"]["url"] = "https://fangjia.gotohui.com.example/fjdata-1"
    ranking = as_json(
        {"month": "2026-6", "rows": [{"cityName": "泉州", "distName": "丰泽", "unitPrice": 31}]}
    )
    rents = entry("creprice", "/market/distrank2.html?flag=2", ranking)
    script = entry("gotohui", "/static/app.js", Answer("// gotohui"))
    script["request"]["url"] += "?from=/fjdata-1?"
    with pytest.raises(InputError, match=r"no page of figures from .*gotohui\.com"):
        har(mirrored, rents, script)
    assert prices_of(har(mirrored, urls={"gotohui": "https://fangjia.gotohui.com.example"}))


@pytest.mark.parametrize("secret", [LOGIN, TOKEN])
def test_a_secret_that_a_site_echoes_reaches_no_note(har, secret):
    echoes = [
        entry(
            "eastmoney",
            "/api/data/v1/get?reportName=RPT_ECONOMY_CPI",
            as_json({"result": None, "success": False, "code": 7, "message": secret}),
        ),
        entry(
            "gotohui",
            "/fjdata-3",
            page("上海房价 聚汇数据", f"<table><tr><td>时间<td>新房<tr><td>{secret}<td>1</table>"),
        ),
        entry("baidu", f"/{secret}/ptbk?uniqid={secret}", FAULTS["403"]),
    ]
    with pytest.raises(InputError) as refused:
        har(*echoes)
    told = f"{refused.value} {notes_of(har(*echoes, *searches('a', 0, [(60, 0)] * 30)))}"
    assert all(told.count(f"entry {number}") == 2 for number in (1, 2, 3))
    assert secret[:12] not in told


def test_a_file_past_the_limit_is_refused_unread_and_a_damaged_one_with_its_cause(tmp_path):
    path = tmp_path / "visit.har"
    for text in ('{"log": {"entries": [{"request":', '{"log": {}}', '{"log": {"entries": ' + "[" * 10**5):
        path.write_text(text)
        with pytest.raises(InputError, match="cut off or damaged"):
            read_har(path)
    with path.open("ab") as file:
        file.truncate(LARGEST_HAR_MB * 10**6 + 1)
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_har(path)
