import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from flows.report.page import write_report
from flows.settings import Settings
from tests.flows.report.helpers import fill_official
from tests.flows.stored import fill_two_runs, new_database

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def made_up(tmp_path_factory):
    """Forecasts with round numbers, and no groups, as in a home that an older release wrote."""
    return fill_two_runs(new_database(tmp_path_factory.mktemp("made_up")))


@pytest.fixture(scope="session")
def official(tmp_path_factory):
    """A first real run on an index of six cities."""
    return fill_official(new_database(tmp_path_factory.mktemp("official")))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a database's report in a desktop window, and fails the test on any error, dialog or request."""
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_it(engine, language="en", address=""):
        output = tmp_path / f"report-{len(list(tmp_path.glob('report-*')))}.html"
        page.goto(write_report(engine, Settings(language=language), output).as_uri() + address)
        return page

    yield open_it
    page.close()
    assert not faults
