"""Databases for the report's tests, and ways to read its pages."""

import json
import re
from datetime import date
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from flows.report.page import write_report
from flows.run import recorded_run
from flows.settings import Settings
from flows.steps.refitting import publish_refit, refit
from tests.flows.stored import add_prices

INDEX = {"source": "nbs", "measure": "mom", "unit": "index"}
# Two of each tier.
CITIES = ["北京", "上海", "成都", "哈尔滨", "洛阳", "大理"]


def run_forecast(engine, regions=None, **chosen):
    """A real run, without Prefect."""
    chosen = {"models": ["naive"], "workers": 1, "today": date(2024, 1, 20)} | chosen
    with TemporaryDirectory() as home, patch.dict("os.environ", FANGJIA_HOME=home):
        settings = Settings(database_url=str(engine.url), **chosen)
        with recorded_run(settings, "forecast", "") as run:
            publish_refit(run, refit(settings, regions=regions))
    return engine


def fill_official(engine):
    """Three years of rises and one of falls, to October, forecast 36 months ahead."""
    rng = np.random.default_rng(0)
    for city in CITIES:
        for market in ("new", "resale"):
            changes = np.r_[np.full(36, 100.5), np.full(12, 99.6)] + rng.normal(0, 0.15, 48)
            add_prices(engine, city, changes.round(1), last="2023-10", market=market, **INDEX)
    return run_forecast(engine, horizon=36, groups={"loans": {"北京": 3, "成都": 1}})


def embedded(engine, name="series", language="en"):
    page = write_report(engine, Settings(language=language)).read_text("utf-8")
    return json.loads(re.search(f'id="{name}">(.*?)</script>', page, re.DOTALL)[1])


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def rows(page, section):
    return texts(page, f"{section} tbody tr")


def traces(page, section):
    page.wait_for_selector(f"{section} .scatterlayer path.js-line", state="attached")
    return page.locator(f"{section} .chart").first.evaluate("chart => chart.data")
