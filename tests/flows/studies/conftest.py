from functools import cache
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import fangjia
from tests.flows.report.conftest import browser  # noqa: F401
from tests.models.signal_panels import market

# Small searches and few origins, so that all five studies take seconds.
QUICK = {
    "fractional-grey": {},
    "weighted-markov": {},
    "keywords": {"population": 6, "rounds": 4},
    "indicators": {"population": 4, "rounds": 1, "networks": 2, "hidden": 3, "epochs": 20, "p": 1, "q": 0},
    "lstm": {"population": 2, "rounds": 1, "units": 4, "epochs": 12},
}
HOSTILE = "=1+1<img src=//a.invalid onerror=alert(1)></script>"


def market_with_keywords(months=60):
    """Seasonal prices, a keyword that follows their level, and two that do not."""
    random, dates = np.random.default_rng(0), pd.date_range("2015-01", periods=months, freq="MS")
    prices = pd.Series(market(months) * np.exp(0.02 * np.sin(np.arange(months) * np.pi / 6)), dates)
    keywords = {
        "买房": prices / 100 + random.normal(0, 0.3, months),
        "租房": random.uniform(50, 60, months),
        HOSTILE: random.uniform(50, 60, months),
    }
    return prices, pd.DataFrame(keywords, dates)


@pytest.fixture(scope="session")
def quick_study():
    @cache
    def run(method):
        if method == "lstm" and not find_spec("jax"):
            pytest.skip("the neural extra is not installed")
        prices, keywords = market_with_keywords()
        options = {"holdout": 3, "horizon": 2, "origins": "2019-06..2019-11", "language": "zh"}
        return fangjia.study(prices, method, keywords, settings=QUICK[method], **options)

    return run
