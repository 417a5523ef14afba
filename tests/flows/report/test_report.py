import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from flows.report.document import ASSETS, labels
from flows.report.page import write_report
from flows.settings import Settings
from ingest.errors import InputError
from models.preprocessing.screening import FORMS, REASONS
from storage import report as queries
from storage.database import open_database
from tests.databases import postgres_database
from tests.flows.stored import (
    HOSTILE_NAMES,
    add_prices,
    add_run,
    add_warning,
    fill_hostile,
    fill_two_runs,
    forecast,
    new_database,
)

INDEX = {"source": "nbs", "measure": "mom", "unit": "index"}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return fill_two_runs(new_database(tmp_path_factory.mktemp("report")))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_report(browser):
    """Opens a database's report, and fails the test on any error, dialog or request."""
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_it(engine, language="en"):
        page.goto(write_report(engine, Settings(language=language)).as_uri())
        return page

    yield open_it
    page.close()
    assert not faults


def embedded_series(engine):
    page = write_report(engine, Settings()).read_text("utf-8")
    return json.loads(re.search(r'id="series">(.*?)</script>', page, re.DOTALL)[1])


def rows(page, section):
    return [" ".join(row.split()) for row in page.locator(f"{section} tbody tr").all_inner_texts()]


def traces(page, section):
    page.wait_for_selector(f"{section} .scatterlayer path.js-line", state="attached")
    return page.locator(f"{section} .chart").evaluate("chart => chart.data")


def test_a_reader_filters_picks_a_region_and_finds_its_charts(engine, open_report):
    page = open_report(engine)
    expect(page.locator("#lead h1")).to_have_text(
        "Prices are expected to fall in 2 of 3 markets over 12 months"
    )
    expect(page.locator("#simulated")).to_be_hidden()
    assert rows(page, "#ranking") == [
        "1 成都 ChengduNew 101.00 +0.50% +1.50% +6.00% 20%",
        "2 成都 ChengduResale 100.00 −0.25% −0.75% −3.00% 80%",
        "3 北京 BeijingResale 100.00 −1.00% −3.00% −12.00% 80%",
    ]
    page.get_by_role("button", name="12m").click()
    assert rows(page, "#ranking")[0].startswith("1 北京")
    for search in ("chengdu", "成都市"):
        page.get_by_label("Find a region").fill(search)
        expect(page.locator("#ranking tbody tr")).to_have_count(2)
    page.get_by_label("Expected to").select_option("Rise")
    assert rows(page, "#heat") == [f"成都 ChengduNew{' 0.0' * 12}{' 0.5' * 12}"]
    assert rows(page, "#changes") == ["成都 ChengduNew Sep 2024 113.12 105.55 −6.70%"]
    assert rows(page, "#accuracy .backtest")[0] == "1 month 24 0.30% 0.40% 0.75 75%"

    page.locator("#ranking tbody a").click()
    *_, high80, published, expected = traces(page, "#fan")
    assert (published["x"][-1], published["y"][-1]) == ("2023-12-01", 101)
    assert (expected["x"][-1], expected["y"][-1], high80["y"][-1]) == ("2024-12-01", 107.06, 109.2012)
    assert [trace["name"] for trace in traces(page, "#models")] == ["Published", "no change", "recommended"]
    expect(page.locator("#models")).to_contain_text("svr: too short")
    assert rows(page, "#scores")[0].startswith("recommended 0.750.30%")
    assert traces(page, "#past")[1]["x"][0] == "2023-09-01"
    assert rows(page, "#past") == ["1 month 1 1.00% 0.00% – 100%", "3 months 1 3.00% 0.00% – 0%"]
    assert rows(page, "#signals")[0] == "买房 全国 keyword 2m 0.41 0.62 Keptits change leads the price"
    expect(page.locator("#signals")).to_contain_text("1.25% with signals and 1.50% without")

    page.go_back()
    expect(page.locator("#ranking tbody tr")).to_have_count(1)


def test_stale_short_and_odd_series_are_explained(engine, open_report):
    page = open_report(engine)
    page.get_by_role("button", name="Anjuke").click()
    assert sorted(rows(page, "#unforecast")) == [
        "大理 DaliResale too short: 1 of the 2 months needed",
        "拉萨 LasaResaleStale Its prices end in Dec 2022.",
    ]
    for name, text in (("拉萨", "ends in Dec 2022, well before"), ("大理", "No forecast: too short")):
        page.locator("#unforecast").get_by_role("link", name=name).click()
        expect(page.locator("#heading")).to_contain_text(text)
        page.get_by_role("link", name="All regions").click()
    page.get_by_label("Level").select_option("Cities")
    page.locator("#ranking tbody a").click()
    expect(page.locator("#warnings tbody tr")).to_have_text("2023-03Spike+31% and back again")


