"""Models side by side, on the same cases."""

import numpy as np
import pandas as pd

from models.evaluation.diebold_mariano import Comparison, diebold_mariano
from models.evaluation.measures import case_terms, goodness_of_fit, mean_scores, price_errors
from models.panel import Panel
from models.preprocessing.cleaning import only_prices

CASE = ["series", "origin", "horizon"]
COLUMNS = [
    *("forecasts", "error", "vs_naive", "p_value", "bias", "coverage80", "interval_score"),
    *("mae", "rmse", "mape", "r", "r2"),
]


def with_actuals(panel: Panel, forecasts: pd.DataFrame) -> pd.DataFrame:
    """A backtest's forecasts with the `actual` that followed each: NaN where none was published."""
    prices = np.pad(only_prices(panel.prices), [(0, 0), (0, 1)], constant_values=np.nan)
    start = forecasts["origin"].to_numpy() - panel.first_month
    end = np.minimum(start + forecasts["horizon"].to_numpy(), prices.shape[1] - 1)
    rows = forecasts["series"].to_numpy()
    return forecasts.assign(origin_value=prices[rows, start], actual=prices[rows, end])


def common_cases(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The forecasts that can be checked and that every model made, so that none wins by skipping."""
    checked = forecasts.dropna(subset="actual")
    made_by = checked.groupby(CASE)["horizon"].transform("size")
    return checked[made_by == checked["model"].nunique()]


def leaderboard(cases: pd.DataFrame) -> pd.DataFrame:
    """One row for each model, best first. `p_value` is that of the test against no change."""
    rest = {model: _beyond_means(rows) for model, rows in cases.groupby("model")}
    board = mean_scores(cases, ["model"]).join(pd.DataFrame.from_dict(rest, orient="index"))
    return board.reindex(columns=COLUMNS).rename_axis("model").sort_values("error", kind="stable")


def against_no_change(cases: pd.DataFrame) -> Comparison:
    """Test one model's cases. Series move together, so each origin counts once, by its mean."""
    terms = case_terms(cases)
    by_origin = (terms["error"] - terms["naive_error"]).groupby(cases["origin"]).mean()
    origins = by_origin.index.to_numpy()
    within_reach = np.searchsorted(origins, origins + cases["horizon"].max()) - np.arange(len(origins))
    return diebold_mariano(by_origin.to_numpy(), int(within_reach.max()))


def _beyond_means(cases: pd.DataFrame) -> dict[str, float]:
    forecast, actual, start = (cases[name].to_numpy() for name in ("forecast", "actual", "origin_value"))
    return {
        "p_value": against_no_change(cases).p_value,
        **price_errors(forecast, actual),
        # On changes: levels differ so much between cities that no change would score 0.99.
        **goodness_of_fit(np.log(forecast / start), np.log(actual / start)),
    }
