"""Rolling-origin forecasts as tables. `series` is the panel's row number, and months are integers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.engine.backend import Backend
from models.engine.result import Result
from models.engine.rolling import Engine
from models.model import Model
from models.panel import Floats, Panel
from models.uncertainty.distribution import QUANTILES

# The chances that the price is below the origin's by more than these shares.
FALLS = {"p_fall": 0.0, "p_fall_10": 0.1, "p_fall_20": 0.2}
VALUES = ["origin_value", "forecast", *QUANTILES, *FALLS]


@dataclass(frozen=True)
class Backtest:
    # series, model, origin, horizon and VALUES, of which all but the chances are in price units
    forecasts: pd.DataFrame
    # series, model, origin, status (skipped or failed), reason
    outcomes: pd.DataFrame
    # Every model at every origin, oldest first.
    results: list[Result]
    # A line for each model that raised, at these origins or at the earlier ones behind their intervals.
    crashes: list[str]


def backtest(
    panel: Panel, origins: Iterable[int], models: Mapping[str, Model], horizon: int, backend: Backend
) -> Backtest:
    wanted = {int(origin): np.ones(len(panel), dtype=bool) for origin in sorted(origins)}
    engine = Engine(panel, wanted, horizon, backend)
    results = list(engine.results(models))
    return Backtest(forecast_table(results, horizon), outcome_table(results), results, engine.crashes())


def forecast_table(results: Sequence[Result], horizon: int) -> pd.DataFrame:
    sizes = [result.changes.size for result in results]
    series = np.concatenate([np.empty(0, np.int64), *(result.rows for result in results)]).repeat(horizon)
    values = [prices_of(result) | _chances_of(result) for result in results]
    return pd.DataFrame(
        {
            "series": series,
            "model": pd.array([result.label for result in results], dtype="str").repeat(sizes),
            "origin": np.repeat(np.array([result.origin for result in results], dtype=np.int64), sizes),
            "horizon": np.arange(len(series)) % horizon + 1,
            **{name: np.concatenate([[], *(part[name].ravel() for part in values)]) for name in VALUES},
        }
    )


def prices_of(result: Result) -> dict[str, Floats]:
    """The origin's price, the forecast and its bounds, each series by horizon."""
    changes = {"origin_value": np.zeros_like(result.changes), "forecast": result.changes, **result.bounds()}
    return {name: result.start[:, None] * np.exp(change) for name, change in changes.items()}


def _chances_of(result: Result) -> dict[str, Floats]:
    return {name: result.distribution.chance_below(np.log1p(-fall)) for name, fall in FALLS.items()}


def outcome_table(results: Iterable[Result]) -> pd.DataFrame:
    outcomes = [(result, *outcome) for result in results for outcome in result.outcomes]
    return pd.DataFrame(
        {
            "series": np.array([row for _, row, _, _ in outcomes], dtype=np.int64),
            "model": pd.array([result.label for result, *_ in outcomes], dtype="str"),
            "origin": np.array([result.origin for result, *_ in outcomes], dtype=np.int64),
            "status": pd.array([status for _, _, status, _ in outcomes], dtype="str"),
            "reason": pd.array([reason for *_, reason in outcomes], dtype="str"),
        }
    )