def test_simulated_data_is_marked_in_chinese_on_a_phone(tmp_path, open_report):
    engine = new_database(tmp_path)
    add_run(engine, forecast(add_prices(engine, "成都", range(9000, 9036), source="simulated"), 9035, -1))
    page = open_report(engine, "zh")
    page.set_viewport_size({"width": 360, "height": 700})

    expect(page.locator("#lead h1")).to_have_text("未来12个月，1个市场中预计1个下跌")
    for go_on in (lambda: None, page.locator("#ranking tbody a").click):
        go_on()
        page.locator("footer").scroll_into_view_if_needed()
        expect(page.locator("#simulated")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#fan .chart")).to_contain_text("模拟数据")


def test_names_like_markup_stay_text(tmp_path, open_report):
    page = open_report(fill_hostile(new_database(tmp_path)))
    for name in HOSTILE_NAMES:
        page.locator("#ranking").get_by_role("link", name=name, exact=True).click()
        expect(page.locator("#heading h1")).to_have_text(name)
        expect(page.locator("#signals tbody b")).to_have_text(name)
        expect(page.locator("#models .legendtext").nth(1)).to_have_text(name)
        expect(page.locator("#fan .annotation-text")).to_have_text(name)
        expect(page.locator("#heading .standfirst")).to_contain_text(f"From 100.00 {name} in")
        page.go_back()
    assert page.locator("main img, main script, main r").count() == 0


def test_a_long_ranking_shows_both_ends_and_unfolds(tmp_path, open_report):
    engine = new_database(tmp_path)
    add_run(engine, *(forecast(add_prices(engine, f"Town {n}", [100, 100]), 100, n / 10) for n in range(31)))
    page = open_report(engine)
    names = page.locator("#ranking tbody a")

    expect(names).to_have_text([f"Town {n}" for n in (*range(30, 20, -1), *range(9, -1, -1))])
    page.locator("#ranking").get_by_role("button", name="11 in between").click()
    expect(names).to_have_text([f"Town {n}" for n in range(30, -1, -1)])


def test_a_mixed_outlook_and_a_forecast_from_a_jump_are_called_so(tmp_path, open_report):
    engine = new_database(tmp_path)
    steady, jumped = add_prices(engine, "北京", [100, 100]), add_prices(engine, "成都", [100, 400])
    add_warning(engine, "file", jumped, "jump", "+300% in the newest month", "2023-12")
    add_run(engine, forecast(steady, 100, 1), forecast(jumped, 400, -5))
    page = open_report(engine)

    expect(page.locator("#lead h1")).to_contain_text("rise in 1 and fall in 1 of 2 markets")
    assert ["Odd last price" in row for row in rows(page, "#ranking")] == [False, True]


def test_forecasts_follow_an_index_that_a_backfill_rescaled(tmp_path):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100] * 12, **INDEX)
    add_run(engine, forecast(series_id, 100, 1, "2023-09"))
    add_run(engine, forecast(series_id, 100, 2))
    add_prices(engine, "成都", [150], last="2022-12", **INDEX)

    [series] = embedded_series(engine)
    assert (series["prices"][-1], series["base"], series["forecast"][0]) == (150, 150, 153)
    assert series["past"][0]["forecast"][0] == series["previous"]["forecast"][0] == 151.5


def test_history_has_gaps_but_no_unfinished_month_or_older_chain(tmp_path):
    engine = new_database(tmp_path)
    add_prices(engine, "北京", [100, 120], last="2020-02", **INDEX)
    chained = add_prices(engine, "北京", [101], **INDEX)
    add_prices(engine, "成都", [7], last="2024-03")
    listed = add_prices(engine, "成都", [8, 9], last="2024-06")
    add_run(engine, forecast(chained, 101, 1), forecast(listed, 8, 1, "2024-05"))

    assert [series["prices"] for series in embedded_series(engine)] == [[101], [7, None, 8]]


def test_a_rerun_is_compared_with_but_the_first_forecast_is_the_one_scored(tmp_path):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100] * 12)
    for monthly_pct, origin in ((1, "2023-11"), (2, "2023-11"), (3, "2023-12")):
        add_run(engine, forecast(series_id, 100, monthly_pct, origin))

    [series] = embedded_series(engine)
    assert [path["forecast"][0] for path in (*series["past"], series["previous"])] == [101, 102]


def test_reading_in_parts_changes_nothing(engine, monkeypatch):
    at_once = embedded_series(engine)
    monkeypatch.setattr(queries, "SERIES_AT_ONCE", 2)
    assert embedded_series(engine) == at_once


def test_postgres_gives_the_same_report(engine):
    with postgres_database() as url:
        found = embedded_series(fill_two_runs(open_database(url)))
    assert {one["id"]: one for one in found} == {one["id"]: one for one in embedded_series(engine)}


def test_each_run_has_its_file_and_a_failure_leaves_it_whole(tmp_path, home, monkeypatch):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100] * 12)
    with pytest.raises(InputError, match="no forecasts"):
        write_report(engine, Settings())
    for _ in range(2):
        add_run(engine, forecast(series_id, 100, 1))
        newest = write_report(engine, Settings())
    whole = newest.read_bytes()
    with pytest.raises(InputError, match=r"must end in \.html"):
        write_report(engine, Settings(), tmp_path / "fangjia.db")

    monkeypatch.setitem(queries.PARTS, "prices", "SELECT nonsense FROM prices WHERE series_id IN :ids")
    with pytest.raises(Exception, match="nonsense"):
        write_report(engine, Settings())
    assert newest.read_bytes() == whole
    names = sorted(path.name for path in (home / "reports").iterdir())
    assert names == ["2024-01-20-run-1.html", "2024-01-20-run-2.html"]


def test_both_languages_have_every_label():
    english, chinese = labels("en"), labels("zh")
    scripts = "".join(path.read_text("utf-8") for path in ASSETS.rglob("*.js"))
    verdicts = {reason.format(form=form).split(":")[0] for reason in REASONS.values() for form in FORMS}

    assert {*re.findall(r'say\("(\w+)"', scripts), *(f"verdict:{v}" for v in verdicts)} <= set(english)
    for key in set(english) - {"monthFormat"}:
        assert set(re.findall(r"{\w+}", english[key])) == set(re.findall(r"{\w+}", chinese[key])), key
