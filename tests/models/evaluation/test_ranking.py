import numpy as np
import pandas as pd
import pytest

from models.evaluation.diebold_mariano import diebold_mariano
from models.evaluation.measures import mean_scores
from models.evaluation.ranking import against_no_change, common_cases, leaderboard, with_actuals
from tests.models.series import panel_of


def forecasts_of(panel, forecast, model="m", series=0):
    forecast = np.array(forecast, dtype=float)
    bounds = {"lo80": forecast - 5, "hi80": forecast + 12, "lo95": forecast - 11, "hi95": forecast + 20}
    table = {"series": series, "model": model, "origin": panel.first_month, "forecast": forecast, **bounds}
    return with_actuals(panel, pd.DataFrame(table).assign(horizon=range(1, len(forecast) + 1)))


def test_each_measure_follows_its_formula_on_the_months_that_have_a_price():
    cases = common_cases(forecasts_of(panel_of([100.0, 110, 120, 0, 150]), [100, 130, 50, 140, 50]))
    error = 100 * np.log(110 / 100 * 130 / 120 * 150 / 140) / 3
    predicted, actual = np.log([1, 1.3, 1.4]), np.log([1.1, 1.2, 1.5])
    assert leaderboard(cases).loc["m"].dropna().to_dict() == pytest.approx(
        {
            "forecasts": 3,
            "error": error,
            "vs_naive": error / (100 * np.log(1.1 * 1.2 * 1.5) / 3),
            "bias": 100 * np.log(100 / 110 * 130 / 120 * 140 / 150) / 3,
            "coverage80": 2 / 3,
            "interval_score": 100 * (np.log(112 / 95 * 142 / 125 * 152 / 135) + 10 * np.log(125 / 120)) / 3,
            "mae": 10,
            "rmse": 10,
            "mape": 100 * (10 / 110 + 10 / 120 + 10 / 150) / 3,
            "r": np.corrcoef(predicted, actual)[0, 1],
            "r2": 1 - ((predicted - actual) ** 2).sum() / ((actual - actual.mean()) ** 2).sum(),
        }
    )
    assert mean_scores(cases, ["horizon"])["bias"].to_dict() == pytest.approx(
        {1: 100 * np.log(100 / 110), 2: 100 * np.log(130 / 120), 4: 100 * np.log(140 / 150)}
    )


def test_no_change_earns_nothing_from_the_gap_between_cheap_and_dear_cities():
    panel = panel_of([100.0, 101, 103], [9000.0, 9100, 9150])
    cases = pd.concat([forecasts_of(panel, [100, 100]), forecasts_of(panel, [9000, 9000], series=1)])
    scores = leaderboard(cases.reset_index()).loc["m"]
    assert np.isnan(scores["r"])
    assert scores["r2"] < 0


def test_a_model_gains_nothing_by_skipping_a_hard_series():
    panel = panel_of([100.0, 101], [100.0, 150])
    made = [("keen", 0, 101), ("keen", 1, 100), ("shy", 0, 103)]
    parts = [forecasts_of(panel, [forecast], model, series) for model, series, forecast in made]
    board = leaderboard(common_cases(pd.concat(parts, ignore_index=True)))
    assert list(board["forecasts"].items()) == [("keen", 1), ("shy", 1)]


def test_forecasts_that_cannot_be_checked_yet_give_an_empty_board():
    assert leaderboard(common_cases(forecasts_of(panel_of([100.0]), [101]))).empty


@pytest.mark.parametrize(("spacing", "overlap"), [(1, 12), (5, 3), (6, 2), (12, 1)])
def test_origins_overlap_by_their_spacing(spacing, overlap):
    forecast, start = np.exp(np.random.default_rng(0).normal(0, 0.1, (2, 40)))
    cases = pd.DataFrame({"origin": spacing * np.arange(40), "forecast": forecast, "origin_value": start})
    cases = cases.assign(horizon=12, actual=1.0, lo80=1.0, hi80=1.0, lo95=1.0, hi95=1.0)
    expected = diebold_mariano(abs(np.log(forecast)) - abs(np.log(start)), overlap)
    assert against_no_change(cases) == pytest.approx(expected)
