"""A panel's groups as tables: their history, forecasts, backtest scores and place in the cycle."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from flows.steps.assembly import SHORT_HISTORY
from flows.steps.outlook.membership import Members, groups_of
from flows.steps.outlook.positions import LAST_MONTHS_FORECAST, cycle_table
from models.arrays import shifted
from models.engine.backend import fingerprint
from models.engine.result import Result
from models.evaluation.measures import mean_scores
from models.groups.backtest import group_cases
from models.groups.cycle import chance_low_is_past
from models.groups.forecast import GroupPaths, count_range, forecast_groups, group_paths
from models.groups.group import Group, GroupHistory, group_history
from models.panel import Floats, Panel, month_name, month_names
from models.uncertainty.distribution import Marginals
from storage.outlook import GroupResults


def forecast_panel_groups(
    panel: Panel,
    prices: Floats,
    results: Sequence[Result],
    own_groups: Mapping[str, Members],
) -> list[tuple[Group, GroupResults]]:
    """Each group that has a forecast. `results` are one model's by origin, and `prices` free of spikes."""
    by_origin = {result.origin: result for result in results}
    forecastable = [
        (group, origin)
        for group in groups_of(panel, own_groups)
        if (origin := group.origin(panel)) in by_origin and group.members[by_origin[origin].rows].any()
    ]
    tables = []
    for origin in sorted({origin for _, origin in forecastable}):
        groups = [group for group, its_origin in forecastable if its_origin == origin]
        histories = [group_history(group, prices[:, : origin + 1 - panel.first_month]) for group in groups]
        levels = np.array([history.levels for history in histories])
        earlier = [result for result in results if result.origin <= origin]
        cases = group_cases(earlier, groups, levels, panel.first_month)
        forecasts = forecast_groups(by_origin[origin], groups)
        for place, paths in enumerate(group_paths(by_origin[origin], groups)):
            forecast = Marginals(forecasts.median[place], forecasts.half_widths[place])
            group, history, its_cases = groups[place], histories[place], cases[cases["group"] == place]
            fit = _fit(group, history, by_origin[origin], own_groups)
            tables.append((group, _tables(fit, history, forecast, paths, its_cases, origin)))
    return tables


def _fit(
    group: Group, history: GroupHistory, result: Result, own_groups: Mapping[str, Members]
) -> dict[str, object]:
    own = own_groups.get(group.name)
    return {
        "name": group.name,
        "market": group.market,
        # A user's group with other members or weights is another group, with a record of its own.
        "definition": fingerprint(sorted(own.items())) if own else "",
        "origin": month_name(result.origin),
        "origin_value": history.levels[-1],
        "series": int(group.members[result.rows].sum()),
        "weight_share": round(float(group.weights[result.rows].sum()), 9),
        "short_history": int(np.isfinite(history.levels).sum() < SHORT_HISTORY),
    }


def _tables(
    fit: dict[str, object],
    history: GroupHistory,
    forecast: Marginals,
    paths: GroupPaths,
    cases: pd.DataFrame,
    origin: int,
) -> GroupResults:
    past, first_month = len(history.levels), origin + 1 - len(history.levels)
    levels = np.r_[history.levels, history.levels[-1] * np.exp(forecast.median)]
    months = {
        "month": month_names(first_month + np.arange(len(levels))),
        "level": levels,
        "mom": 100 * levels / shifted(levels, 1),
        "yoy": 100 * levels / shifted(levels, 12),
    }
    published = {name: values[:past] for name, values in months.items()}
    coming = {name: values[past:] for name, values in months.items()}
    last_month = cases[cases["origin"] == origin - 1]
    return GroupResults(
        fit=fit,
        levels=pd.DataFrame(published | {"series": history.series, "rising": history.rising}).dropna(
            subset="level"
        ),
        forecasts=pd.DataFrame(coming | _distribution(forecast, paths)),
        scores=mean_scores(cases.dropna(subset="actual"), ["horizon"]).reset_index(),
        cycle=cycle_table(
            history.levels[None], first_month, [origin], chance_low_is_past(paths.changes[:, None])
        ),
        backtest=last_month.assign(
            previous_origin=month_name(origin - 1), month=month_names(origin - 1 + last_month["horizon"])
        )[LAST_MONTHS_FORECAST],
    )


def _distribution(forecast: Marginals, paths: GroupPaths) -> dict[str, Floats]:
    columns = {
        "horizon": np.arange(1, len(forecast.median) + 1),
        "change_pct": 100 * np.expm1(forecast.median),
        **{f"change_{name}": 100 * np.expm1(bound) for name, bound in forecast.bounds().items()},
        "p_fall": forecast.chance_below(0),
    }
    for name, counts in {"rising": paths.rising, "higher": paths.higher}.items():
        low, high = count_range(counts)
        columns |= {
            name: counts.mean(axis=0),
            f"{name}_lo80": low.astype(int),
            f"{name}_hi80": high.astype(int),
        }
    return columns
