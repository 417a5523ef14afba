"""Direct multi-step forecasts of each series' move against the factor: a pooled robust ridge regression.

There is one regression over all series for each of a few horizons, drawn toward that of the horizon before.
The months between are interpolated.
"""

from itertools import pairwise

import numpy as np

from models.arrays import quantile, shifted
from models.methods.pooled.features import features, volatility
from models.panel import Floats, Panel

# The horizons that get a regression. Past the last, a series moves with the factor.
FITTED_HORIZONS = (1, 2, 4, 8, 12)
# The ridge penalty, in months of one series, is this plus one for each series.
RIDGE_PENALTY = 30
# Effects and errors are expected to grow as this power of the horizon.
GROWTH = 0.75
# Errors under this many volatilities count squared, as in Huber's loss.
HUBER_THRESHOLD = 0.5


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
    sample_weight = scale / usual[month]
    totals = np.where(known, np.nancumsum(own, axis=1), np.nan)
    fitted = (0, *FITTED_HORIZONS)
    slopes = [np.zeros(len(names))]
    for before, ahead in pairwise(fitted):
        outcome = shifted(totals, -ahead) - totals
        rows = np.searchsorted(month, own.shape[1] - ahead)
        target = (outcome - quantile(outcome.T))[series[:rows], month[:rows]] / scale[:rows]
        # Effects are not assumed to grow past the outcomes seen.
        growth = (ahead / max(before, 1)) ** GROWTH if rows else 1
        slopes.append(
            robust_ridge(
                design[:, :rows],
                np.nan_to_num(target),
                sample_weight[:rows] * np.isfinite(target),
                prior=growth * slopes[-1],
                ridge_penalty=(RIDGE_PENALTY + len(own)) * ahead**GROWTH / (ahead - before),
                error_scale=ahead**GROWTH,
            )
        )
    return {
        name: np.outer(values, np.interp(np.arange(1, horizon + 1), fitted, slope))
        for name, values, slope in zip(names, newest, np.transpose(slopes), strict=True)
    }


def robust_ridge(
    design: Floats,
    target: Floats,
    sample_weight: Floats,
    prior: Floats,
    ridge_penalty: Floats | float,
    error_scale: float = 1,
    rounds: int = 1,
) -> Floats:
    """Huber regression by iteratively reweighted least squares. `design` is feature by row."""
    slopes = prior
    for _ in range(rounds):
        errors = np.abs(target - slopes @ design) / error_scale
        weighted = design * (sample_weight / np.maximum(errors, HUBER_THRESHOLD))
        gram = weighted @ design.T + ridge_penalty * np.eye(len(prior))
        slopes = np.asarray(np.linalg.solve(gram, weighted @ target + ridge_penalty * prior))
    return slopes
