"""Direct multi-step forecasts of each series' move against the factor: a pooled robust ridge regression.

There is one regression for each horizon, over all series, and its coefficients are drawn toward those of the
horizon before.
"""

import numpy as np

from models.arrays import quantile, shifted
from models.methods.pooled.features import features, volatility
from models.panel import Floats, Panel

# The share of a month's weight that survives another month.
SAMPLE_DECAY = 0.985
# The ridge penalty, in months of one series, is this plus one for each series. It grows with the horizon.
RIDGE_PENALTY, PENALTY_GROWTH = 100, 0.75
# Errors grow as this power of the horizon. Those under the threshold count squared, as in Huber's loss.
ERROR_GROWTH, HUBER_THRESHOLD = 0.7, 0.3
REWEIGHTINGS = 2
# Few enough to stay in the processor's cache.
ROWS_AT_ONCE = 2048


def feature_effects(history: Panel, own: Floats, factor: Floats, horizon: int) -> dict[str, Floats]:
    """What each feature adds to the forecast, series by horizon."""
    size, usual = volatility(own)
    named = features(history, own, factor, size, usual)
    known = np.isfinite(own)
    # Oldest first, so that the rows whose outcome is known are always the leading ones.
    month, series = np.nonzero(known.T)
    scale = size[series, month]
    names = list(named)
    design, newest = np.empty((len(names), len(scale))), np.empty((len(names), len(own)))
    # One feature at a time, each let go once it is used: a large panel's are most of a run's memory.
    for index, name in enumerate(names):
        values = np.nan_to_num(named.pop(name))
        # Measured against the month's other series, so that no feature can stand in for the factor's path.
        values -= (values * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        design[index], newest[index] = values[series, month] / scale, values[:, -1] * known[:, -1]
    sample_weight = SAMPLE_DECAY ** (own.shape[1] - 1 - month) * scale / usual[month]
    totals = np.where(known, np.nancumsum(own, axis=1), np.nan)
    slopes = np.zeros((horizon + 1, len(names)))
    for ahead in range(1, horizon + 1):
        outcome = shifted(totals, -ahead) - totals
        rows = np.searchsorted(month, own.shape[1] - ahead)
        target = ((outcome - quantile(outcome.T))[series, month] / scale)[:rows]
        slopes[ahead] = robust_ridge(
            design[:, :rows],
            target,
            sample_weight[:rows],
            prior=slopes[ahead - 1],
            ridge_penalty=(RIDGE_PENALTY + len(own)) * ahead**PENALTY_GROWTH,
            error_scale=ahead**ERROR_GROWTH,
        )
    return {name: np.outer(newest[index], slopes[1:, index]) for index, name in enumerate(names)}


def robust_ridge(
    design: Floats,
    target: Floats,
    sample_weight: Floats,
    prior: Floats,
    ridge_penalty: float,
    error_scale: float,
) -> Floats:
    """Nearly least absolute errors, by iteratively reweighted least squares. `design` is feature by row."""
    slopes = prior
    for _ in range(REWEIGHTINGS):
        weights = sample_weight / np.maximum(np.abs(target - slopes @ design) / error_scale, HUBER_THRESHOLD)
        gram, rhs = ridge_penalty * np.eye(len(prior)), ridge_penalty * prior
        for start in range(0, len(target), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            weighted = design[:, rows] * weights[rows]
            gram += weighted @ design[:, rows].T
            rhs += weighted @ target[rows]
        slopes = np.asarray(np.linalg.solve(gram, rhs))
    return slopes
