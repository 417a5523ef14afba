"""The market's path, plus each series' season and its move against the market, learnt across the panel."""

from typing import ClassVar

import numpy as np
import pandas as pd

from models.arrays import mean, quantile, shifted
from models.methods.pooled.calendar_effects import yearly_pattern
from models.methods.pooled.common_factor import MONTHS, extend, shared_move
from models.methods.pooled.relative import inputs, volatility
from models.model import Forecast, Model
from models.panel import Bools, Floats, Panel

# A month's weight in the regression is multiplied by this for each month of its age.
KEEP = 0.985
# The ridge penalty, in months of one series, is this plus one for each series.
DOUBT = 100
STEADY_MONTHS = 24
# Few enough to stay in the processor's cache.
ROWS_AT_ONCE = 2048


class Pooled(Model):
    pools: ClassVar[bool] = True
    stride: ClassVar[int] = 1

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        return Forecast(sum(_parts(history, horizon).values(), np.zeros((len(history), horizon))))

    def explain(self, history: Panel, hyperparameters: Floats, row: int) -> dict[str, pd.DataFrame]:
        rows = [
            {"part": name, **{f"{months} ahead": 100 * part[row, months - 1] for months in (1, 3, 6, 12)}}
            for name, part in _parts(history, 12).items()
            if part[row].any()
        ]
        return {"Parts of the forecast, 100 x log change": pd.DataFrame(rows)} if rows else {}


def _parts(history: Panel, horizon: int) -> dict[str, Floats]:
    """Log changes, series by horizon, that add up to the forecast."""
    changes = np.diff(np.log(history.prices[:, -MONTHS - 1 :]))
    changes = changes[:, np.isfinite(changes).any(axis=0)]
    if not changes.size:
        return {}
    pattern = yearly_pattern(changes)
    shared = pattern.mean(axis=0)
    behind, ahead = np.arange(-changes.shape[1], 0) % 12, np.arange(horizon) % 12
    adjusted = changes - pattern[:, behind]
    market = shared_move(adjusted)
    # The market's forecast finds its own season, so the shared one is put back first.
    parts = {
        "the market, with its season": np.tile(extend(market + shared[behind], horizon), (len(history), 1))
    }
    if len(history) == 1:
        return parts
    parts["its own season"] = np.cumsum((pattern - shared)[:, ahead], axis=1)
    parts |= _effects(history, adjusted - market, market, horizon)
    apart, own_course = _own_course(changes, market, horizon)
    return {name: part * ~apart for name, part in parts.items()} | {"its own course": own_course * apart}


def _own_course(changes: Floats, market: Floats, horizon: int) -> tuple[Bools, Floats]:
    """Which series run far too steadily to belong to this market, and their own pace carried on."""
    recent = changes[:, -STEADY_MONTHS:]
    wobble = mean(np.abs(np.diff(recent)))
    long_enough = np.isfinite(recent).sum(axis=1) >= STEADY_MONTHS // 2
    apart = long_enough & (wobble < mean(np.abs(recent - market[-STEADY_MONTHS:])) / 10)
    keep = np.clip(np.nan_to_num(1 - wobble / (mean(np.abs(recent)) + 1e-12)), 0, 0.98)
    pace = np.nan_to_num(changes[:, -1:]) * keep[:, None] ** np.arange(1, horizon + 1)
    return apart[:, None], np.cumsum(pace, axis=1)


def _effects(history: Panel, own: Floats, market: Floats, horizon: int) -> dict[str, Floats]:
    """One robust ridge regression for each horizon, each drawn toward the one before."""
    size, usual = volatility(own)
    named = inputs(history, own, market, size, usual)
    known = np.isfinite(own)
    # Oldest first, so that the rows whose outcome is known are always the leading ones.
    month, series = np.nonzero(known.T)
    scale = size[series, month]
    names = list(named)
    design, newest = np.empty((len(names), len(scale))), np.empty((len(names), len(own)))
    # One input at a time, each let go once it is used: a large panel's inputs are most of a run's memory.
    for index, name in enumerate(names):
        values = np.nan_to_num(named.pop(name))
        # Measured against the month's other series, so that no input can stand in for the market's own path.
        values -= (values * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        design[index], newest[index] = values[series, month] / scale, values[:, -1] * known[:, -1]
    trust = KEEP ** (own.shape[1] - 1 - month) * scale / usual[month]
    totals = np.where(known, np.nancumsum(own, axis=1), np.nan)
    slopes = np.zeros((horizon + 1, len(names)))
    for ahead in range(1, horizon + 1):
        outcome = shifted(totals, -ahead) - totals
        rows = np.searchsorted(month, own.shape[1] - ahead)
        target = ((outcome - quantile(outcome.T))[series, month] / scale)[:rows]
        penalty = (DOUBT + len(own)) * ahead**0.75
        slopes[ahead] = _robust_ridge(
            design[:, :rows], target, trust[:rows], slopes[ahead - 1], penalty, ahead
        )
    return {name: np.outer(newest[index], slopes[1:, index]) for index, name in enumerate(names)}


def _robust_ridge(
    design: Floats, target: Floats, trust: Floats, prior: Floats, penalty: float, ahead: int
) -> Floats:
    """Nearly least absolute errors, by two rounds of reweighting."""
    slopes = prior
    for _ in range(2):
        weights = trust / np.maximum(np.abs(target - slopes @ design) / ahead**0.7, 0.3)
        curvature, pull = penalty * np.eye(len(prior)), penalty * prior
        for start in range(0, len(target), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            weighted = design[:, rows] * weights[rows]
            curvature += weighted @ design[:, rows].T
            pull += weighted @ target[rows]
        slopes = np.asarray(np.linalg.solve(curvature, pull))
    return slopes
