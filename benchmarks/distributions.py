"""Do the distributions of `recommended` hold? On the official index from 2006, up to three years ahead.

Prints the intervals by year ahead and by year of origin, the calibration of `p_fall`, and how often the
paths' range of one month's change held.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.panels import load
from models import LONGEST_HORIZON
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.engine.result import Result
from models.evaluation.measures import mean_scores
from models.evaluation.ranking import with_actuals
from models.panel import Panel, month_number
from models.registry import build
from tests.shared_data import DATA

FIRST_ORIGIN = month_number("2012-01")
MEASURES = ["forecasts", "error", "coverage80", "coverage95", "interval_score"]


def calibration(cases: pd.DataFrame) -> pd.DataFrame:
    """By tenth of `p_fall`: its share of the cases, and how much more often prices fell than it said."""
    fell = cases["actual"] < cases["origin_value"] * (1 - 1e-9)
    gaps = (fell - cases["p_fall"]).groupby((cases["p_fall"] * 10).astype(int).clip(upper=9) / 10)
    return 100 * pd.DataFrame({"cases, %": gaps.size() / len(cases), "gap, points": gaps.mean()}).T


def calmness(panel: Panel) -> pd.Series:
    """Origins in thirds, by the size of the monthly moves in the year before."""
    moves = np.nanmean(np.abs(np.diff(np.log(panel.prices))), axis=0)
    past_year = pd.Series(moves, np.arange(panel.first_month, panel.last_month) + 1).rolling(12).mean()
    return pd.qcut(past_year.loc[FIRST_ORIGIN:], 3, ["calm", "middling", "lively"])


def monthly_coverage(panel: Panel, results: Sequence[Result]) -> pd.DataFrame:
    """By year ahead: how often the paths' 80% range of a single month's change held."""
    held = []
    for result in results:
        low, high = np.quantile(np.diff(result.paths(), prepend=0), [0.1, 0.9], axis=0)
        actual = np.diff(result.actual(panel), prepend=0)
        held.append(np.where(np.isfinite(actual), (low <= actual) & (actual <= high), np.nan))
    return pd.DataFrame([np.nanmean(held, axis=(0, 1)).reshape(3, 12).mean(axis=1)], ["held"], [1, 2, 3])


def main() -> None:
    panel = load(DATA / "prices/nbs70_2006_2024.csv")
    origins = range(FIRST_ORIGIN, panel.last_month)
    result = backtest(panel, origins, build(["recommended"], {}), LONGEST_HORIZON, Backend())
    cases = with_actuals(panel, result.forecasts).dropna(subset="actual")
    cases = cases.assign(year_ahead=(cases["horizon"] + 11) // 12, year=1970 + cases["origin"] // 12)
    first_year = cases[cases["year_ahead"] == 1]
    first_year = first_year.assign(past_year=first_year["origin"].map(calmness(panel)))
    tables = {
        "By year ahead": mean_scores(cases, ["year_ahead"])[MEASURES],
        "The first year ahead, by year of origin": mean_scores(first_year, ["year"])[MEASURES].T,
        "The same, by the year before the origin": mean_scores(first_year, ["past_year"])[MEASURES],
        "p_fall, 1 to 12 months": calibration(first_year),
        "p_fall, 12 months": calibration(cases[cases["horizon"] == 12]),
        "p_fall, 1 to 36 months": calibration(cases),
        "One month's change, by year ahead": monthly_coverage(panel, result.results[::5]),
    }
    for title, table in tables.items():
        print(f"\n{title}\n{table.round(2).to_string()}")


if __name__ == "__main__":
    main()
