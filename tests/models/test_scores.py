import numpy as np
import pandas as pd
import pytest

from models.engine.backtest import Backtest
from models.evaluation.scores import leaderboard
from tests.models.panels import run
from tests.models.series import panel_of


def test_each_measure_follows_its_formula_on_the_months_that_have_a_price():
    panel = panel_of([100.0, 110, 120, 0, 150])
    forecast = np.array([100.0, 130, 1, 140, 1])
    table = pd.DataFrame({"series": 0, "model": "m", "origin": panel.first_month, "horizon": range(1, 6)})
    table = table.assign(forecast=forecast, lo80=forecast - 5, hi80=forecast + 12)
    error = 100 * np.log(110 / 100 * 130 / 120 * 150 / 140) / 3
    assert leaderboard(panel, Backtest(table, pd.DataFrame())).loc["m"].to_dict() == pytest.approx(
        {
            "forecasts": 3,
            "r": 11 / 13,
            "mae": 10,
            "rmse": 10,
            "mape": 100 * (10 / 110 + 10 / 120 + 10 / 150) / 3,
            "r2": 1 - 300 / (2600 / 3),
            "error": error,
            "vs_naive": error / (100 * np.log(1.1 * 1.2 * 1.5) / 3),
            "coverage80": 2 / 3,
        }
    )


def test_forecasts_that_cannot_be_checked_yet_give_an_empty_board():
    panel = panel_of([100.0, 101])
    assert leaderboard(panel, run(panel, [panel.last_month], "naive")).empty
