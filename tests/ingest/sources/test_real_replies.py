"""What the sites really sent."""

import json
from datetime import date

import pandas as pd
import pytest

from ingest.collection.saved import read_saved
from ingest.errors import InputError
from ingest.sources.baidu.reply import Indexes, decipher, decode_indexes
from ingest.sources.nbs.release import read_list
from tests.ingest.sources.visits import prices_of, saved, signals_of
from tests.shared_data import DATA, needs_shared
from tests.standins.replies import Answer, as_json

pytestmark = needs_shared


def content(name):
    return (DATA / "replies" / name).read_bytes()


def test_the_releases_give_every_expected_row():
    expected = pd.read_csv(DATA / "replies/nbs/expected.csv").replace({"second_hand": "resale"})
    assert len(expected) == 1960
    batches = [read_saved(path.read_bytes(), None)[0] for path in (DATA / "replies/nbs").glob("release-*")]
    assert prices_of(batches) == {
        (row.city, "", row.market, row.month, measure): getattr(row, measure)
        for row in expected.itertuples()
        for measure in ("mom", "yoy")
    }
    days = {batch.prices["month"][0]: batch.prices["published"][0] for batch in batches}
    assert (days["2016-01"], days["2019-06"], days["2026-01"]) == ("2016-02-26", "2019-07-15", "2026-02-13")


def test_the_list_has_one_housing_release():
    paths, _ = read_list(content("nbs/list-index_1-transcribed.html").decode())
    assert paths == {"2026-07": "/sj/zxfb/202608/t20260817_1965050.html"}


def test_creprice_is_collected_from_its_real_replies(site, store):
    names = {
        "/rank/citySel.html": "citySel-shortened.html",
        "/market/chartsdatanew.html": "chartsdatanew-qz-line.json",
    }
    site.cities = ["泉州"]
    site.answer = lambda call: Answer(content(f"creprice/{names[call.path]}") if call.path in names else "")
    assert store.run("creprice", districts=False) is None
    assert site.requests[-1].query["city"] == "qz"
    assert list(store.prices.values()) == [
        16766, 16955, 16250, 15579, 15447, 15588, 15229, 14998, 14806, 14578, 14194, 14286, 14475,
    ]  # fmt: skip
    assert prices_of(read_saved(content("creprice/chartsdatanew-qz-line.json"), "泉州")) == store.prices
    assert prices_of(read_saved(content("creprice/distrank2-qz.json"), None)) == {
        ("泉州", "丰泽", "resale", "2026-06", "price"): 15291,
        ("泉州", "洛江", "resale", "2026-06", "price"): 10555,
    }


def test_baidus_replies_are_decoded():
    expected = json.loads(content("baidu/search_2022-07_two_keywords.expected.json"))
    indexes = Indexes.model_validate(json.loads(content("baidu/search_2022-07_two_keywords.json"))["data"])
    decoded = {each.keyword: each.values for each in decode_indexes(indexes, expected["ptbk"])}
    assert decoded == {keyword: channels["all"] for keyword, channels in expected["decoded"].items()}

    gaps = json.loads(content("baidu/series_2022-12_366_slots_with_gaps.json"))
    values = decipher(gaps["data"], gaps["ptbk"])
    assert values == [int(slot or 0) for slot in gaps["decoded"].split(",")]
    assert (len(values), values.count(0)) == (366, 165)

    keyless = Indexes.model_validate(json.loads(content("baidu/search_2026-01_no_key.json"))["data"])
    with pytest.raises(ValueError, match="does not fit"):
        decode_indexes(keyless, expected["ptbk"])


def test_baidus_refusals_are_told_apart():
    causes = ["login has expired", "blocked this account", "not in its index", "automated"]
    for refusal, cause in zip(json.loads(content("baidu/refusals.json")), causes, strict=True):
        with pytest.raises(InputError, match=cause):
            saved(json.dumps(refusal))


@pytest.mark.parametrize(
    ("file", "name", "area", "growth"),
    [("sales", "floor_sold", 56482.9, -13.2), ("starts", "floor_started", 34031.3, -24.9)],
)
def test_the_portals_replies_are_read_saved_and_live(site, store, file, name, area, growth):
    reply = content(f"nbs-portal/esData-{file}-area-2026.json")
    signals = signals_of(read_saved(reply, None))
    assert signals[f"{name}_ytd_10k_m2", "全国", "2026-09"] == area
    assert signals[f"{name}_ytd_yoy_pct", "全国", "2026-09"] == growth
    assert sorted({month for *_, month in signals}) == [f"2026-0{month}" for month in range(2, 10)]

    site.today = date(2026, 10, 25)
    site.faults["nbs_portal"] = lambda call, usual: (
        Answer(reply) if call.query["cid"].encode() in reply and "2026" in call.query["dts"][0] else usual
    )
    assert store.run("nbs_portal") is None
    assert store.signals.items() >= signals.items()


def test_eastmoneys_rows_agree_with_the_published_indicators():
    results = [
        {"pages": 1, "count": 1, "data": [row]}
        for row in json.loads(content("eastmoney/sample_rows_2023-01.json")).values()
    ]
    replies = [as_json({"result": result, "success": True, "message": "ok", "code": 0}) for result in results]
    signals = signals_of(saved(reply)[0] for reply in replies)
    signals |= signals_of(read_saved(content("eastmoney/industrial_2022-12_one_row.json"), None))
    assert signals.pop(("industrial_value_added_ytd_yoy_pct", "全国", "2022-11")) == 3.8
    macro = pd.read_csv(DATA / "signals/macro.csv").set_index(["indicator", "date"])["value"]
    assert len(signals) == 11
    for (name, _, month), value in signals.items():
        assert value == pytest.approx(macro[name, f"{month}-01"], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nbs/not-housing-2026-04-27.html", "lacks the 70 cities' tables"),
        ("nbs/list-index_1-transcribed.html", "lists releases"),
        ("creprice/chartsdatanew-qz-bar.json", "histogram"),
        ("creprice/citySel-shortened.html", "no series"),
        ("eastmoney/empty_9201.json", "no rows"),
        ("eastmoney/unknown_report_9501.json", "9501"),
        ("baidu/search_2026-01_no_key.json", "lacks its key"),
        ("baidu/refusals.json", "refusal"),
    ],
)
def test_replies_without_usable_figures_are_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        read_saved(content(name), "泉州")
