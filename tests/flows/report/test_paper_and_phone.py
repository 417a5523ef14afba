"""The report printed to A4 from a desktop window, and on a phone."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.flows.report.helpers import traces
from tests.flows.stored import add_prices, add_run, forecast, new_database

# Runs after the report's own listener: the labels that each chart then has on its axes.
NOTE_AXES = """addEventListener("beforeprint", () => {
  const ticks = (chart, axis) => [...chart.querySelectorAll(`g.${axis}tick`)].map((tick) => tick.textContent);
  const charts = [...document.querySelectorAll("main:not([hidden]) .chart")];
  window.axes = charts.flatMap((chart) => [ticks(chart, "x"), ticks(chart, "y")]);
})"""
# The cells of a table that the edge of its frame, or its column of names, cuts through.
CUT_CELLS = """[...document.querySelectorAll("main:not([hidden]) td + td")].filter((cell) => {
  const { left, right } = cell.getBoundingClientRect();
  const covers = [cell.closest(".scroll"), cell.parentElement.firstChild];
  const edges = covers.map((cover) => cover.getBoundingClientRect().right);
  return cell.scrollWidth > cell.clientWidth || edges.some((edge) => left + 1 < edge && edge < right - 1);
}).map((cell) => cell.textContent)"""


def sheets(page):
    """The text of each sheet of A4, in the order in which it was drawn."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    printed = subprocess.run(
        ["pdftotext", "-raw", "-", "-"], input=page.pdf(format="A4"), capture_output=True, check=True
    )
    return [" ".join(sheet.split()) for sheet in printed.stdout.decode().split("\f")[:-1]]


@pytest.mark.parametrize(
    ("address", "charts", "unfolded"),
    [("", 12, "Horizon: 12 months"), ("#city=成都", 3, "Sep 2026")],
    ids=["overview", "region"],
)
def test_every_axis_is_on_the_paper(official, open_report, address, charts, unfolded):
    page = open_report(official, address=address)
    page.evaluate(NOTE_AXES)
    left = printed = " ".join(sheets(page))

    axes = page.evaluate("axes")
    assert len(axes) == 2 * charts
    for labels in axes:
        assert len(labels) >= 2
        _, found, left = left.partition(" ".join(labels))
        assert found, labels
    assert unfolded in printed
    assert page.locator(".chart:visible").first.evaluate("chart => chart.layout.width === chart.clientWidth")


def test_every_sheet_has_its_column_names_and_the_simulated_mark(tmp_path, open_report):
    engine = new_database(tmp_path)
    ids = [add_prices(engine, f"Town {n}", [100] * 13, source="simulated") for n in range(60)]
    add_run(engine, *(forecast(series_id, 100, -1) for series_id in ids))
    printed = sheets(open_report(engine, address="#direction=fall&search=town"))

    assert "Find a region: town · Horizon: 12 months · Expected to: Fall" in printed[0]
    ranking = [sheet for sheet in printed if "−12.00% 80%" in sheet]
    heat = [sheet for sheet in printed if "0.0 0.0 −1.0 −1.0" in sheet]
    assert len(ranking) > 1
    assert len(heat) > 1
    assert all("1m 3m 12m" in sheet and "Chance of fall" in sheet for sheet in ranking)
    assert all("Feb Mar Apr" in sheet for sheet in heat)
    assert all("Simulated" in sheet for sheet in printed)
    assert " ".join(printed).count("Town ") == 2 * 60


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_number_is_cut_on_a_phone(official, open_report, language):
    page = open_report(official, language)
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator("#heat .scroll").evaluate("frame => frame.scrollBy(55, 0)")
    assert page.evaluate(CUT_CELLS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.locator("#ranking tbody a").first.click()
    page.locator("summary").click()
    assert page.evaluate(CUT_CELLS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_simulated_data_is_marked_in_chinese(tmp_path, open_report):
    engine = new_database(tmp_path)
    add_run(engine, forecast(add_prices(engine, "成都", range(9000, 9036), source="simulated"), 9035, -1))
    page = open_report(engine, "zh")

    expect(page.locator("#lead h1")).to_have_text("预计到2024年12月，成都 二手房价格下跌12.0%")
    for go_on in (lambda: None, page.locator("#ranking tbody a").click):
        go_on()
        page.locator("footer").scroll_into_view_if_needed()
        expect(page.locator("#simulated")).to_be_in_viewport()
    assert traces(page, "#fan")
    expect(page.locator("#fan .chart")).to_contain_text("模拟数据")
