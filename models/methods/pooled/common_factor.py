"""The common factor of a panel, forecast by Gaussian-process model averaging.

Its monthly changes are taken as a cycle that fades, a drift that lasts, a season and noise. Each kernel in a
grid of these gives a best linear forecast, and they are averaged by how well they have forecast so far.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from models.arrays import mean, quantile
from models.panel import Floats

# The newest monthly changes that are learnt from.
WINDOW = 120
# A series counts in the factor up to this many median absolute deviations from the month's median.
WINSOR_LIMIT = 12

# Variances are relative to that of the moves that cannot be foreseen. A cycle or drift has a variance and
# the share of it that survives a month.
CYCLES = ((0, 0), (0.1, 0.85), (0.4, 0.85), (1.5, 0.9), (6, 0.93), (30, 0.93))
DRIFTS = ((0, 1), (0.3, 0.98), (3, 0.98), (0.5, 1))
SEASONS = (0.03, 0.3, 3)
LEVEL_NOISES = (0, 1, 6)
# A season's variance grows by this share of the cycle's, and this share of it survives a year.
SEASON_PER_CYCLE, SEASON_DECAY = 0.25, 0.985
# The variance of the season's k-th harmonic falls as k to this power.
HARMONIC_POWER = 1.5

# The horizons at which kernels are judged, and the share of an error's weight that survives a month.
JUDGED_AT = (1, 6)
ERROR_DECAY = 0.985
# Errors are neither independent nor of one size, so each is worth only this much of an observation.
TEMPERING = 0.3
# House prices seldom keep up much more than this a month, so the prior on a trend's size falls off past it.
USUAL_PACE, PACE_POWER = 0.007, 1.5
# The lags over which a trend's lasting variance is measured.
LASTING_LAGS = slice(2, 14)
# Few kernels have no trend at all, so each starts with this much more weight.
NO_TREND_PRIOR = 5


class Kernels(NamedTuple):
    # For each kernel, the matrices that turn innovations into total changes, and changes into innovations.
    totals: Floats
    whiten: Floats
    trend_variance: Floats
    prior: Floats


def common_factor(changes: Floats) -> Floats:
    """Each month's winsorised mean change over the series."""
    median = quantile(changes.T)
    limit = WINSOR_LIMIT * quantile(np.abs(changes - median).T)
    return median + mean(np.clip(changes - median, -limit, limit), axis=0)


def forecast_factor(changes: Floats, horizon: int) -> Floats:
    """The expected total change at each horizon."""
    changes = changes[np.isfinite(changes)][-WINDOW:]
    months = len(changes)
    totals, whiten, trend_variance, prior = _kernels(horizon)
    innovations = whiten[:, :months, :months] @ changes
    paths = (totals[:, months : months + horizon, :months] @ innovations[..., None])[..., 0] - changes.sum()
    loss = np.zeros(len(totals))
    for ahead in (ahead for ahead in JUDGED_AT if ahead < min(months, horizon + 1)):
        # A forecast's error is made of the innovations that came after it.
        starts = np.arange(1, months - ahead + 1)
        errors = sum(
            totals[:, starts + ahead - 1, starts + k] * innovations[:, starts + k] for k in range(ahead)
        )
        recency = ERROR_DECAY ** np.arange(len(starts))[::-1]
        loss += recency.sum() * np.log(np.abs(errors) @ recency + 1e-9) / len(JUDGED_AT)
    weights = prior * np.exp(-TEMPERING * (loss - loss.min()))
    squared_pace = trend_variance * np.mean(np.abs(innovations), axis=1) ** 2
    weights /= (1 + squared_pace / USUAL_PACE**2) ** PACE_POWER
    path: Floats = weights @ paths / weights.sum()
    return path


@cache
def _kernels(horizon: int) -> Kernels:
    lags = np.arange(WINDOW + horizon)
    harmonics = sum(np.cos(np.pi * k * lags / 6) / k**HARMONIC_POWER for k in range(1, 7))
    grid = [(*cycle, *drift, *rest) for cycle, drift, *rest in product(CYCLES, DRIFTS, SEASONS, LEVEL_NOISES)]
    cycle, cycle_decay, drift, drift_decay, season, noise = np.array(grid).T[..., None]
    trend = cycle * cycle_decay**lags + drift * (1 + cycle) * drift_decay**lags
    seasonal = season * (1 + SEASON_PER_CYCLE * cycle) * harmonics * SEASON_DECAY ** (lags / 12)
    # Noise in the level enters one change and leaves the next.
    level_noise = noise * (2.0 * (lags == 0) - (lags == 1))
    autocovariances = (lags == 0) + trend + seasonal + level_noise
    roots = np.linalg.cholesky(autocovariances[:, np.abs(lags - lags[:, None])])
    return Kernels(
        totals=np.cumsum(roots, axis=1),
        whiten=np.linalg.inv(roots[:, :WINDOW, :WINDOW]),
        trend_variance=trend[:, LASTING_LAGS].mean(axis=1),
        prior=np.where(cycle + drift == 0, NO_TREND_PRIOR, 1.0)[:, 0],
    )
