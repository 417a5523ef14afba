"""Finding regions, reading their pages, and sharing their addresses."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.flows.report.helpers import rows, texts, traces
from tests.flows.stored import HOSTILE_NAMES, add_prices, add_run, fill_hostile, forecast, new_database


def home_of(folder, regions, source="anjuke"):
    """Each region falls more than the one before."""
    engine = new_database(folder)
    ids = [
        add_prices(engine, city, [100, 100], source=source, district=district) for city, district in regions
    ]
    add_run(engine, *(forecast(series_id, 100, -(1 + place) / 10) for place, series_id in enumerate(ids)))
    return engine


def test_a_reader_filters_picks_a_region_and_finds_its_charts(made_up, open_report):
    page = open_report(made_up)
    expect(page.locator("#simulated")).to_be_hidden()
    assert rows(page, "#ranking") == [
        "1 成都 ChengduNew 0.00% +0.50% +1.50% +6.00% 20%",
        "2 成都 ChengduResale 0.00% −0.25% −0.75% −3.00% 80%",
        "3 北京 BeijingResale 0.00% −1.00% −3.00% −12.00% 80%",
    ]
    page.get_by_role("button", name="12m").click()
    assert rows(page, "#ranking")[0].startswith("1 北京")
    page.get_by_label("Expected to").select_option("Rise")
    assert rows(page, "#heat") == [f"成都 ChengduNew{' 0.0' * 12}{' 0.5' * 12}"]
    assert rows(page, "#accuracy .backtest")[0] == "1 month 24 0.30% 0.40% 0.75 75%"

    page.locator("#ranking tbody a").click()
    *_, high80, published, expected = traces(page, "#fan")
    expect(page.locator("#heading .standfirst")).to_contain_text("From 101.00 (Dec 2020 = 100) in Dec 2023")
    assert (published["x"][-1], published["y"][-1]) == ("2023-12-01", 101)
    assert (expected["x"][-1], expected["y"][-1], high80["y"][-1]) == ("2024-12-01", 107.06, 109.2012)
    assert [trace["name"] for trace in traces(page, "#models")] == ["Published", "No change", "Recommended"]
    assert rows(page, "#models")[0].startswith("Recommended 0.75 0.30%")
    assert texts(page, ".glossary dt")[-1] == "Support vector regression svr"
    expect(page.locator(".glossary")).to_contain_text("No forecast: too short")
    assert traces(page, "#past")[1]["x"][0] == "2023-09-01"
    assert rows(page, "#past") == ["1 month 1 1.00% 0.00% – 100%", "3 months 1 3.00% 0.00% – 0%"]
    assert rows(page, "#signals")[0] == "买房 national · keyword 2m 0.41 0.62 Keptits change leads the price"
    expect(page.locator("#signals")).to_contain_text("1.25% with signals and 1.50% without")

    assert texts(page, "#city tbody a") == ["成都", "成都", "成都", "锦江"]
    *_, listed, _ = traces(page, "#city")
    assert (listed["name"], listed["y"][-2:]) == ("Resale · Anjuke", [100 * 17000 / 18000, 100])

    page.get_by_role("link", name="All regions").click()
    expect(page.locator("#ranking tbody a")).to_be_focused()
    assert len(rows(page, "#ranking")) == 1


def test_stale_short_and_odd_series_are_explained(made_up, open_report):
    page = open_report(made_up, address="#source=anjuke")
    assert sorted(rows(page, "#unranked")) == [
        "大理 DaliResale too short: 1 of the 2 months needed",
        "拉萨 LasaResaleOut of date Its prices end in Dec 2022, so this forecast starts there and not today.",
    ]
    for name, text in (("拉萨", "Its prices end in Dec 2022"), ("大理", "No forecast: too short")):
        page.locator("#unranked").get_by_role("link", name=name).click()
        expect(page.locator("#heading")).to_contain_text(text)
        page.go_back()
    page.get_by_label("Level").select_option("Cities")
    page.locator("#ranking tbody a").click()
    expect(page.locator("#warnings tbody tr")).to_have_text("2023-03Spike+31% and back again")


def test_a_region_is_found_however_it_is_spelled(tmp_path, open_report):
    searches = {
        ("淮南", "寿县"): ["寿县", "淮南市寿县"],
        ("青岛", "市南"): ["市南区", "青岛 市南", "Shinan District"],
        ("哈尔滨", ""): ["harbin", "哈尔滨市", "Ha'erbin"],
        ("乌鲁木齐", ""): ["urumqi", "Ürümqi"],
        ("成都", "新都"): ["xindu"],
        ("成都", "郫都"): ["pidu", "chengdu pidu"],
    }
    page = open_report(home_of(tmp_path, searches))
    for region, spellings in searches.items():
        for spelling in spellings:
            page.get_by_label("Find a region").fill(spelling)
            assert texts(page, "#ranking tbody a") == [" · ".join(filter(None, region))], spelling


def test_an_address_means_the_same_in_another_home(made_up, tmp_path, open_report):
    page = open_report(made_up, address="#source=anjuke")
    page.locator("#ranking").get_by_role("link", name="成都 · 锦江").click()
    expect(page).to_have_title("成都 · 锦江 · Resale · Anjuke · House price outlook · 2024-01-20")
    address = f"#{urlsplit(page.url).fragment}"
    theirs = home_of(tmp_path, [("北京", ""), ("成都", "武侯"), ("成都", "锦江")])

    page = open_report(theirs, address=address)
    expect(page.locator("#heading h1")).to_have_text("成都 · 锦江 Jinjiang")
    expect(page.locator("#missing")).to_be_hidden()
    for wanted, heading, remark in (
        ("city=beijing&source=nbs", "北京 Beijing", "The nearest that it has is shown."),
        ("city=上海", "About 2 of 3 markets", "This report does not have 上海."),
    ):
        page.evaluate("wanted => location.hash = wanted", wanted)
        expect(page.locator("h1:visible")).to_contain_text(heading)
        expect(page.locator("#missing")).to_contain_text(remark)


def test_filters_outlast_a_reload_and_the_keyboard_keeps_its_place(made_up, open_report):
    page = open_report(made_up)
    page.get_by_label("Expected to").select_option("Fall")
    page.get_by_label("Horizon").select_option("3 months")
    page.reload()
    assert texts(page, "#ranking td.chosen") == ["−3.00%", "−0.75%"]

    page.get_by_role("button", name="Anjuke").press("Enter")
    expect(page.get_by_role("button", name="Anjuke", pressed=True)).to_be_focused()
    page.locator("#ranking tbody a").press("Enter")
    for name in ("2 years", "New · Official"):
        page.get_by_role("button", name=name).press("Enter")
        expect(page.get_by_role("button", name=name, pressed=True)).to_be_focused()


def test_a_long_ranking_shows_both_ends_and_unfolds(tmp_path, open_report):
    page = open_report(home_of(tmp_path, [(f"Town {n}", "") for n in range(41)]))
    names = page.locator("#ranking tbody a")

    expect(names).to_have_text([f"Town {n}" for n in (*range(10), *range(31, 41))])
    page.locator("#ranking").get_by_role("button", name="21 more in between").press("Enter")
    expect(names).to_have_text([f"Town {n}" for n in range(41)])
    expect(names.nth(10)).to_be_focused()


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
