"""The official index by both routes, and the macro reports."""

from datetime import date

import pytest

from ingest.errors import InputError
from tests.ingest.sources.visits import Store, after, prices_of, replacing, saved, signals_of
from tests.standins import official
from tests.standins.replies import as_json, page, table
from tests.standins.server import FAULTS, StandIn


def published(site, months=None):
    return {
        (city, "", market, month, measure): site.index(city, market, month, measure)
        for city in site.cities
        for market in ("new", "resale")
        for month in months or site.months("nbs")
        for measure in ("mom", "yoy")
    }


def pages_read(site):
    return [int(each.query["pageNumber"]) for each in site.calls("eastmoney")]


def releases_read(store):
    return [batch.prices["month"][0] for batch in store.batches if batch.route == "release"]


def test_all_70_cities_come_once_and_then_only_recent_pages():
    with StandIn(cities=70, months=40) as site:
        store = Store(site)
        assert store.run("nbs") is None
        assert store.prices == published(site)
        assert pages_read(site) == [1, 2, 3, 4, 5, 6]
        assert releases_read(store) == ["2026-07", "2026-06"]
        assert set(store.batches[-1].prices["published"]) == {"2026-07-15"}

        site.today = date(2026, 9, 15)
        site.revise("nbs", "大理", "2025-10", 98.7)
        assert store.run("nbs") is None
        assert store.prices == published(site)
        assert pages_read(site) == [1, 2]


def test_an_interrupted_history_and_a_backfill_are_completed(site, store):
    site.page_size = 7
    site.faults["eastmoney"] = after(6, site, FAULTS["403"])
    assert store.run("nbs")
    site.faults.clear()
    assert store.run("nbs") is None
    assert pages_read(site) == [1, 2, 3, 4, 7, 8, 9]

    site.first_month["nbs"] = "2023-09"
    store.run("nbs")
    assert pages_read(site) == [1, 2, 3, 4, 9, 10]
    assert store.prices == published(site)


@pytest.mark.parametrize(("broken", "months"), [("eastmoney", 24), ("nbs", 30)])
def test_either_route_goes_on_without_the_other(site, store, broken, months):
    site.faults[broken] = "down"
    assert "HTTP 503" in str(store.run("nbs"))
    assert store.prices == published(site, site.months("nbs")[-months:])


def test_a_disagreement_is_noted(site, store):
    site.revise("nbs", "上海", "2026-07", 90.5, route="eastmoney")
    store.run("nbs")
    assert "上海 resale mom: 90.5 against" in store.notes


def test_an_old_release_is_read_again_when_eastmoney_changes_its_month(site, store):
    store.run("nbs")
    site.today = date(2026, 12, 20)
    site.revise("nbs", "上海", "2026-06", 97.5)
    store.run("nbs")
    assert releases_read(store) == ["2026-11", "2026-10", "2026-06"]
    store.run("nbs")
    assert releases_read(store) == ["2026-11", "2026-10"]


def test_blanks_in_a_later_reply_are_no_figures(site, store):
    store.run("nbs")
    before = dict(store.prices)
    site.revise("nbs", "北京", "2026-07", None)
    assert store.run("nbs") is None
    assert store.prices == before


def test_a_release_for_another_month_is_refused(site, store):
    site.faults["nbs"] = lambda request, usual: (
        official.release(site, "2025-01") if "/t" in request.path else usual
    )
    assert "release for 2025-01, not 2026-07" in str(store.run("nbs"))
    assert releases_read(store) == []


def test_a_list_without_housing_releases_is_a_failure(site, store):
    site.faults["nbs"] = replacing("70个", "七十个")
    assert "lists no release" in str(store.run("nbs"))


@pytest.mark.parametrize("source", ["nbs", "eastmoney"])
def test_a_reply_with_no_rows_is_a_failure(site, store, source):
    site.first_month = dict.fromkeys(site.first_month, "2030-01")
    assert "no rows" in str(store.run(source))


def release(header, row):
    tables = (
        f"<p>表{at}:2016年1月70个大中城市{name}价格指数</p>{table([header, row])}"
        for at, name in enumerate(["新建住宅", "新建商品住宅", "二手住宅"], 1)
    )
    return page("国家统计局信息公开", "".join(tables))


