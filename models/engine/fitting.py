"""The jobs that workers run: clean one origin's data, then search or forecast."""

from dataclasses import dataclass, replace

import numpy as np

from models.model import Forecast, Model
from models.panel import Floats, Ints, Panel, Signals
from models.preprocessing.cleaning import clean

# Past a thousandfold change a forecast has exploded, and its bounds could overflow.
WILDEST = np.log(1000)
EXPLODED = "the forecast is not finite, or changes the price a thousandfold"


@dataclass(frozen=True)
class Task:
    """One model on some rows of a job's panel, with what its search found for them."""

    model: Model
    rows: Ints
    hyperparameters: Floats


@dataclass(frozen=True)
class Job:
    """`panel` ends at the origin. The tasks share one cleaning."""

    panel: Panel
    tasks: list[Task]
    horizon: int


def cleaned(panel: Panel) -> Panel:
    return replace(panel, prices=clean(panel.prices, panel.months_per_step).prices)


def shown_to(panel: Panel, *models: Model) -> Panel:
    """A model's cache key covers only the inputs that it says it uses, so it may see no others."""
    signals, official = any(m.uses_signals for m in models), any(m.uses_official for m in models)
    if not signals:
        panel = replace(panel, signals=Signals.none(panel.prices.shape[1]))
    if not official:
        panel = replace(panel, official=None)
    return panel if signals or official else replace(panel, provinces={}, tiers={})


def run_search(job: tuple[Model, Panel]) -> Floats | str:
    """The hyperparameters, or why the search failed."""
    model, panel = job
    try:
        return model.search(cleaned(panel))
    except Exception as error:
        return _described(error)


def run_forecasts(job: Job) -> list[Forecast]:
    history = cleaned(job.panel)
    return [_forecast(task, shown_to(history.take(task.rows), task.model), job.horizon) for task in job.tasks]


def _forecast(task: Task, history: Panel, horizon: int) -> Forecast:
    result = _isolating(task.model, history, task.hyperparameters, horizon)
    constant = np.nanmax(history.prices, axis=1) <= np.nanmin(history.prices, axis=1) * (1 + 1e-12)
    changes = np.where(constant[:, None] & (not result.crashed), 0.0, result.changes)
    ended = np.isnan(history.prices[:, -1])
    failed = ~(np.abs(changes) < WILDEST).all(axis=1) & ~ended
    changes[failed | ended] = np.nan
    failures = {row: result.failures.get(row, EXPLODED) for row in np.flatnonzero(failed).tolist()}
    return Forecast(changes, failures, result.crashed)


def _isolating(model: Model, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
    """Halve a batch that raises until only the series at fault are lost.

    One that needs the whole panel fails whole, since half of it would give other numbers under its name.
    """
    try:
        return model.forecast(history, hyperparameters, horizon)
    except Exception as error:
        if len(history) == 1 or model.needs_whole_panel(len(history.signals.name) > 0):
            failures = dict.fromkeys(range(len(history)), _described(error))
            return Forecast(np.full((len(history), horizon), np.nan), failures, crashed=True)
    half = len(history) // 2
    first, second = (
        _isolating(model, history.take(rows), hyperparameters[rows], horizon)
        for rows in (slice(half), slice(half, None))
    )
    failures = first.failures | {half + row: reason for row, reason in second.failures.items()}
    return Forecast(np.vstack([first.changes, second.changes]), failures, first.crashed or second.crashed)


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
