"""The statistics bureau's data portal."""

from datetime import date

import pytest

from tests.ingest.sources.visits import replacing
from tests.standins.replies import as_json


def test_history_comes_once_and_the_last_two_years_each_time(site, store):
    site.first_month["nbs_portal"] = "2019-01"
    assert store.run("nbs_portal") is None
    months = [month for month in site.months("nbs_portal") if not month.endswith("-01")]
    names = {name for name, _, _ in store.signals}
    assert len(names) == 7
    assert set(store.signals) == {(name, "全国", month) for name in names for month in months}
    level = site.indicator("floor", "2019-03")
    assert store.signals["floor_started_ytd_10k_m2", "全国", "2019-03"] == pytest.approx(40 * 3 * level)
    assert store.signals["floor_sold_ytd_yoy_pct", "全国", "2019-03"] == pytest.approx(level - 100)
    assert store.signals["residential_share_of_floor_sold_ytd_pct", "全国", "2019-03"] == 85

    site.today = date(2026, 9, 25)
    store.run("nbs_portal")
    spans = [call.query["dts"][0] for call in site.calls("nbs_portal")]
    assert spans == ["202601MM-202608MM", "202401MM-202512MM"] * 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (replacing('"da": "000000000000"', '"da": "110000000000"'), "not about the whole country"),
        (replacing("万平方米", "平方米"), "not in 万平方米"),
        (replacing('"code": "2026', '"code": "2016'), "other months"),
        (replacing('"_id": "', '"_id": "0'), "other indicators"),
        (lambda *_: as_json({"success": False, "state": 50000}), "state 50000"),
    ],
)
def test_a_reply_to_another_question_is_refused(site, store, fault, cause):
    site.faults["nbs_portal"] = fault
    assert cause in str(store.run("nbs_portal"))
    assert not store.signals


def test_one_lost_table_does_not_stop_the_others(site, store):
    lost = as_json({"success": False, "state": 50000})
    site.faults["nbs_portal"] = lambda call, usual: lost if call.query["cid"].startswith("cac") else usual
    assert store.run("nbs_portal")
    assert ("residential_share_of_floor_sold_ytd_pct", "全国", "2024-02") in store.signals