def test_release_columns_are_matched_by_header_and_names_are_tidied():
    header = ["城市", "同比", "定基", "环比"] * 2
    prices = prices_of(saved(release(header, ["秦 皇 岛*", 95.1, 120, 99.9, "襄樊", 96, 130, "—"])))
    assert {key[0::4]: value for key, value in prices.items() if key[2] == "new"} == {
        ("秦皇岛", "yoy"): 95.1,
        ("秦皇岛", "mom"): 99.9,
        ("襄阳", "yoy"): 96,
    }


@pytest.mark.parametrize("month", ["2026-01", "2026-02"])
def test_a_saved_release_has_six_cells_a_row_in_january_and_eight_later(site, month):
    (batch,) = saved(official.release(site, month))
    assert (batch.source, batch.route) == ("nbs", "release")
    assert prices_of([batch]) == published(site, [month])


@pytest.mark.parametrize(
    ("row", "cause"),
    [(["北京", 0.3, -2.1], "no index"), (["北京", 100.3, 99.1, 98], "does not fit the header")],
)
def test_a_release_of_another_shape_is_refused(row, cause):
    with pytest.raises(InputError, match=cause):
        saved(release(["城市", "环比", "同比"], row))


def test_a_release_that_ends_inside_a_number_is_refused():
    text = release(["城市", "环比", "同比"], ["北京", 100.3, 99.1]).body
    with pytest.raises(InputError, match="cut off"):
        saved(text[: text.rindex(".1")])


def test_macro_reports_become_monthly_indicators(site, store):
    assert store.run("eastmoney") is None
    assert len({name for name, _, _ in store.signals}) == 16
    assert max(month for _, _, month in store.signals) == "2026-07"
    figure = site.indicator("RPT_ECONOMY_CURRENCY_SUPPLYBASIC_CURRENCY", "2026-07")
    assert store.signals["m2_100m_yuan", "全国", "2026-07"] == figure
    assert ("fai_ytd_100m_yuan", "全国", "2026-01") not in store.signals
    lags = {name: batch.lag_days for batch in store.batches for name in batch.signals["name"]}
    assert (lags["m2_yoy_pct"], lags["lpr_5y_pct"]) == (24, 0)


def test_a_rate_counts_from_the_day_it_takes_effect_not_its_announcement(store):
    store.run("eastmoney")
    for name in ("rrr_large_pct", "benchmark_loan_1y_pct"):
        november, december, january = (
            store.signals[name, "全国", m] for m in ("2025-11", "2025-12", "2026-01")
        )
        assert november == december != january


def test_older_pages_of_a_report_are_read_once(site, store):
    site.page_size = 20
    store.run("eastmoney")
    assert max(pages_read(site)) == 2
    assert ("cpi_yoy_pct", "全国", "2024-02") in store.signals
    store.run("eastmoney")
    assert pages_read(site) == [1] * 7


def test_one_changed_report_does_not_stop_the_others(site, store):
    site.faults["eastmoney"] = replacing("NATIONAL_SAME", "NATIONAL_YOY")
    assert "no column NATIONAL_SAME" in str(store.run("eastmoney"))
    assert len(store.batches) == 6


def report(**row):
    result = {"pages": 1, "count": 1, "data": [{"REPORT_DATE": "2022-11-30 00:00:00", **row}]}
    return as_json({"result": result, "success": True, "message": "ok", "code": 0})


def test_a_saved_report_is_known_by_its_columns(site):
    assert signals_of(saved(report(NATIONAL_SAME=1.8, NATIONAL_SEQUENTIAL=0))) == {
        ("cpi_yoy_pct", "全国", "2022-11"): 1.8,
        ("cpi_mom_pct", "全国", "2022-11"): 0,
    }
    with pytest.raises(InputError, match="not one of the reports"):
        saved(report(BASE=99.3, BASE_SAME=-0.7, BASE_ACCUMULATE=104.1))
    query = {"reportName": "RPT_ECONOMY_HOUSE_PRICE", "pageSize": 500, "pageNumber": 1}
    assert prices_of(saved(official.eastmoney(site, "/api/data/v1/get", query))) == published(site)


@pytest.mark.parametrize(
    "text", ["城市,月份\n", "", "[1, 2]", "<table><tr><td>数据来源：国家统计局</td></tr></table>"]
)
def test_other_files_are_left_to_the_table_reader(text):
    assert saved(text) is None
