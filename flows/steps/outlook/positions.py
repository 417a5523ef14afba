"""Where each series stands: in its cycle, and against the forecast that was made a month before."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from models.engine.result import Result
from models.groups.cycle import Drawdown, chance_low_is_past, drawdown
from models.groups.forecast import paths_in_parts
from models.panel import Floats, Panel, month_name, month_names

# An earlier forecast by month, beside what was then published on the same scale.
LAST_MONTHS_FORECAST = ["previous_origin", "month", "horizon", "forecast", "actual"]
# Two forecasts are compared at the earlier one's month a year ahead, or the last that both reach.
COMPARED_HORIZON = 12


def cycle_table(levels: Floats, first_month: int, origins: Sequence[int], p_low_past: Floats) -> pd.DataFrame:
    """A row for each row of `levels`, as it stood at its origin."""
    rows = [
        drawdown(its_levels[: origin + 1 - first_month], first_month)
        for its_levels, origin in zip(levels, origins, strict=True)
    ]
    table = pd.DataFrame(rows, columns=Drawdown._fields).assign(p_low_past=p_low_past)
    for name in ("peak_month", "back_to_month"):
        table[name] = table[name].map(month_name, na_action="ignore")
    return table


def series_cycles(panel: Panel, prices: Floats, results: Sequence[Result]) -> pd.DataFrame:
    """For each `series` with a forecast from its last month."""
    chances, forecast = np.full(len(panel), np.nan), np.zeros(len(panel), dtype=bool)
    last_months = panel.last_months
    for result in results:
        for part, paths in paths_in_parts(result, last_months == result.origin):
            chances[part.rows], forecast[part.rows] = chance_low_is_past(paths), True
    table = cycle_table(
        prices[forecast], panel.first_month, last_months[forecast].tolist(), chances[forecast]
    )
    return table.assign(series=np.flatnonzero(forecast))


def last_months_backtest(panel: Panel, results: Sequence[Result]) -> pd.DataFrame:
    """Each `series`' forecast from the month before its last, for those that have no stored one."""
    last_months, parts = panel.last_months, []
    for result in (result.of(last_months == result.origin + 1) for result in results):
        if len(result.rows):
            horizons = np.arange(1, result.changes.shape[1] + 1)
            start = panel.prices[result.rows, result.origin - panel.first_month, None]
            columns = {
                "series": result.rows.repeat(len(horizons)),
                "previous_origin": month_name(result.origin),
                "month": np.tile(month_names(result.origin + horizons), len(result.rows)),
                "horizon": np.tile(horizons, len(result.rows)),
                "forecast": (result.start[:, None] * np.exp(result.changes)).ravel(),
                "actual": (start * np.exp(result.actual(panel))).ravel(),
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts) if parts else pd.DataFrame(columns=["series", *LAST_MONTHS_FORECAST])


def forecast_changes(now: pd.DataFrame, stored: pd.DataFrame, backtest: pd.DataFrame) -> pd.DataFrame:
    """A row for each `id` that has an earlier forecast: a stored one if there is one, or else the backtest's.

    `now` has `origin`, `origin_value`, `month` and `forecast`. The surprise is how far the newest price was
    from what had been forecast for it: an unchanged outlook would have moved the forecast by that.
    """
    changes = pd.concat(
        [_compared(now, stored).assign(from_backtest=0), _compared(now, backtest).assign(from_backtest=1)]
    )
    return changes.drop_duplicates("id")


def _compared(now: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    earlier = earlier[earlier["horizon"] <= COMPARED_HORIZON].astype({"id": int, "month": str})
    starts = now[["id", "origin", "origin_value"]].drop_duplicates("id").rename(columns={"origin": "month"})
    came_true = starts.merge(earlier).dropna(subset="actual").set_index("id")
    both = now[["id", "month", "forecast"]].merge(earlier, on=["id", "month"], suffixes=("_now", "_before"))
    both = both[both["id"].isin(came_true.index)].sort_values("month").drop_duplicates("id", keep="last")
    both = both.set_index("id")
    # A backfill rescales an index, and `actual` is on the earlier forecast's scale.
    rescaling = came_true["origin_value"] / came_true["actual"]
    return both.assign(
        forecast_before=both["forecast_before"] * rescaling,
        surprise_pct=100 * (came_true["actual"] / came_true["forecast"] - 1),
    ).reset_index()
