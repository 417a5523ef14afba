"""The common factor of a panel, forecast by Gaussian-process model averaging.

Its monthly changes are taken as a cycle that fades, a drift that lasts, a season and noise. Each kernel in a
grid of these gives a best linear forecast, and they are averaged by how well they have forecast so far.
"""

from itertools import product

import numpy as np

from models.arrays import mean, quantile
from models.panel import Floats, Ints

# The newest monthly changes that the factor's forecast learns from.
FACTOR_WINDOW = 300
# A series counts in the factor up to this many median absolute deviations from the month's median.
WINSOR_LIMIT = 12

# Variances are relative to that of the moves that cannot be foreseen. A cycle or drift has a variance and
# the share of it that survives a month. A cycle is an AR(2) process, whose second root makes it smooth.
CYCLES = ((0, 0.85, 0), (0.3, 0.85, 0), (1.5, 0.9, 0), (6, 0.95, 0), (30, 0.97, 0), (300, 0.97, 0.6))
DRIFTS = ((0, 1), (1, 0.995), (3, 0.98))
SEASONS = (0.05, 0.4, 3)
LEVEL_NOISES = (0, 8)
# A season's variance grows by this share of the cycle's, and this share of it survives a year.
SEASON_PER_CYCLE, SEASON_DECAY = 0.25, 0.985
# The variance of the season's k-th harmonic falls as k to this power.
HARMONIC_POWER = 3

# The share of an error's weight that survives a month.
ERROR_DECAY = 0.985
# Errors are neither independent nor of one size, so each is worth only this much of an observation.
TEMPERING = 0.5
# House prices seldom keep up much more than this a month, so the prior on a trend's size falls off past it.
USUAL_PACE, PACE_POWER = 0.007, 1.5
# The lags over which a trend's lasting size is measured.
LASTING_LAGS = slice(2, 12)
# Few kernels have no trend at all, so each starts with this much more weight.
NO_TREND_PRIOR = 10
# Booms and crashes burn out sooner than slow rises and falls. A monthly pace of this size loses a further
# three tenths in one month, and one a third of the size in nine.
BURNOUT_PACE = 0.04
# Past a year, this share of the trend survives a month, and the long-run pace takes the place of the rest.
LATER_DECAY = 0.9
# The long-run pace is the factor's mean, drawn toward a little inflation as if by so many months of it.
INFLATION, INFLATION_MONTHS = 0.002, 120
# A nowcast learns from so many months how alike series' shocks are, each cut off at so many usual ones.
NOWCAST_MONTHS, SHOCK_LIMIT = 36, 3


def common_factor(changes: Floats) -> Floats:
    """Each month's winsorised mean change over the series."""
    median = quantile(changes.T)
    limit = WINSOR_LIMIT * quantile(np.abs(changes - median).T)
    return median + mean(np.clip(changes - median, -limit, limit), axis=0)


def nowcast_factor(prices: Floats, surprises: Floats) -> Floats:
    """The factor's surprise in each month past `prices`, by the Kalman gain of the series that have one."""
    shocks = np.diff(np.log(prices[:, -NOWCAST_MONTHS - 1 :]), n=2)
    size = mean(np.abs(shocks))[:, None] + 1e-9
    past, new = (np.clip(each / size, -SHOCK_LIMIT, SHOCK_LIMIT) for each in (shocks, surprises))
    common_share = mean(mean(past, axis=0) ** 2) / (mean(mean(past**2, axis=0)) + 1e-9)
    gain = common_share / (1 + (np.isfinite(new).sum(axis=0) - 1) * common_share)
    nowcast: Floats = np.nan_to_num(gain * np.nansum(new, axis=0) * quantile(size.T))
    return nowcast


