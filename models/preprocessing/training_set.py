"""What SVR and BP learn from: each month's inputs beside the next month's move, and the way back to prices.

Arrays are padded to the window, so that a series' numbers do not depend on its batch.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from models.arrays import mean, newest, quantile
from models.panel import Bools, Floats, Ints, Panel, month_names
from models.preprocessing.correlation import ROUNDING, centred
from models.preprocessing.hypotheses import FORMS, in_all_forms
from models.preprocessing.screening import Screened, screen

YEAR = 12
DIGITS = 6
CHANGE_INPUTS = ["last change", "mean of 3 changes", "mean of 12 changes", "change a year before"]
OUTLIER = 3.0  # times a series' 90th percentile of moves, or a signal's standard deviation
SIGNAL_WEIGHT = 0.5  # a signal's spread, where the price's moves have 1


class Learner(Screened):
    """A model that learns one month ahead from the price's past and the screened signals."""

    shortest: ClassVar[int] = YEAR + 1

    target: Literal["change", "level"] = Field("change", description="Log changes, or min-max levels.")
    window: int = Field(120, ge=YEAR, le=600, description="The newest months learnt from.")
    price_lags: int = Field(3, ge=1, le=YEAR, description="Past prices among the inputs. Only for levels.")
    max_signals: int = Field(3, ge=0, le=60, description="The strongest kept signals used.")
    mirror: bool = Field(True, description="Learn rises and falls as mirror images. Only for changes.")
    fade: float = Field(0.95, gt=0, le=1, description="Each further month's change keeps this share.")

    @property
    def mirrored(self) -> bool:
        return self.mirror and self.target == "change"

    @property
    def own_inputs(self) -> list[str]:
        if self.target == "change":
            return CHANGE_INPUTS
        return [f"price (lag {lag})" for lag in range(1, self.price_lags + 1)]


@dataclass(frozen=True)
class TrainingSet:
    """Series by month. `path` is the scaled changes or levels; it starts a year before `usable` does."""

    learner: Learner
    path: Floats
    usable: Bools
    unit: Floats  # what 1 in `path` stands for: a log change, or a share of the last price
    signals: Floats  # series, month, slot: lagged and scaled, and running on past the origin
    inputs: Floats  # series, month, input
    names: list[list[str]]  # of each series' inputs, without the empty slots that follow them

    def of(self, row: int) -> tuple[Floats, Floats]:
        """One series' inputs and targets."""
        usable = self.usable[row]
        return self.inputs[row, usable], self.path[row, YEAR:][usable]

    def lone(self, row: int) -> "TrainingSet":
        """One series, with the signals that were chosen across the whole panel."""
        arrays = {
            name: getattr(self, name)[[row]] for name in ("path", "usable", "unit", "signals", "inputs")
        }
        return replace(self, **arrays, names=[self.names[row]])

    @property
    def limits(self) -> tuple[Floats, Floats]:
        """The range of each series' path. For changes it is centred on no change."""
        largest = np.abs(self.path).max(axis=1)
        return (-largest if self.learner.target == "change" else np.zeros_like(largest)), largest

    def roll(self, predict: Callable[[Floats], Floats]) -> Floats:
        """Log changes from the last price. `predict` maps [series, input] to the next month's path."""
        path, limits, target = self.path[:, -YEAR:], self.limits, self.learner.target
        for month in range(self.usable.shape[1], self.signals.shape[1]):
            inputs = np.hstack([_own_inputs(path[:, -YEAR:], self.learner), self.signals[:, month]])
            path = np.column_stack([path, predict(inputs).clip(*limits)])
        ahead = path[:, YEAR:]
        if target == "level":
            return np.log1p((ahead - self.path[:, -1:]) * self.unit[:, None])
        # Forecasts built on forecasts compound their errors, so each counts for less than the one before.
        damped: Floats = ahead * self.learner.fade ** np.arange(ahead.shape[1]) * self.unit[:, None]
        return damped.cumsum(axis=1)

    def tables(self, alone: Panel, predict: Callable[[Floats], Floats]) -> dict[str, pd.DataFrame]:
        """A lone series' inputs, and the model's fit to each month from the one before, in price units."""
        (inputs, targets), names, prices = self.of(0), self.names[0], alone.prices[0]
        months = month_names(alone.last_month + np.arange(1 - len(targets), 1))
        scaled = np.array([predict(example[None])[0] for example in inputs]).clip(*self.limits)
        if self.learner.target == "change":
            fitted = prices[-len(targets) - 1 : -1] * np.exp(scaled * self.unit)
        else:
            fitted = prices[-1] * (1 + (scaled - targets[-1]) * self.unit)
        actual = prices[-len(targets) :]
        fit = {"month": months, "actual": actual, "fitted": fitted, "error %": 100 * (fitted / actual - 1)}
        columns = dict(zip(names, inputs.T, strict=False))
        return {
            "Signals used": pd.DataFrame({"signal": self._signals_used(alone)}),
            "Scaled inputs": pd.DataFrame({"month": months, **columns, "target": targets}),
            "Fit, in sample": pd.DataFrame(fit),
        }

    def _signals_used(self, alone: Panel) -> list[str]:
        if used := self.names[0][len(self.learner.own_inputs) :]:
            return used
        if not (len(alone.signals.name) and self.learner.max_signals):
            return ["none was offered, so the model learns from the price alone"]
        return ["no keyword or indicator passed the screen, so the model learns from the price alone"]


