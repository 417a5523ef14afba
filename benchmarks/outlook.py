"""Groups, counts of rising cities and scenarios, against what the official index then did."""

from collections import defaultdict

import numpy as np
import pandas as pd

import fangjia
from flows.steps.frames.panels import panels_of
from flows.steps.outlook.membership import groups_of
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.groups.forecast import count_range, forecast_groups, group_paths, mean_change
from models.groups.group import SMALLEST_PRINTED_RISE, group_history
from models.groups.scenario import condition
from models.panel import month_number
from models.registry import build
from tests.shared_data import DATA

FIRST_ORIGIN, LAST_ORIGIN = "2014-01", "2024-11"
SCENARIO_SPACING = 3


def official_index():
    (named,) = panels_of(fangjia.read(DATA / "prices/nbs70_2006_2024.csv").prices)
    return named.panel, list(groups_of(named.panel, {}))


def tier_errors(panel, groups):
    """Points between each tier's monthly change and the published one, from 2020 on."""
    levels = {(group.name, group.market): group_history(group, panel.prices).levels for group in groups}
    published = pd.read_csv(DATA / "regions/published_tier_changes.csv").query("month >= '2020'")
    for row in published.itertuples():
        its_levels, column = (
            levels[f"tier{row.tier}", row.market],
            month_number(row.month) - panel.first_month,
        )
        yield abs(100 * (its_levels[column] / its_levels[column - 1] - 1) - row.published_mom_pct)


def group_cases(panel, groups, result):
    bounds = forecast_groups(result, groups).bounds()
    for place, (group, forecast) in enumerate(zip(groups, group_paths(result, groups), strict=True)):
        history, start = group_history(group, panel.prices), result.origin - panel.first_month
        actual = np.log(history.levels[start + 1 : start + 13] / history.levels[start])
        rising, known = history.rising[start + 1 : start + 13], slice(len(actual))
        low, high = count_range(forecast.rising[:, known])
        monthly = np.diff(result.changes[group.members[result.rows]], prepend=0)[:, known]
        yield pd.DataFrame(
            {
                "group": group.name,
                "horizon": np.arange(1, len(actual) + 1),
                "80% held": (bounds["lo80"][place, known] <= actual)
                & (actual <= bounds["hi80"][place, known]),
                "range of rising held": (low <= rising) & (rising <= high),
                "expected count's error": abs(forecast.rising.mean(axis=0)[known] - rising),
                "signs' error": abs((monthly > 0).sum(axis=0) - rising),
                "printed signs' error": abs((monthly >= SMALLEST_PRINTED_RISE).sum(axis=0) - rising),
            }
        )


def scenario_errors(panel, group, result):
    """Given the change that followed: the cities' last errors, and those of one change for all."""
    actual = result.of(group.members).actual(panel)[:, -1]
    change = float(mean_change(np.full(len(actual), 1 / len(actual)), actual))
    last = {
        name: 100 * each[:, -1]
        for name, each in condition(result.of(group.members), group, change).changes.items()
    }
    return {
        "scenario": abs(last["forecast"] - 100 * actual).mean(),
        "same change for all": 100 * abs(change - actual).mean(),
        "80% held": ((last["lo80"] <= 100 * actual) & (100 * actual <= last["hi80"])).mean(),
    }


def main():
    panel, groups = official_index()
    model, backend = build(["recommended"], {}), Backend({})
    print(f"Tier history is within {max(tier_errors(panel, groups)):.3f} points of the published figures.\n")

    origins = range(month_number(FIRST_ORIGIN), month_number(LAST_ORIGIN) + 1)
    results = backtest(panel, origins, model, 12, backend).results
    cases = pd.concat(frame for result in results for frame in group_cases(panel, groups, result))
    print(cases.drop(columns="horizon").groupby("group").mean().round(2).to_string(), "\n")
    nation = cases[(cases["group"] == "all") & cases["horizon"].isin([1, 3, 6, 12])]
    print(nation.groupby(["group", "horizon"]).mean().round(2).to_string(), "\n")

    errors = defaultdict(list)
    for months in (12, 36):
        followed = [origin for origin in origins[::SCENARIO_SPACING] if origin + months <= panel.last_month]
        for result in backtest(panel, followed, model, months, backend).results:
            for group in (group for group in groups if group.name == "all"):
                errors[months, group.market].append(scenario_errors(panel, group, result))
    print(pd.DataFrame({key: pd.DataFrame(rows).mean() for key, rows in errors.items()}).T.round(2))


if __name__ == "__main__":
    main()
