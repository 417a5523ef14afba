import re

import openpyxl
import pandas as pd
import pytest

from flows.report.studies.parts import Words
from flows.report.studies.writing import write_study
from flows.studies.run import METHODS
from tests.flows.studies.conftest import HOSTILE
from tests.models.grey_series import CHENGDU, CHENGDU_LATER

each_study = pytest.mark.parametrize("method", METHODS)


@each_study
def test_a_page_draws_and_saves_figures_with_no_error_or_request(
    method, quick_study, browser, tmp_path, long
):
    study = quick_study(method)
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda sent: sent.url.startswith(("blob:", "file:")) or faults.append(sent.url))
    page.goto(write_study(study, tmp_path)[0].as_uri())
    page.wait_for_selector("body[data-drawn]", timeout=120_000)
    assert page.locator("figure .cartesianlayer").count() == len(study.figures) > 3
    assert page.locator("img").count() == 0
    formats = {"svg": b"<svg", "png": b"\x89PNG"} if long or method == "fractional-grey" else {}
    for kind, start in formats.items():
        with page.expect_download() as saved:
            page.locator(f"button[value={kind}]").first.click()
        assert saved.value.suggested_filename == f"{method}-{next(iter(study.figures))}.{kind}"
        assert saved.value.path().read_bytes().startswith(start)
    page.close()
    assert not faults


@each_study
def test_every_heading_and_verdict_is_translated(method, quick_study):
    tables, words = quick_study(method).tables, Words("zh")
    texts = {text for table in tables.values() for text in [*table, *table.get("verdict", [])]}
    english = {text for text in texts - {HOSTILE} if re.search(r"(?<![-\w])[a-z]{3}", words.term(text))}
    assert english == set()


def test_the_workbook_has_every_table_and_no_formula(quick_study, tmp_path):
    study = quick_study("keywords")
    book = openpyxl.load_workbook(write_study(study, tmp_path)[1])
    assert len(book.sheetnames) == 1 + len(study.tables)
    [cell] = [row[0] for row in book.worksheets[1] if row[0].value == HOSTILE]
    assert cell.data_type == "s"


@pytest.fixture
def two_cities(tmp_path):
    months = pd.period_range("2017-04", periods=14, freq="M")
    prices = {"月份": months, "成都": [*CHENGDU, *CHENGDU_LATER], "武汉": range(9000, 10_400, 100)}
    pd.DataFrame(prices).astype({"月份": str}).to_excel(tmp_path / "fractional-grey-study.xlsx", index=False)
    return tmp_path / "fractional-grey-study.xlsx"


def test_the_command_writes_a_page_and_a_workbook(command, two_cities, tmp_path):
    options = ["--method", "fractional-grey", "--series", "chengdu", "--set", "order=1.04", "--seed", 7]
    printed = command("study", two_cities, *options, "--output", tmp_path / "new" / "folder")
    assert "cannot be claimed to beat no change" in printed
    sheets = pd.read_excel(tmp_path / "new/folder/fractional-grey-study.xlsx", None, engine="calamine")
    assert sheets["13 MAPE of the three models"]["MAPE held out (%)"][1] == pytest.approx(5.40, abs=0.01)
    [settings] = [sheet for name, sheet in sheets.items() if "Settings of the study" in name]
    assert {("--seed", "7"), ("--set order", "1.04")} <= set(settings.itertuples(index=False, name=None))
    assert "r = 1.04 was given" in (tmp_path / "new/folder/fractional-grey-study.html").read_text("utf-8")


def test_the_command_never_writes_over_its_input(command, two_cities, tmp_path):
    before = two_cities.read_bytes()
    options = ["--method", "fractional-grey", "--series", "成都", "--output", tmp_path]
    assert "would be lost" in command("study", two_cities, *options, status=2)
    assert two_cities.read_bytes() == before


def test_of_several_series_one_is_chosen_by_region_and_market(command, tmp_path):
    rows = [
        ("广州", market, year, price + 100 * (year - 2015))
        for market, price in (("new", 9000), ("resale", 8000))
        for year in range(2015, 2021)
    ]
    pd.DataFrame(rows, columns=["city", "market", "year", "price"]).to_csv(tmp_path / "in.csv", index=False)
    study = ["study", tmp_path / "in.csv", "--method", "weighted-markov", "--output", tmp_path]
    assert "--series '广州 new'" in command(*study, "--series", "广州", status=2)
    command(*study, "--series", "广州 resale")
    assert pd.read_excel(tmp_path / "weighted-markov-study.xlsx", 1, engine="calamine")["Actual"][0] == 8000