def training_set(history: Panel, learner: Learner, horizon: int = 0) -> TrainingSet:
    prices = newest(history.prices, learner.window + YEAR + 1)
    path, unit = _changes(prices) if learner.target == "change" else _levels(prices[:, 1:])
    # A change before the series began counts as 0, but nothing can stand in for a price.
    oldest_input = learner.price_lags if learner.target == "level" else 1
    usable = np.isfinite(path[:, YEAR - oldest_input : -oldest_input])
    # Rounding error from the currency unit would otherwise steer the solvers apart.
    path = np.nan_to_num(path).round(DIGITS)
    signals, chosen = _signals(history, learner, horizon)
    own = _own_inputs(sliding_window_view(path[:, :-1], YEAR, axis=1), learner)
    inputs = np.concatenate([own, signals[:, : learner.window]], axis=-1)
    names = [[*learner.own_inputs, *labels] for labels in chosen]
    return TrainingSet(learner, path, usable, unit, signals, inputs, names)


def _changes(prices: Floats) -> tuple[Floats, Floats]:
    changes = np.diff(np.log(prices))
    usual = quantile(np.abs(changes), 0.9)[:, None]
    changes = changes.clip(-OUTLIER * usual, OUTLIER * usual)
    unit = np.sqrt(mean(changes**2))
    return changes / np.maximum(unit, ROUNDING)[:, None], unit


def _levels(prices: Floats) -> tuple[Floats, Floats]:
    shares = prices / prices[:, -1:]
    above_lowest = shares - np.nanmin(shares, axis=1, keepdims=True)
    unit = np.nanmax(above_lowest, axis=1)
    return above_lowest / np.maximum(unit, ROUNDING)[:, None], unit


def _own_inputs(year: Floats, learner: Learner) -> Floats:
    if learner.target == "level":
        return year[..., ::-1][..., : learner.price_lags]
    totals = year[..., ::-1].cumsum(axis=-1)
    return np.stack([year[..., -1], totals[..., 2] / 3, totals[..., -1] / YEAR, year[..., 0]], axis=-1)


def _signals(history: Panel, learner: Learner, horizon: int) -> tuple[Floats, list[list[str]]]:
    """Each series' strongest signals and their labels. An empty slot is 0, which no model heeds."""
    slots = np.zeros((len(history), learner.window + horizon, learner.max_signals))
    labels: list[list[str]] = [[] for _ in range(len(history))]
    if not (learner.max_signals and len(history.signals.name)):
        return slots, labels
    selection = screen(history, learner)
    order = selection.strongest(learner.max_signals)
    series, slot = np.nonzero(np.take_along_axis(selection.kept, order, axis=1))
    signal = order[series, slot]
    form, lag = selection.form[series, signal], selection.lag[series, signal]
    forms = in_all_forms(history.signals.values, learner.window + learner.lags)
    scaled = _standardised(forms, horizon) if learner.target == "change" else _min_max_scaled(forms, horizon)
    months: Ints = np.arange(slots.shape[1]) + learner.lags - lag[:, None]
    slots[series, :, slot] = scaled[signal[:, None], form[:, None], months]
    for row, name, its_form, its_lag in zip(series, history.signals.name[signal], form, lag, strict=True):
        labels[row].append(f"{name} ({FORMS[its_form]}, lag {its_lag})")
    return slots, labels


def _standardised(forms: Floats, horizon: int) -> Floats:
    """Standardised. Past the origin, a signal returns to its mean as fast as it used to."""
    values = centred(forms)
    squares = np.maximum(np.vecdot(values, values), np.finfo(float).tiny)[..., None]
    persistence = np.vecdot(values[..., 1:], values[..., :-1])[..., None] / squares
    months = np.isfinite(forms).sum(axis=-1, keepdims=True)
    values = SIGNAL_WEIGHT * (values / np.sqrt(squares) * np.sqrt(months)).clip(-OUTLIER, OUTLIER)
    decay = np.repeat(persistence, horizon, axis=-1).cumprod(axis=-1)
    return np.concatenate([values, values[..., -1:] * decay], axis=-1)


def _min_max_scaled(forms: Floats, horizon: int) -> Floats:
    """Min-max scaled. Past the origin, a signal stays where it was."""
    values = centred(forms)
    span = np.ptp(values, axis=-1, keepdims=True)
    values = (values - values.min(axis=-1, keepdims=True)) / np.where(span > 0, span, 1)
    return np.pad(values, [(0, 0), (0, 0), (0, horizon)], mode="edge")
