"""The jobs that workers run: clean one origin's data, then search or forecast."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from models.model import Forecast, Model
from models.panel import Floats, Ints, Panel, Signals
from models.preprocessing.cleaning import clean

# Past a thousandfold change a forecast has exploded, and its bounds could overflow.
WILDEST = np.log(1000)


@dataclass(frozen=True)
class Job:
    """`panel` ends at the origin. Each model comes with what its search found for these rows."""

    panel: Panel
    rows: Ints
    models: list[tuple[Model, Floats]]
    horizon: int


def history_of(panel: Panel, rows: Ints) -> Panel:
    """The rows as a model may see them."""
    part = panel.take(rows)
    return replace(part, prices=clean(part.prices).prices)


def shown_to(model: Model, history: Panel) -> Panel:
    """A model's cache key covers the signals only if it says that it uses them, so no other may see them."""
    return history if model.uses_signals else replace(history, signals=Signals.none(history.prices.shape[1]))


def run_search(job: tuple[Model, Panel, Ints]) -> Floats:
    model, panel, rows = job
    history = shown_to(model, history_of(panel, rows))
    hyperparameters = _isolating(
        lambda part: Forecast(model.search(history.take(part))), np.arange(len(rows)), len(model.searched)
    )
    for reason in set(hyperparameters.failures.values()):
        logging.getLogger(__name__).warning("A search failed, so default parameters stand in: %s", reason)
    return hyperparameters.changes


def run_forecasts(job: Job) -> list[Forecast]:
    history = history_of(job.panel, job.rows)
    return [
        _forecast(model, shown_to(model, history), hyperparameters, job.horizon)
        for model, hyperparameters in job.models
    ]


def _forecast(model: Model, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
    result = _isolating(
        lambda part: model.forecast(history.take(part), hyperparameters[part], horizon),
        np.arange(len(history)),
        horizon,
    )
    constant = np.nanmax(history.prices, axis=1) <= np.nanmin(history.prices, axis=1) * (1 + 1e-12)
    changes = np.where(constant[:, None], 0.0, result.changes)
    failed = ~(np.abs(changes) < WILDEST).all(axis=1)
    changes[failed] = np.nan
    exploded = "the forecast is not finite, or changes the price a thousandfold"
    return Forecast(
        changes, {row: result.failures.get(row, exploded) for row in np.flatnonzero(failed).tolist()}
    )


def _isolating(fit: Callable[[Ints], Forecast], rows: Ints, width: int) -> Forecast:
    """Halve a batch that raises until only the series at fault are lost."""
    try:
        return fit(rows)
    except Exception as error:
        if len(rows) == 1:
            return Forecast(np.full((1, width), np.nan), {0: f"{type(error).__name__}: {error}"})
    half = len(rows) // 2
    first, second = _isolating(fit, rows[:half], width), _isolating(fit, rows[half:], width)
    failures = first.failures | {half + row: reason for row, reason in second.failures.items()}
    return Forecast(np.vstack([first.changes, second.changes]), failures)
