"""The demo's home, and its seeded, made-up prices and signals."""

import os
from datetime import date

import numpy as np
import pandas as pd

from flows.run import recorded_run
from flows.settings import Settings, home, load_settings
from flows.steps.intake.batches import store_batch
from flows.steps.refitting import Refit, publish_refit, refit
from flows.workers import Workers
from ingest.batch import YUAN_PER_M2, Batch
from ingest.errors import InputError
from ingest.sources import SIMULATED
from models.panel import NATIONAL, Floats
from storage.database import reading, writing
from storage.figures.history import read_series

SIMULATED_NOTICE = "These figures are simulated. They are not real prices."
MONTHS = 108
TRACK_RECORD_MONTHS = 6
CITY_PRICES = {
    "北京": 58000, "上海": 56000, "深圳": 61000, "广州": 34000, "杭州": 31000, "南京": 27000,
    "成都": 17000, "武汉": 16000, "西安": 15000, "重庆": 12000, "长沙": 11000, "沈阳": 10000,
}  # fmt: skip
DISTRICT_SHARES = {("成都", "锦江"): 1.45, ("成都", "武侯"): 1.2, ("成都", "双流"): 0.85}
KEYWORD_LEAD = 2
GROUPS = {"loans": {"北京": 3.5, "上海": 2.0, "成都": 1.0, "武汉": 0.5}}


def enter_demo_home() -> None:
    """Switch to an empty home where no setting can send made-up figures to a real database or webhook."""
    demo = home() / "demo"
    harmless = ("FANGJIA_LANGUAGE", "FANGJIA_WORKERS")
    for name in [name for name in os.environ if name.upper().startswith("FANGJIA_") and name not in harmless]:
        del os.environ[name]
    os.environ.pop("PREFECT_API_URL", None)
    os.environ["FANGJIA_HOME"] = str(demo)
    engine = load_settings().database()
    with reading(engine) as connection:
        sources = set(read_series(connection)["source"])
    if sources - {SIMULATED}:
        raise InputError(f"{demo} holds real figures, which the demo would replace. Move that folder first.")
    for path in demo.glob("fangjia.db*"):
        path.unlink()


def simulate_and_refit(settings: Settings) -> Refit:
    """Record a run of some months ago, for a track record; then bring the figures up to date and fit them."""
    today = settings.now().date()
    settings = settings.model_copy(update={"groups": GROUPS})

    def refit_as_of(months_ago: int) -> Refit:
        with writing(earlier.engine) as connection:
            store_batch(connection, simulated_batch(today, months_ago), today)
        return refit(settings, workers=workers)

    with Workers(settings.workers) as workers:
        with recorded_run(settings, "demo", flow_run_id="") as earlier:
            earlier.lines.append(SIMULATED_NOTICE)
            publish_refit(earlier, refit_as_of(TRACK_RECORD_MONTHS))
        return refit_as_of(0)


def simulated_batch(today: date, months_ago: int = 0) -> Batch:
    """One made-up world that ends with last month, without its newest `months_ago` months."""
    rng = np.random.default_rng(0)
    months = pd.period_range(end=pd.Period(today, "M") - 1, periods=MONTHS).strftime("%Y-%m")

    def drifting(size: float, memory: float) -> Floats:
        shocks = rng.normal(0, size, MONTHS + KEYWORD_LEAD)
        return np.convolve(shocks, memory ** np.arange(len(shocks)))[: len(shocks)].astype(float)

    def table(values: Floats, **names: str) -> pd.DataFrame:
        return pd.DataFrame({"month": months, "value": values, **names}).head(MONTHS - months_ago)

    def price_table(changes: Floats, last_price: float, **names: str) -> pd.DataFrame:
        path = changes[:MONTHS].cumsum() + rng.normal(0, 0.0015, MONTHS)
        return table(
            (last_price * np.exp(path - path[-1])).round(), measure="price", unit=YUAN_PER_M2, **names
        )

    credit = drifting(0.0013, 0.93)
    prices, signals = (
        [],
        [table(9 + 600 * credit[KEYWORD_LEAD:], kind="indicator", name="m2_yoy_pct", region=NATIONAL)],
    )
    for city, price in CITY_PRICES.items():
        demand = drifting(0.003, 0.75)
        resale = 0.001 + credit + demand
        prices.append(price_table(resale, price, city=city, district="", market="resale"))
        prices.append(
            price_table(
                0.7 * resale + drifting(0.0015, 0.5), 1.1 * price, city=city, district="", market="new"
            )
        )
        for (_, district), share in (item for item in DISTRICT_SHARES.items() if item[0][0] == city):
            prices.append(
                price_table(
                    resale + drifting(0.003, 0.2),
                    share * price,
                    city=city,
                    district=district,
                    market="resale",
                )
            )
        # One keyword leads the price and one has nothing to do with it.
        for name, interest in (("买房", demand + drifting(0.002, 0)), ("装修", drifting(0.003, 0.75))):
            signals.append(
                table(
                    (400 * np.exp(30 * interest[KEYWORD_LEAD:])).round(),
                    kind="search",
                    name=name,
                    region=city,
                )
            )
    return Batch(SIMULATED, "demo", 15, pd.concat(prices), pd.concat(signals))
