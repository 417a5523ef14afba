"""Forecasts against what was then published. Error is the mean of 100 x |ln(forecast / actual)|."""

import numpy as np
import pandas as pd

from models.engine.backtest import Backtest
from models.panel import Panel
from models.preprocessing.cleaning import only_prices

MEASURES = ["forecasts", "r", "mae", "rmse", "mape", "r2", "error", "vs_naive", "coverage80"]


def leaderboard(panel: Panel, backtest: Backtest) -> pd.DataFrame:
    """One row for each model with a forecast that can be checked, indexed by model, best first.

    `vs_naive` is the error over that of no change on the same forecasts. `mape` is in percent.
    """
    table = backtest.forecasts
    prices = np.pad(only_prices(panel.prices), [(0, 0), (0, 1)], constant_values=np.nan)
    start = table.origin.to_numpy() - panel.first_month
    end = np.minimum(start + table.horizon.to_numpy(), prices.shape[1] - 1)
    table = table.assign(start=prices[table.series, start], actual=prices[table.series, end])
    scores = {model: _measures(rows) for model, rows in table.dropna(subset="actual").groupby("model")}
    board = pd.DataFrame.from_dict(scores, orient="index", columns=MEASURES)
    return board.rename_axis("model").sort_values(["vs_naive", "error"])


def _measures(rows: pd.DataFrame) -> list[float]:
    forecast, actual = rows.forecast.to_numpy(), rows.actual.to_numpy()
    miss = forecast - actual
    error, naive_error = (100 * np.abs(np.log(guess / actual)).mean() for guess in (forecast, rows.start))
    varies = np.ptp(actual) > 0
    return [
        len(rows),
        np.corrcoef(forecast, actual)[0, 1] if varies and np.ptp(forecast) > 0 else np.nan,
        np.abs(miss).mean(),
        np.sqrt(np.mean(miss**2)),
        100 * np.abs(miss / actual).mean(),
        1 - np.mean(miss**2) / actual.var() if varies else np.nan,
        error,
        error / naive_error if naive_error else np.nan,
        rows.actual.between(rows.lo80, rows.hi80).mean(),
    ]
