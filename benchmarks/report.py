"""The report's size, its writing time and its response in Chromium, for 140 and 3,000 series of 15 years."""

import shutil
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright
from sqlalchemy import Engine

from benchmarks.decade import made_up_group
from flows.report.page import write_report
from flows.settings import Settings
from storage.database import writing
from storage.figures.revisions import Arrival, store_prices
from storage.outlook import replace_positions, store_group
from tests.flows.stored import TODAY, add_run, forecast, months, new_database

MONTHS = 180
POSITION = {
    "peak_month": "2021-08", "from_peak_pct": -9.0, "months_falling": 3, "previous_origin": "2023-11",
    "month": "2024-11", "forecast_before": 9900.0, "forecast_now": 9800.0, "surprise_pct": -0.2,
    "from_backtest": 0,
}  # fmt: skip


def filled_database(folder: Path, count: int) -> Engine:
    """Random walks, and made-up results of the default models for two runs, with groups."""
    rng, engine, ids = np.random.default_rng(0), new_database(folder), np.arange(1, count + 1)
    prices = pd.DataFrame({"city": np.repeat([f"Town {n}" for n in ids], MONTHS)}).assign(
        month=np.tile(months("2023-12", MONTHS), count),
        value=(10_000 * rng.normal(1, 0.005, (count, MONTHS)).cumprod(axis=1)).round().ravel(),
        district="",
        market="resale",
        measure="price",
        unit="yuan/m²",
    )
    with writing(engine) as connection:
        store_prices(connection, Arrival("file", "file", 15, TODAY), prices)

    def for_every_series(frame: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"series_id": ids}).merge(frame.drop(columns="series_id"), how="cross")

    for origin in ("2023-11", "2023-12"):
        outcomes = [forecast(0, 10_123.4, rng.normal(0, 0.3), origin, model) for model in Settings().models]
        run_id = add_run(
            engine, *({name: for_every_series(f) for name, f in one.items()} for one in outcomes)
        )
    with writing(engine) as connection:
        replace_positions(connection, run_id, "series", pd.DataFrame({"id": ids, **POSITION}))
        for name, market in product(("all", "tier1", "tier2", "tier3"), ("new", "resale")):
            store_group(connection, run_id, "file", 0, made_up_group(name, market, pd.Period(origin)))
    return engine


def seconds_in_browser(page: Page, report: Path) -> dict[str, float]:
    def until(selector: str, action: Callable[[], object]) -> float:
        start = perf_counter()
        action()
        page.wait_for_selector(selector)
        return perf_counter() - start

    return {
        "open": until("#rising .main-svg", lambda: page.goto(report.as_uri())),
        "sort": until("[aria-sort=ascending]", lambda: page.click("[aria-sort] button")),
        "filter": until("#ranking a:text-is('Town 99')", lambda: page.fill("[name=search]", "town 99")),
        "pick": until("#past .main-svg", lambda: page.click("#ranking a")),
    }


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in (140, 3000):
            with TemporaryDirectory() as folder:
                engine = filled_database(Path(folder), count)
                start = process_time()
                report = write_report(engine, Settings(), Path(folder, "report.html"))
                written = (
                    f"{report.stat().st_size / 1e6:.1f} MB, written in {process_time() - start:.2f} s of CPU"
                )
                waits = seconds_in_browser(browser.new_page(), report)
                print(f"{count:,} series: {written};", ", ".join(f"{n} {s:.2f} s" for n, s in waits.items()))


if __name__ == "__main__":
    main()
