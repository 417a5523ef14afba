import json
from datetime import date, timedelta
from statistics import mean

import pytest

from ingest.errors import InputError, NotSetUpError
from ingest.sources.baidu.reply import Searches
from tests.ingest.sources.visits import replacing, saved, signals_of
from tests.standins.baidu import key_for, refusal, series_reply
from tests.standins.replies import as_json

FIVE = {"baidu_keywords": {"all": ["房价", "房贷", "买房", "限购", "LPR"]}, "baidu_areas": ["广州"]}
ONE = {"baidu_keywords": {"all": ["房价"]}, "baidu_areas": ["全国"], "baidu_budget": 4}


def asked(site):
    """The area, count of keywords, and span of each call for a series."""
    queries = [each.query for each in site.calls("baidu") if "word" in each.query]
    return [(q["area"], len(json.loads(q["word"])), q["startDate"], q["endDate"]) for q in queries]


def on_key(key):
    return lambda request, usual: (
        as_json({"status": 0, "data": key(request)}) if "ptbk" in request.path else usual
    )


def test_without_a_login_it_is_not_set_up(site, store, monkeypatch):
    monkeypatch.delenv("FANGJIA_BAIDU_CIPHER_TEXT")
    assert "FANGJIA_BAIDU_CIPHER_TEXT must hold" in str(store.run("baidu"))
    monkeypatch.delenv("FANGJIA_BAIDU_COOKIE")
    with pytest.raises(NotSetUpError, match="FANGJIA_BAIDU_COOKIE"):
        store.run("baidu")
    assert not site.requests


def test_a_header_is_taken_as_browsers_copy_it(site, store, monkeypatch):
    monkeypatch.setenv("FANGJIA_BAIDU_COOKIE", " cookie: BDUSS=abcdefgh\n")
    assert store.run("baidu", **ONE) is None
    assert site.calls("baidu")[0].headers["Cookie"] == "BDUSS=abcdefgh"
    for damaged in ("BDUSS=abcd…efgh", "BDUSS=abcd\nHost: efgh"):
        monkeypatch.setenv("FANGJIA_BAIDU_COOKIE", damaged)
        message = str(store.run("baidu"))
        assert "whole" in message
        assert "abcd" not in message


def test_the_newest_months_of_every_area_come_first_within_the_budget(site, store):
    assert store.run("baidu", baidu_budget=32) is None
    assert len(site.calls("baidu")) == 32
    assert asked(site)[:15] == [
        (area, 5, "2025-08-01", "2026-07-31") for area in ("0", "911", "910", "95", "94") for _ in range(3)
    ]
    assert asked(site)[15] == ("0", 5, "2024-08-01", "2025-07-31")
    days = [sum(site.searches("房价", 95, date(2026, 6, day))) for day in range(1, 31)]
    assert store.signals["房价", "广州", "2026-06"] == pytest.approx(mean(days), abs=0.005)
    assert "budget" in store.notes


def test_history_is_completed_in_daily_spans_and_then_only_new_months_are_asked(site, store):
    spans = []
    for _ in range(2):
        store.run("baidu", **ONE | {"baidu_budget": 20})
        spans += [date.fromisoformat(end) - date.fromisoformat(start) for *_, start, end in asked(site)]
    assert max(spans) == timedelta(364)
    assert sum(span.days + 1 for span in spans) == (date(2026, 8, 1) - date(2011, 1, 1)).days
    assert len(store.signals) == 187

    site.today = date(2026, 9, 1)
    assert store.run("baidu", **ONE) is None
    assert not site.requests
    site.today = date(2026, 9, 2)
    store.run("baidu", **ONE)
    assert asked(site) == [("0", 1, "2026-08-01", "2026-08-31")]


def test_one_unindexed_keyword_among_five_is_named_and_not_asked_again(site, store):
    site.unindexed = {"买房"}
    assert store.run("baidu", baidu_budget=10, **FIVE) is None
    assert {name for name, _, _ in store.signals} == {"房价", "房贷", "限购", "lpr"}
    assert "no index for the keyword 买房" in store.notes
    store.run("baidu", baidu_budget=4, **FIVE)
    assert [count for _, count, *_ in asked(site)] == [4, 4]


