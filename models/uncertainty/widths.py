"""Intervals that start from recent volatility and are corrected by past out-of-sample errors."""

import numpy as np

from models.arrays import ewma_of_known, mean
from models.panel import Floats, Ints
from models.preprocessing.cleaning import Cleaned

WIDEST = 2.0

# Volatility is the mean monthly move: the least assumed, the most counted, and the guess with none.
CALMEST, WILDEST, UNKNOWN = 0.0005, 0.4, 0.02
VOLATILITY_DECAY, VOLATILITY_MONTHS, OWN_VOLATILITY_SHARE = 0.88, 48, 0.35
# The prior width is a power law in volatility and horizon, plus a share of the forecast change.
REFERENCE_VOLATILITY, REFERENCE_WIDTH, VOLATILITY_EXPONENT, SHARE_OF_FORECAST = 0.01, 0.013, 0.8, 0.25
REFERENCE_GROWTH, GROWTH_SLOPE, GROWTH_LIMITS = 0.77, 0.2, (0.4, 1.1)
HURST_MONTHS, HURST_MARGIN = 96, 0.05
# An error's weight is multiplied by this for each month since it became known.
ERROR_DECAY = 0.8
# The prior width counts as this many independent errors, for a horizon and for a series.
HORIZON_PRIOR_STRENGTH, SERIES_PRIOR_STRENGTH = 12, 10
# Series move together, so a whole panel is worth this many at most; and long horizons overlap.
EFFECTIVE_SERIES, OVERLAP_EXPONENT = 4, 1.5
SMALLEST_FACTOR, SERIES_EXPONENT = 0.02, 0.6


def half_widths(cleaned: Cleaned, changes: Floats, past: Floats, actual: Floats, ages: Ints) -> Floats:
    """Half the 80% interval in log price, series by horizon.

    `past` and `actual` are past origin by series by horizon, and `ages` the months since those origins.
    """
    volatility = _volatility(cleaned.unspiked, np.append(ages, 0))
    hurst = _hurst(cleaned.prices)
    prior = _prior_widths(volatility[:-1], past, hurst)
    errors = np.abs(actual - past) / prior
    steps = np.arange(1, past.shape[2] + 1)
    # Origins far apart are fewer but more independent, so each counts for more and for longer.
    spacing = np.sqrt(ages[0] - ages[1])
    known_for = np.maximum(ages[:, None, None] - steps, 0)
    weights = np.isfinite(errors) * spacing * ERROR_DECAY ** (known_for / spacing)
    # The prior widths suit a sound model. One that has lost to no change starts wider by as much.
    naive_errors = np.abs(actual) / prior
    handicap = max(1, (np.nansum(errors * weights) + 1) / (np.nansum(naive_errors * weights) + 1))
    factors = np.pad(_by_horizon(errors / handicap, weights), (0, changes.shape[1] - len(steps)), "edge")
    widths = _prior_widths(volatility[-1], changes, hurst) * handicap * factors
    widths = np.maximum.accumulate(widths * _by_series(errors, weights / steps), axis=1)
    # A step in the newest month may yet be taken back.
    newest = np.nan_to_num(np.log(cleaned.unspiked[:, -2:] / cleaned.prices[:, -2:])[:, :1])
    result: Floats = np.minimum(np.hypot(widths, newest / 2), WIDEST)
    return result


def _volatility(prices: Floats, ages: Ints) -> Floats:
    """Age by series: the size of monthly moves as it looked then, drawn toward the panel's."""
    moves = np.minimum(np.abs(np.diff(np.log(prices[:, -ages[0] - VOLATILITY_MONTHS :]))), WILDEST)
    smoothed = ewma_of_known(moves, VOLATILITY_DECAY)
    sizes = np.pad(smoothed, [(0, 0), (ages[0] + 1, 0)], constant_values=np.nan)[:, -1 - ages]
    usual = np.nan_to_num(mean(sizes, axis=0), nan=UNKNOWN)
    own = np.where(np.isfinite(sizes), sizes, usual)
    return np.maximum(OWN_VOLATILITY_SHARE * own + (1 - OWN_VOLATILITY_SHARE) * usual, CALMEST).T


def _hurst(prices: Floats) -> float:
    """The power of time by which the panel's changes have grown: 0 for noise, 0.5 for a random walk."""
    logs = np.log(prices[:, -HURST_MONTHS:])
    months = min(12, (logs.shape[1] + 1) // 2)
    if months < 3:
        return np.nan
    far, near = (mean(np.abs(logs[:, apart:] - logs[:, :-apart]).ravel()) + 1e-9 for apart in (months, 1))
    return float(np.log(far / near) / np.log(months))


def _prior_widths(volatility: Floats, changes: Floats, hurst: float) -> Floats:
    """A calm series' errors pile up month on month; a noisy one's partly cancel. Bold forecasts miss more."""
    level = np.log(volatility / REFERENCE_VOLATILITY)[..., None]
    fastest = max(hurst + HURST_MARGIN, HURST_MARGIN)
    growth = np.fmin(np.clip(REFERENCE_GROWTH - GROWTH_SLOPE * level, *GROWTH_LIMITS), fastest)
    steps = np.arange(1, changes.shape[-1] + 1)
    power_law = REFERENCE_WIDTH * np.exp(VOLATILITY_EXPONENT * level + growth * np.log(steps))
    widths: Floats = power_law + SHARE_OF_FORECAST * np.abs(changes)
    return widths


def _by_horizon(errors: Floats, weights: Floats) -> Floats:
    """The factor that would have covered 80% of the panel's errors, shrunk where they are few."""
    horizon = errors.shape[-1]
    series = np.count_nonzero(weights.any(axis=(0, 2)))
    needed = np.zeros(horizon)
    for step in np.flatnonzero(weights.any(axis=(0, 1))):
        known = weights[..., step] > 0
        factor = np.quantile(
            errors[..., step][known], 0.8, weights=weights[..., step][known], method="inverted_cdf"
        )
        needed[step] = np.log(max(factor, SMALLEST_FACTOR))
    independent = EFFECTIVE_SERIES / (series + EFFECTIVE_SERIES - 1)
    evidence = weights.sum(axis=(0, 1)) * independent / np.arange(1, horizon + 1) ** OVERLAP_EXPONENT
    strength = HORIZON_PRIOR_STRENGTH
    overall = evidence @ needed / (evidence.sum() + strength)
    factors: Floats = np.exp((evidence * needed + strength * overall) / (evidence + strength))
    return factors


def _by_series(errors: Floats, weights: Floats) -> Floats:
    """A little wider for a series that has missed by more than the others."""
    total, weight = np.nansum(np.sqrt(errors) * weights, axis=(0, 2)), weights.sum(axis=(0, 2))
    usual = (total.sum() + 1e-9) / (weight.sum() + 1e-9)
    shrunk = (total / usual + SERIES_PRIOR_STRENGTH) / (weight + SERIES_PRIOR_STRENGTH)
    factors: Floats = shrunk[:, None] ** SERIES_EXPONENT
    return factors
