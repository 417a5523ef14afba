"""Do the distributions of `recommended` hold? On the official index from 2006, up to three years ahead.

Prints the intervals by year ahead and by year of origin, the calibration of `p_fall`, and how often the
ranges that are read from the joint paths held: of group means, of the count of rising cities, and of one
month's change.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.panels import load
from ingest.regions.cities import city_table
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.engine.result import Result
from models.evaluation.measures import mean_scores
from models.evaluation.ranking import with_actuals
from models.model import LONGEST_HORIZON
from models.panel import Floats, Panel, month_number
from models.registry import build
from tests.shared_data import SHARED

FIRST_ORIGIN, FIRST_GROUP_ORIGIN = month_number("2012-01"), month_number("2014-01")
MEASURES = ["forecasts", "error", "coverage80", "coverage95", "interval_score"]
GROUP_HORIZONS = [1, 3, 6, 12, 24, 36]
# The index is printed to a tenth of a point, so a smaller rise prints as none.
PRINTED_RISE = np.log(1.0005)


def calibration(cases: pd.DataFrame) -> pd.DataFrame:
    """By tenth of `p_fall`: its share of the cases, and how much more often prices fell than it said."""
    fell = cases["actual"] < cases["origin_value"] * (1 - 1e-9)
    gaps = (fell - cases["p_fall"]).groupby((cases["p_fall"] * 10).astype(int).clip(upper=9) / 10)
    return 100 * pd.DataFrame({"cases, %": gaps.size() / len(cases), "gap, points": gaps.mean()}).T


def held(draws: Floats, actual: Floats) -> Floats:
    """Whether the draws' 80% range held the outcome. NaN where that is still to come."""
    low, high = np.quantile(draws, [0.1, 0.9], axis=0)
    return np.where(np.isfinite(actual), (low <= actual) & (actual <= high), np.nan)


def joint_coverage(panel: Panel, results: Sequence[Result]) -> pd.DataFrame:
    tiers = np.array([city_table()[city].tier for city in panel.city])
    hits: dict[str, list[Floats]] = {}
    for result in results:
        paths, actual = result.paths(), result.actual(panel)
        monthly, actual_monthly = np.diff(paths, prepend=0), np.diff(actual, prepend=0)
        hits.setdefault("one month's change", []).append(held(monthly, actual_monthly).mean(axis=0))
        for market in np.unique(panel.market):
            in_market = panel.market[result.rows] == market
            groups = {f"tier {tier}": in_market & (tiers[result.rows] == tier) for tier in (1, 2, 3)}
            for name, members in ({"all": in_market} | groups).items():
                hit = held(paths[:, members].mean(axis=1), actual[members].mean(axis=0))
                hits.setdefault(f"{market}, {name}", []).append(hit)
            rising = (monthly[:, in_market] > PRINTED_RISE).sum(axis=1)
            rose = np.heaviside(actual_monthly[in_market] - PRINTED_RISE, 0).sum(axis=0)
            hits.setdefault(f"{market}, cities rising", []).append(held(rising, rose))
    by_horizon = pd.DataFrame({name: np.nanmean(each, axis=0) for name, each in hits.items()})
    by_horizon.index += 1
    return by_horizon.loc[GROUP_HORIZONS].T.assign(**{"1 to 12": by_horizon.loc[:12].mean()})


def main() -> None:
    panel = load(SHARED / "data/prices/nbs70_2006_2024.csv")
    origins = range(FIRST_ORIGIN, panel.last_month)
    result = backtest(panel, origins, build(["recommended"], {}), LONGEST_HORIZON, Backend())
    cases = with_actuals(panel, result.forecasts).dropna(subset="actual")
    cases = cases.assign(year_ahead=(cases["horizon"] + 11) // 12, year=1970 + cases["origin"] // 12)
    first_year = cases[cases["year_ahead"] == 1]
    recent = [each for each in result.results if each.origin >= FIRST_GROUP_ORIGIN]
    tables = {
        "By year ahead": mean_scores(cases, ["year_ahead"])[MEASURES],
        "The first year ahead, by year of origin": mean_scores(first_year, ["year"])[MEASURES].T,
        "p_fall, 1 to 12 months": calibration(first_year),
        "p_fall, 12 months": calibration(cases[cases["horizon"] == 12]),
        "p_fall, 1 to 36 months": calibration(cases),
        "Coverage of 80% ranges from the paths, by horizon": joint_coverage(panel, recent),
    }
    for title, table in tables.items():
        print(f"\n{title}\n{table.round(2).to_string()}")


if __name__ == "__main__":
    main()
