"""The monthly run: each series from its own last month, with the backtest that stands behind it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.engine.backend import Backend
from models.engine.backtest import forecast_table, outcome_table
from models.engine.fitting import history_of, shown_to
from models.engine.rolling import Engine, Result
from models.engine.scoring import scores_by_series
from models.methods.combination import Combination
from models.model import Model
from models.panel import Bools, Panel
from models.preprocessing.cleaning import only_prices
from models.preprocessing.screening import Rule, screen

SCORED_ORIGINS = 24
FEATURES = [
    "series",
    "kind",
    "name",
    "region",
    "lag",
    "price_correlation",
    "change_correlation",
    "kept",
    "reason",
]
EVIDENCE = ["series", "origins", "error_with", "error_without", "weight"]
PARAMETERS = ["series", "model", "name", "value"]


@dataclass(frozen=True)
class Outlook:
    # These two are as in a backtest.
    forecasts: pd.DataFrame
    outcomes: pd.DataFrame
    # series, model, horizon, origins, error, naive_error, coverage80, coverage95
    scores: pd.DataFrame
    features: pd.DataFrame
    signal_evidence: pd.DataFrame
    parameters: pd.DataFrame
    # Every model at every scored origin, oldest first. A series is in those up to its own last month.
    results: list[Result]


def outlook(panel: Panel, models: Mapping[str, Model], horizon: int, backend: Backend) -> Outlook:
    ending = _by_last_month(panel)
    wanted: dict[int, Bools] = {}
    for last, rows in ending.items():
        for origin in range(max(last - SCORED_ORIGINS, panel.first_month), last + 1):
            wanted[origin] = wanted.get(origin, False) | rows
    engine = Engine(panel, dict(sorted(wanted.items())), horizon, backend)
    results = list(engine.results(models))
    newest = [result.of(ending[result.origin]) for result in results if result.origin in ending]
    return Outlook(
        forecast_table(engine.origins, newest, horizon),
        outcome_table(newest),
        scores_by_series(panel, results, horizon),
        _joined(_features(engine, models, ending), FEATURES),
        _joined(_evidence(engine, models, ending), EVIDENCE),
        _joined(_parameters(engine, models, ending), PARAMETERS),
        results,
    )


def explain(panel: Panel, row: int, model: Model, backend: Backend) -> dict[str, pd.DataFrame]:
    """The tables behind one series' newest forecast, by title."""
    origin = next(last for last, rows in _by_last_month(panel).items() if rows[row])
    engine = Engine(panel, {origin: np.arange(len(panel)) == row}, 12, backend)
    if not engine.origins.usable(model, origin)[row]:
        return {
            "No forecast": pd.DataFrame(
                {"reason": engine.origins.why_skipped(model, origin, np.array([row]))}
            )
        }
    if isinstance(model, Combination):
        engine.prepare([(model, origin)])
        record, present = engine.record(model, origin)
        return model.explain_weights(record, present, int(np.searchsorted(record.rows, row)))
    rows = engine.points.rows(model, origin) if model.pools else np.array([row])
    history = shown_to(model, history_of(engine.origins.panel.until(origin), rows))
    hyperparameters = engine.points.hyperparameters([(model, origin)])[model, origin]
    searched = {"Search": pd.DataFrame({"parameter": model.searched, "value": hyperparameters[row]})}
    tables = model.explain(history, hyperparameters[rows], int(np.searchsorted(rows, row)))
    return (searched if np.isfinite(hyperparameters[row]).any() else {}) | tables


def _by_last_month(panel: Panel) -> dict[int, Bools]:
    """The series that end in each month. One with no price at all is put at the panel's end."""
    known = np.isfinite(only_prices(panel.prices))
    last = panel.last_month - known[:, ::-1].argmax(axis=1)
    return {int(month): last == month for month in np.unique(last)}


def _features(
    engine: Engine, models: Mapping[str, Model], ending: Mapping[int, Bools]
) -> Iterable[pd.DataFrame]:
    rule = next((model for model in models.values() if isinstance(model, Rule)), Rule.model_validate({}))
    for origin, wanted in ending.items():
        seen = engine.origins.panel.until(origin)
        rows = np.flatnonzero(wanted & (engine.origins.lengths(origin) > 0))
        if len(rows) and len(seen.signals.name):
            history = history_of(seen, rows)
            table = screen(history, rule).table(history)
            yield table.assign(series=rows[table.series])


def _evidence(
    engine: Engine, models: Mapping[str, Model], ending: Mapping[int, Bools]
) -> Iterable[pd.DataFrame]:
    model = next((model for model in models.values() if isinstance(model, Combination)), None)
    for origin, wanted in ending.items():
        has_signals = len(engine.origins.panel.until(origin).signals.name)
        if model and has_signals and (wanted & engine.origins.usable(model, origin)).any():
            engine.prepare([(model, origin)])
            record, _ = engine.record(model, origin)
            table = model.signal_evidence(record).assign(series=record.rows)
            yield table[wanted[record.rows]]


def _parameters(
    engine: Engine, models: Mapping[str, Model], ending: Mapping[int, Bools]
) -> Iterable[pd.DataFrame]:
    hyperparameters = engine.points.hyperparameters(
        (model, origin) for model in models.values() for origin in ending
    )
    for label, model in models.items():
        for origin, wanted in ending.items():
            values = hyperparameters[model, origin]
            series, column = np.nonzero(np.isfinite(values) & wanted[:, None])
            if len(series):
                name = np.array(model.searched)[column]
                yield pd.DataFrame(
                    {"series": series, "model": label, "name": name, "value": values[series, column]}
                )


def _joined(frames: Iterable[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if parts := list(frames):
        return pd.concat(parts, ignore_index=True)[columns]
    return pd.DataFrame(columns=columns).astype({"series": "int64"})