def test_a_refused_area_is_not_blamed_on_a_keyword(site, store):
    site.faults["baidu"] = lambda call, usual: (
        refusal(10002, "bad") if call.query.get("area") == "7777" else usual
    )
    assert "房价 in 苏州" in str(store.run("baidu", **FIVE | {"baidu_areas": ["全国", "苏州:7777"]}))
    assert not any("unindexed" in bookmark for bookmark in store.bookmarks)
    assert "义乌:CODE" in str(store.run("baidu", baidu_areas=["义乌"]))


@pytest.mark.parametrize("path", ["index", "ptbk"])
@pytest.mark.parametrize(
    ("status", "cause"),
    [(10000, "login has expired"), (10001, "blocked this account"), (10018, "automated"), (7, "status 7")],
)
def test_each_refusal_is_told_apart_and_stops_at_once(site, store, path, status, cause):
    site.faults["baidu"] = lambda call, usual: refusal(status, "no") if call.path.endswith(path) else usual
    assert cause in str(store.run("baidu"))
    assert len(site.calls("baidu")) == (1 if path == "index" else 2)
    assert not store.batches


def test_no_data_is_recorded_as_missing(site, store):
    site.faults["baidu"] = lambda *_: refusal(1, "no data")
    assert store.run("baidu", **ONE) is None
    assert not store.signals
    assert "no data on 房价 in 全国 for 2025-08 to 2026-07" in store.notes
    assert "baidu/0/房价/2025-08/2026-07" in store.bookmarks


@pytest.mark.parametrize(
    "key",
    [
        lambda call: "",
        lambda call: key_for("another"),
        lambda call: key_for(call.query["uniqid"]).translate(str.maketrans("12", "21")),
    ],
)
def test_an_empty_or_wrong_key_is_refused(site, store, key):
    site.faults["baidu"] = on_key(key)
    assert "key" in str(store.run("baidu", **ONE))
    assert not store.batches


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("房价", "汽车", "other keywords"), ("202", "201", "other dates")]
)
def test_a_reply_to_another_question_is_refused(site, store, old, new, cause):
    site.faults["baidu"] = replacing(old, new)
    assert cause in str(store.run("baidu", **ONE))
    assert not store.batches


def saved_pair(pairs, start, end, step="day"):
    key = as_json({"status": 0, "data": key_for("id")})
    return f"{series_reply({'房价': pairs}, start, end, 'id', step).body}\n{key.body}"


def test_weekly_values_are_spread_over_their_days():
    weeks = [(100, 0)] * 5 + [(200, 0)] * 4
    assert signals_of(saved(saved_pair(weeks, date(2024, 1, 1), date(2024, 3, 3), "week"), "全国")) == {
        ("房价", "全国", "2024-01"): 100,
        ("房价", "全国", "2024-02"): round((4 * 100 + 25 * 200) / 29, 2),
    }


def test_an_empty_day_counts_as_zero_and_keeps_later_dates_in_place():
    days = [(0, 0)] * 15 + [(60, 0)] * 15 + [(70, 0)] * 31
    signals = signals_of(saved(saved_pair(days, date(2024, 4, 1), date(2024, 5, 31)), "广州市"))
    assert signals == {("房价", "广州", "2024-04"): 30, ("房价", "广州", "2024-05"): 70}


def test_only_whole_months_count():
    assert Searches("房价", date(2024, 3, 31), date(2024, 5, 31), 1, [9] * 60).by_month() == {"2024-04": 9}


def test_a_saved_reply_needs_its_key_and_its_area():
    text = saved_pair([(60, 0)] * 30, date(2024, 4, 1), date(2024, 4, 30))
    with pytest.raises(InputError, match="lacks its key"):
        saved(text.splitlines()[0], "全国")
    with pytest.raises(InputError, match="--city"):
        saved(text)