def forecast_factor(changes: Floats, horizon: int) -> Floats:
    """The expected total change at each horizon."""
    changes = changes[np.isfinite(changes)][-FACTOR_WINDOW:]
    months, steps = len(changes), np.arange(1, horizon + 1)
    trend, rest = _autocovariances(np.arange(months + max(horizon, 12)))
    errors, variances, dual = levinson(trend + rest, changes)
    weighted_dual = _kernel_weights(errors, variances, trend)[:, None] * dual
    # From each past month to each coming one.
    lags = steps[:, None] + np.arange(months)[::-1]
    pace, other = (
        np.take_along_axis(weighted_dual.T @ part, lags.T, 1).sum(axis=0) for part in (trend, rest)
    )
    pace /= np.sqrt(1 + steps * (pace / BURNOUT_PACE) ** 2)
    kept = LATER_DECAY ** np.maximum(steps - 12, 0)
    return np.cumsum(kept * pace + (1 - kept) * _long_run_pace(changes) + other)


def levinson(autocovariances: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Kernel by month: the best one-month forecasts' errors, their variances, and the dual coefficients.

    This is the Levinson-Durbin recursion. SciPy's takes one kernel at a time, and does not give the errors.
    """
    months, by_lag = len(values), autocovariances.T.copy()
    errors, variances, dual, filters = np.zeros((4, months + 1, len(autocovariances)))
    filters[0], variances[0] = 1, by_lag[0]
    for month in range(months):
        # The prediction-error filter, oldest month first.
        oldest_first = filters[month::-1]
        errors[month] = values[: month + 1] @ oldest_first
        dual[: month + 1] += oldest_first * (errors[month] / variances[month])
        reflection = np.einsum("ij,ij->j", oldest_first, by_lag[1 : month + 2]) / variances[month]
        filters[1 : month + 2] -= reflection * oldest_first
        variances[month + 1] = variances[month] * (1 - reflection**2)
    return errors[:-1].T, variances[:-1].T, dual[:-1].T


def _long_run_pace(changes: Floats) -> float:
    # A price that hardly moves is not expected to start.
    inflation = min(INFLATION, np.abs(changes).mean())
    return float((changes.sum() + INFLATION_MONTHS * inflation) / (len(changes) + INFLATION_MONTHS))


def _autocovariances(lags: Ints) -> tuple[Floats, Floats]:
    """Kernel by lag: those of the trend, and those of the season and noise."""
    grid = [(*cycle, *drift, *rest) for cycle, drift, *rest in product(CYCLES, DRIFTS, SEASONS, LEVEL_NOISES)]
    cycle, slow_root, fast_root, drift, drift_decay, season, noise = np.array(grid).T[..., None]
    harmonics = sum(np.cos(np.pi * k * lags / 6) / k**HARMONIC_POWER for k in range(1, 7))
    trend = cycle * _ar2_correlations(slow_root, fast_root, lags) + drift * (1 + cycle) * drift_decay**lags
    seasonal = season * (1 + SEASON_PER_CYCLE * cycle) * (harmonics * SEASON_DECAY ** (lags / 12))
    # Noise in the level enters one change and leaves the next.
    level_noise = noise * (2.0 * (lags == 0) - (lags == 1))
    return trend, seasonal + level_noise + (lags == 0)


def _ar2_correlations(slow: Floats, fast: Floats, lags: Ints) -> Floats:
    of_slow, of_fast = slow * (1 - fast**2), fast * (1 - slow**2)
    correlations: Floats = (of_slow * slow**lags - of_fast * fast**lags) / (of_slow - of_fast)
    return correlations


def _kernel_weights(errors: Floats, variances: Floats, trend: Floats) -> Floats:
    """A tempered posterior: the Laplace likelihood of each kernel's errors, times a prior on its trend."""
    # Every kernel misses the first month alike.
    misses = np.abs(errors[:, 1:])
    recency = ERROR_DECAY ** np.arange(misses.shape[1])[::-1]
    loss = recency.sum() * np.log(misses @ recency + 1e-9)
    squared_pace = (
        trend[:, LASTING_LAGS].mean(axis=1) * np.mean(np.abs(errors) / np.sqrt(variances), axis=1) ** 2
    )
    prior = np.where(trend[:, 0] == 0, NO_TREND_PRIOR, 1) / (1 + squared_pace / USUAL_PACE**2) ** PACE_POWER
    weights: Floats = prior * np.exp(-TEMPERING * (loss - loss.min()))
    weights /= weights.sum()
    return weights
