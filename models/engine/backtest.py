"""Rolling-origin forecasts as tables. `series` is the panel's row number, and months are integers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.engine.backend import Backend
from models.engine.origins import Origins
from models.engine.rolling import Engine, Result
from models.model import Model
from models.panel import Panel
from models.uncertainty.intervals import WIDER_95, chance_of_fall

BOUNDS = {"forecast": 0.0, "lo80": -1.0, "hi80": 1.0, "lo95": -WIDER_95, "hi95": WIDER_95}


@dataclass(frozen=True)
class Backtest:
    # series, model, origin, horizon, forecast, lo80, hi80, lo95, hi95 (in price units), p_fall
    forecasts: pd.DataFrame
    # series, model, origin, status (skipped or failed), reason
    outcomes: pd.DataFrame


def backtest(
    panel: Panel, origins: Iterable[int], models: Mapping[str, Model], horizon: int, backend: Backend
) -> Backtest:
    wanted = {int(origin): np.ones(len(panel), dtype=bool) for origin in sorted(origins)}
    engine = Engine(panel, wanted, horizon, backend)
    results = list(engine.results(models))
    return Backtest(forecast_table(engine.origins, results, horizon), outcome_table(results))


def forecast_table(origins: Origins, results: Sequence[Result], horizon: int) -> pd.DataFrame:
    sizes = [result.changes.size for result in results]
    series = np.concatenate([np.empty(0, np.int64), *(result.rows for result in results)]).repeat(horizon)
    origin = np.repeat(np.array([result.origin for result in results], dtype=np.int64), sizes)
    changes = np.concatenate([[], *(result.changes.ravel() for result in results)])
    widths = np.concatenate([[], *(result.half_widths.ravel() for result in results)])
    start = origins.panel.prices[series, origin - origins.panel.first_month]
    return pd.DataFrame(
        {
            "series": series,
            "model": pd.array([result.label for result in results], dtype="str").repeat(sizes),
            "origin": origin,
            "horizon": np.arange(len(series)) % horizon + 1,
            **{name: start * np.exp(changes + side * widths) for name, side in BOUNDS.items()},
            "p_fall": chance_of_fall(changes, widths),
        }
    )


def outcome_table(results: Iterable[Result]) -> pd.DataFrame:
    rows = [
        (row, result.label, result.origin, status, reason)
        for result in results
        for row, status, reason in result.outcomes
    ]
    columns = {"series": "int64", "model": "str", "origin": "int64", "status": "str", "reason": "str"}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
