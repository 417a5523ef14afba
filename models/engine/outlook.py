"""The monthly run: each series from its own last month, with the backtest that stands behind it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from models.engine.backend import Backend
from models.engine.backtest import forecast_table, outcome_table
from models.engine.fitting import cleaned, shown_to
from models.engine.result import Result
from models.engine.rolling import Engine
from models.engine.scoring import scores_by_series
from models.methods.combination import Combination
from models.model import LEARNING_HORIZON, Model
from models.panel import Bools, Ints, Panel
from models.preprocessing.screening import Rule, screen

SCORED_ORIGINS = 24
# The columns after `series` and `model`.
FEATURES = ["kind", "name", "region", "lag", "price_correlation", "change_correlation", "kept", "reason"]
EVIDENCE = ["origins", "error_with", "error_without", "weight"]
PARAMETERS = ["name", "value"]


@dataclass(frozen=True)
class Outlook:
    # These two are as in a backtest.
    forecasts: pd.DataFrame
    outcomes: pd.DataFrame
    # series, model, horizon, origins, error, naive_error, coverage80, coverage95
    scores: pd.DataFrame
    # What stands behind each forecast, under the label of the model that made it.
    features: pd.DataFrame
    signal_evidence: pd.DataFrame
    parameters: pd.DataFrame
    # Every model at every scored origin, oldest first. A series is in those up to its own last month.
    results: list[Result]
    crashes: list[str]


def outlook(panel: Panel, models: Mapping[str, Model], horizon: int, backend: Backend) -> Outlook:
    last_months = panel.last_months
    wanted: dict[int, Bools] = {}
    for last in np.unique(last_months).tolist():
        for origin in range(max(last - SCORED_ORIGINS, panel.first_month), last + 1):
            wanted[origin] = wanted.get(origin, False) | (last_months == last)
    engine = Engine(panel, dict(sorted(wanted.items())), horizon, backend)
    results = list(engine.results(models))
    newest = [result.of(last_months == result.origin) for result in results if result.origin in last_months]
    workings = Workings(engine)
    made = [result for result in newest if len(result.rows)]

    return Outlook(
        forecast_table(newest, horizon),
        outcome_table(newest),
        scores_by_series(panel, results, horizon),
        _by_model(workings.features, _distinct_screens(made, models), models, FEATURES),
        _by_model(workings.evidence, made, models, EVIDENCE),
        _by_model(workings.parameters, made, models, PARAMETERS),
        results,
        engine.crashes(),
    )


def explain(panel: Panel, row: int, model: Model, backend: Backend) -> dict[str, pd.DataFrame]:
    """The tables behind one series' newest forecast, by title."""
    origin = int(panel.last_months[row])
    engine = Engine(panel, {origin: np.arange(len(panel)) == row}, LEARNING_HORIZON, backend)
    if not engine.origins.usable(model, origin)[row]:
        return _no_forecast(engine.origins.why_skipped(model, origin, row))
    if isinstance(model, Combination):
        (result,) = engine.results({"": model})
        if result.outcomes:
            return _no_forecast(result.outcomes[0][2])
        engine.prepare([(model, origin)])
        record, present = engine.record(model, origin)
        return model.explain_weights(record, present, int(np.searchsorted(record.rows, row)))
    found = engine.points.hyperparameters(model, origin)
    if isinstance(found, str):
        return _no_forecast(found)
    rows = (
        engine.points.batches(model, origin)[0] if engine.origins.together(model, origin) else np.array([row])
    )
    history, place = shown_to(cleaned(panel.until(origin).take(rows)), model), int(np.searchsorted(rows, row))
    values = model.parameters(history, found[rows])[place]
    searched = {"Search": pd.DataFrame({"parameter": model.searched, "value": values})}
    return (searched if np.isfinite(values).any() else {}) | model.explain(history, found[rows], place)


def _by_model(
    table: Callable[[Model, int], pd.DataFrame | None],
    results: list[Result],
    models: Mapping[str, Model],
    columns: list[str],
) -> pd.DataFrame:
    """A table's rows for the series that each result forecasts, under its label."""
    frames = [
        frame[frame["series"].isin(result.rows)].assign(model=result.label)
        for result in results
        if (frame := table(models[result.label], result.origin)) is not None
    ]
    if frames:
        return pd.concat(frames, ignore_index=True)
    return pd.DataFrame(columns=["series", "model", *columns]).astype({"series": "int64"})


def _distinct_screens(results: list[Result], models: Mapping[str, Model]) -> list[Result]:
    """Models with the same rule share one screen, listed once: under the combination if it is one."""
    first: dict[tuple[int, str], Result] = {}
    for result in sorted(results, key=lambda result: not isinstance(models[result.label], Combination)):
        if isinstance(model := models[result.label], Rule):
            first.setdefault((result.origin, model.model_dump_json(include=set(Rule.model_fields))), result)
    return list(first.values())


def _no_forecast(reason: str) -> dict[str, pd.DataFrame]:
    return {"No forecast": pd.DataFrame({"reason": [reason]})}


class Workings:
    """What stands behind a model's forecasts from an origin, by series. None if it has no such table."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cleaned = cache(lambda origin: cleaned(engine.origins.panel.until(origin)))

    def features(self, model: Model, origin: int) -> pd.DataFrame | None:
        if not isinstance(model, Rule) or not self._has_signals(origin):
            return None
        rows, history = self._history(model, origin)
        table = screen(history, model).table(history)
        return table.assign(series=rows[table["series"]])

    def evidence(self, model: Model, origin: int) -> pd.DataFrame | None:
        if not isinstance(model, Combination) or not self._has_signals(origin):
            return None
        self._engine.prepare([(model, origin)])
        record, _ = self._engine.record(model, origin)
        return model.signal_evidence(record).assign(series=record.rows)

    def parameters(self, model: Model, origin: int) -> pd.DataFrame | None:
        if not model.searched or isinstance(found := self._engine.points.hyperparameters(model, origin), str):
            return None
        rows, history = self._history(model, origin)
        values = model.parameters(history, found[rows])
        place, column = np.nonzero(np.isfinite(values))
        names = np.array(model.searched)[column]
        return pd.DataFrame({"series": rows[place], "name": names, "value": values[place, column]})

    def _has_signals(self, origin: int) -> bool:
        return self._engine.origins.published(origin).has_signals

    def _history(self, model: Model, origin: int) -> tuple[Ints, Panel]:
        """The rows that the model was fitted on, and those as it saw them."""
        rows = np.concatenate(self._engine.points.batches(model, origin))
        return rows, shown_to(self._cleaned(origin).take(rows), model)
