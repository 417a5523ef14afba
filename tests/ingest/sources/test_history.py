"""The walk back through yearly pages."""

import re
from datetime import date

import pytest

from tests.ingest.sources.visits import replacing, shown
from tests.standins import listing_sites
from tests.standins.replies import NOT_FOUND, Answer, page, table
from tests.standins.server import FAULTS

BOTH, RESALE = ("new", "resale"), ("resale",)
HEADER = ["时间", "二手房均价", "新房均价"]


def own_page(body):
    return lambda site, code, year: page(f"{year}年北京上海东湖房价 - 聚汇数据", body.format(year=year))


def redirect(path):
    return lambda site, code, year: Answer("", 302, {"Location": path.format(code=code)})


EMPTY_YEARS = {
    "404": lambda *_: NOT_FOUND,
    "no table": own_page("<p>房价走势</p>"),
    "no table, and a login box": own_page("<input placeholder='请输入验证码'>"),
    "a word for no data": own_page("暂无数据"),
    "a header alone": own_page(table([HEADER])),
    "dashes": own_page(table([HEADER, ["{year}-01", "--", "--"]])),
    "a redirect to the overview": redirect("/fjdata-{code}"),
    "a redirect to a missing page": redirect("/"),
    "the overview itself": lambda site, code, year: listing_sites.gotohui(site, f"/fjdata-{code}", {}),
    "the newest year": lambda site, code, year: listing_sites.gotohui(site, f"/years/{code}/2026/", {}),
    "an empty reply": lambda *_: Answer(),
    "a page of another kind": lambda *_: FAULTS["layout"],
    "HTTP 500": lambda *_: Answer("", 500),
}


def on_years(years, fault):
    return lambda call, usual: fault(call, usual) if re.search(f"({years})/", call.path) else usual


def year_calls(site):
    return [call.path for call in site.calls("gotohui") if "years" in call.path]


@pytest.mark.parametrize("way", EMPTY_YEARS)
def test_the_whole_history_arrives_however_an_empty_year_is_answered(site, store, way):
    site.first_month["gotohui"] = "2023-06"
    site.faults["gotohui"] = lambda call, usual: (
        EMPTY_YEARS[way](site, *re.findall(r"\d+", call.path))
        if usual is NOT_FOUND and "years" in call.path
        else usual
    )
    assert store.run("gotohui", retries=0) is None
    assert store.prices == shown(site, "gotohui", BOTH, True)
    assert store.run("gotohui", retries=0) is None
    store.run("gotohui")
    assert not year_calls(site)


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [(replacing("2025", "2019"), "for 2019, not 2025"), (replacing("table", "div"), "no table")],
)
def test_a_bad_page_for_a_year_with_figures_is_a_failure(site, store, is_old, fault, cause):
    site.old_layouts = is_old
    site.faults["gotohui"] = on_years("2025", fault)
    assert cause in str(store.run("gotohui", districts=False))
    assert not any(key[3].startswith(("2019", "2025-01")) for key in store.prices)
    site.faults.clear()
    assert store.run("gotohui", districts=False) is None
    assert store.prices == shown(site, "gotohui", BOTH, False)


def test_a_passing_fault_in_old_years_is_noted_and_made_good_by_the_next_run(site, store):
    site.first_month["gotohui"] = "2021-03"
    site.faults["gotohui"] = on_years("2023|2024", lambda *_: FAULTS["empty"])
    assert store.run("gotohui", districts=False) is None
    assert "北京 2024, 北京 2023" in store.notes
    site.faults.clear()
    store.run("gotohui", districts=False)
    assert store.prices == shown(site, "gotohui", BOTH, False)


@pytest.mark.parametrize("is_old", [False, True])
def test_anjukes_page_for_another_year_is_refused(site, store, is_old):
    site.old_layouts = is_old
    site.faults["anjuke"] = replacing("2024", "2019")
    assert "for 2019, not 2024" in str(store.run("anjuke"))
    assert min(key[3] for key in store.prices) == "2025-01"


def test_a_captcha_is_never_taken_for_an_empty_year(site, store):
    site.faults["gotohui"] = on_years("2023", lambda *_: FAULTS["captcha"])
    assert "captcha" in str(store.run("gotohui"))
    assert year_calls(site)[-1] == "/years/1/2023/"


def test_history_is_read_within_a_budget_and_then_left_alone(site, store):
    for _ in range(4):
        assert store.run("gotohui", history_pages=4) is None
        assert len(year_calls(site)) == 4
    assert store.prices == shown(site, "gotohui", BOTH, True)
    store.run("gotohui")
    assert len(site.calls("gotohui")) == 4


@pytest.mark.parametrize("source", ["gotohui", "anjuke"])
def test_a_backfill_is_found_in_the_next_month(site, store, source):
    store.run(source)
    site.first_month[source], site.today = "2020-05", date(2026, 9, 1)
    store.run(source)
    assert store.prices.items() >= shown(site, source, RESALE, False).items()
    assert not any("2025" in each.path for each in site.calls(source))


def test_years_that_all_lack_the_same_months_are_said_once_and_left_for_a_year(site, store):
    every_month = site.months
    site.months = lambda source: [month for month in every_month(source) if month[5:] >= "08"]
    assert store.run("anjuke") is None
    assert store.prices == shown(site, "anjuke", RESALE, False)
    assert store.notes.count("only the months 08,09,10,11,12") == 1

    site.today = date(2026, 9, 20)
    store.run("anjuke")
    assert not store.notes
    assert all("2026" in call.path for call in site.calls("anjuke"))

    site.months, site.today = every_month, date(2027, 8, 20)
    store.run("anjuke")
    assert store.prices.items() >= shown(site, "anjuke", RESALE, False).items()
