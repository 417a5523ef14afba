"""Forecasts and screens frames from each series' last month, as the monthly run does for what is stored."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from flows.steps.frames.panels import NAMES, NamedPanel
from flows.steps.frames.periods import period_names
from models.engine.backend import Backend
from models.engine.backtest import forecast_table, outcome_table
from models.engine.outlook import FEATURES, Workings
from models.engine.rolling import Engine
from models.model import LEARNING_HORIZON, Model
from models.panel import Bools, Panel

FORECAST_COLUMNS = [
    *NAMES,
    *("model", "origin", "origin_value", "month", "horizon", "forecast", "lo80", "hi80", "lo95", "hi95"),
    *("change_pct", "p_fall", "p_fall_10", "p_fall_20", "mom", "yoy", "stale", "caveat", "unit"),
]
# The words of `caveat`, by the flag that raises each.
CAVEATS = {"stale": "ended", "short_history": "short history", "jump": "jump"}


def forecast_newest(
    named: NamedPanel, models: Mapping[str, Model], horizon: int, backend: Backend, today: date
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The forecasts, and the series that a model skipped or failed on."""
    panel = named.panel
    results = list(Engine(panel, _by_last_month(panel), horizon, backend).results(models))
    forecasts = named.named(named.assembly.as_published(forecast_table(results, horizon)))
    starts, rows = named.assembly.starts(today), forecasts["series"].to_numpy()
    caveats = [
        ", ".join(np.compress(flags, list(CAVEATS.values()))) for flags in starts[list(CAVEATS)].to_numpy()
    ]
    forecasts = forecasts.assign(
        month=period_names(panel, forecasts["origin"] + forecasts["horizon"]),
        origin=period_names(panel, forecasts["origin"]),
        change_pct=100 * (forecasts["forecast"] / forecasts["origin_value"] - 1),
        stale=starts["stale"].to_numpy()[rows],
        caveat=np.array(caveats)[rows],
    )
    if panel.months_per_step > 1:
        forecasts[["mom", "yoy"]] = np.nan
    return forecasts[FORECAST_COLUMNS], outcome_table(results)


def screen_signals(named: NamedPanel, model: Model) -> pd.DataFrame:
    """Each signal's verdict for each series, as in the view `selected_features`."""
    wanted = _by_last_month(named.panel)
    workings = Workings(Engine(named.panel, wanted, LEARNING_HORIZON, Backend()))
    tables = [
        named.named(table[rows[table["series"]]])
        for origin, rows in wanted.items()
        if (table := workings.features(model, origin)) is not None
    ]
    return pd.concat(tables)[[*NAMES, *FEATURES]] if tables else pd.DataFrame(columns=[*NAMES, *FEATURES])


def _by_last_month(panel: Panel) -> dict[int, Bools]:
    last_months = panel.last_months
    return {last: last_months == last for last in np.unique(last_months).tolist()}
