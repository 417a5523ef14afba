"""How far forecasts were from what was then published.

A case is one forecast beside its `origin_value` and `actual`. Error is 100 x |ln(forecast / actual)|.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.panel import Floats

# What the interval score charges for each unit by which an 80% interval is missed: 2 / (1 - 0.8).
MISS_PENALTY = 10


def terms(actual: Floats, forecast: Floats, bounds: Mapping[str, Floats]) -> dict[str, NDArray[Any]]:
    """Each case's share of the measures that are means, from log changes. All but coverage are in percent."""
    low, high = bounds["lo80"], bounds["hi80"]
    missed_by = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return {
        "error": 100 * np.abs(forecast - actual),
        "naive_error": 100 * np.abs(actual),
        "bias": 100 * (forecast - actual),
        "coverage80": missed_by == 0,
        "coverage95": (bounds["lo95"] <= actual) & (actual <= bounds["hi95"]),
        "interval_score": 100 * (high - low + MISS_PENALTY * missed_by),
    }


def case_terms(cases: pd.DataFrame) -> pd.DataFrame:
    names = ("actual", "forecast", "lo80", "hi80", "lo95", "hi95")
    changes = {name: np.log((cases[name] / cases["origin_value"]).to_numpy(float)) for name in names}
    return pd.DataFrame(terms(changes["actual"], changes["forecast"], changes), index=cases.index)


def mean_scores(cases: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean measures for each value of some columns. `vs_naive` is the error over that of no change."""
    grouped = case_terms(cases).groupby([cases[name] for name in by])
    scores = grouped.mean()
    scores.insert(0, "forecasts", grouped.size())
    scores.insert(3, "vs_naive", scores["error"] / scores["naive_error"].replace(0, np.nan))
    return scores


def price_errors(predicted: Floats, actual: Floats) -> dict[str, float]:
    """MAE and RMSE in the prices' unit, and MAPE in percent."""
    miss = predicted - actual
    return {
        "mae": float(np.abs(miss).mean()),
        "rmse": float(np.sqrt(np.mean(miss**2))),
        "mape": float(100 * np.abs(miss / actual).mean()),
    }


def goodness_of_fit(predicted: Floats, actual: Floats) -> dict[str, float]:
    """Pearson's r and the coefficient of determination. NaN where a side does not vary."""
    varies = np.ptp(actual) > 0
    return {
        "r": float(np.corrcoef(predicted, actual)[0, 1]) if varies and np.ptp(predicted) > 0 else np.nan,
        "r2": float(1 - np.mean((predicted - actual) ** 2) / actual.var()) if varies else np.nan,
    }
