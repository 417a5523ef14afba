"""Intervals that start from recent volatility and are corrected by past out-of-sample errors."""

import numpy as np

from models.arrays import ewma_of_known, mean
from models.panel import Floats, Ints
from models.preprocessing.cleaning import Cleaned

# Errors have heavy tails: Student's t with 3 degrees of freedom, whose 90% and 97.5% points these are.
T80, T95 = 1.6377, 3.1824
WIDER_95 = T95 / T80
# Mean monthly moves: the least assumed, the most counted, and the guess when there has been none.
CALMEST, WILDEST, UNKNOWN = 0.0005, 0.4, 0.02
# An error's weight is multiplied by this for each month since it became known.
KEEP = 0.8
# The starting width counts as this many independent errors.
DOUBT = 12
WIDEST = 2.0


def half_widths(cleaned: Cleaned, changes: Floats, past: Floats, actual: Floats, ages: Ints) -> Floats:
    """Half the 80% interval in log price, series by horizon.

    `past` and `actual` are past origin by series by horizon, and `ages` the months since those origins.
    """
    volatility = _volatility(cleaned.unspiked, np.append(ages, 0))
    start = _starting_widths(volatility, np.concatenate([past, changes[None]]), _spread(cleaned.prices))
    misses = np.abs(actual - past) / start[:-1]
    steps = np.arange(1, changes.shape[1] + 1)
    # Origins far apart are fewer but more independent, so each counts for more and for longer.
    spacing = np.sqrt(ages[0] - ages[1])
    weights = np.isfinite(misses) * spacing * KEEP ** (np.maximum(ages[:, None, None] - steps, 0) / spacing)
    # The starting widths suit a sound model. One that has lost to no change starts wider by as much.
    idle = np.abs(actual) / start[:-1]
    handicap = max(1, (np.nansum(misses * weights) + 1) / (np.nansum(idle * weights) + 1))
    widths = (
        start[-1] * handicap * _by_horizon(misses / handicap, weights) * _by_series(misses, weights / steps)
    )
    # A step in the newest month may yet be taken back.
    newest = np.nan_to_num(np.log(cleaned.unspiked[:, -2:] / cleaned.prices[:, -2:])[:, :1])
    result: Floats = np.minimum(np.hypot(widths, newest / 2), WIDEST)
    return result


def chance_of_fall(changes: Floats, half_widths: Floats) -> Floats:
    z = -changes / half_widths * T80 / np.sqrt(3)
    chance: Floats = 0.5 + (z / (1 + z * z) + np.arctan(z)) / np.pi
    return chance


def _volatility(prices: Floats, ages: Ints) -> Floats:
    """Age by series: the size of monthly moves as it looked then, drawn toward the panel's."""
    moves = np.minimum(np.abs(np.diff(np.log(prices[:, -ages[0] - 48 :]))), WILDEST)
    sizes = np.pad(ewma_of_known(moves, 0.88), [(0, 0), (ages[0] + 1, 0)], constant_values=np.nan)[
        :, -1 - ages
    ]
    usual = np.nan_to_num(mean(sizes, axis=0), nan=UNKNOWN)
    return np.maximum(0.35 * np.where(np.isfinite(sizes), sizes, usual) + 0.65 * usual, CALMEST).T


def _spread(prices: Floats) -> float:
    """The power of time by which the panel's changes have grown: 0 for noise, 0.5 for a random walk."""
    logs = np.log(prices[:, -96:])
    months = min(12, (logs.shape[1] + 1) // 2)
    if months < 3:
        return np.nan
    far, near = (mean(np.abs(logs[:, apart:] - logs[:, :-apart]).ravel()) + 1e-9 for apart in (months, 1))
    return float(np.log(far / near) / np.log(months))


def _starting_widths(volatility: Floats, changes: Floats, spread: float) -> Floats:
    """A calm series' errors pile up month on month; a noisy one's partly cancel. Bold forecasts miss more."""
    level = np.log(volatility / 0.01)[..., None]
    growth = np.fmin(np.clip(0.77 - 0.2 * level, 0.4, 1.1), max(spread + 0.05, 0.05))
    steps = np.arange(1, changes.shape[-1] + 1)
    widths: Floats = 0.013 * np.exp(0.8 * level + growth * np.log(steps)) + 0.25 * np.abs(changes)
    return widths


def _by_horizon(misses: Floats, weights: Floats) -> Floats:
    """The factor that would have covered 80% of the panel's errors, shrunk where they are few."""
    horizon = misses.shape[-1]
    series = np.count_nonzero(weights.any(axis=(0, 2)))
    needed = np.zeros(horizon)
    for step in np.flatnonzero(weights.any(axis=(0, 1))):
        known = weights[..., step] > 0
        miss = np.quantile(
            misses[..., step][known], 0.8, weights=weights[..., step][known], method="inverted_cdf"
        )
        needed[step] = np.log(max(miss, 0.02))
    # Series move together, so a whole panel is worth four at most; and long horizons overlap.
    evidence = weights.sum(axis=(0, 1)) * 4 / (series + 3) / np.arange(1, horizon + 1) ** 1.5
    overall = evidence @ needed / (evidence.sum() + DOUBT)
    factors: Floats = np.exp((evidence * needed + DOUBT * overall) / (evidence + DOUBT))
    return factors


def _by_series(misses: Floats, weights: Floats) -> Floats:
    """A little wider for a series that has missed by more than the others."""
    total, weight = np.nansum(np.sqrt(misses) * weights, axis=(0, 2)), weights.sum(axis=(0, 2))
    usual = (total.sum() + 1e-9) / (weight.sum() + 1e-9)
    factors: Floats = ((total / usual + 10) / (weight + 10))[:, None] ** 0.6
    return factors
