"""Classical seasonal decomposition, with the indices shrunk by leave-one-year-out regression.

A series' season is the panel's plus its own departure from that. Each is shrunk by how well the other years
foretell any one year.
"""

import numpy as np

from models.arrays import mean
from models.panel import Floats

YEAR = 12
# Detrended changes are measured in their series' mean size, no less than this.
SMALLEST_SCALE = 1e-4
# Ridge penalties of the shrinkage: the panel's as a share of a year's sum of squares, and a series' own.
SHARED_RIDGE_PENALTY, OWN_RIDGE_PENALTY = 0.2, 2
# A regular season is amplified a little, since its mean over the years is itself shrunk.
LARGEST_SLOPE = 1.3


def seasonal_indices(changes: Floats) -> Floats:
    """Series by 12: the usual extra change in each of the next twelve months. Rows sum to zero."""
    series, months = changes.shape
    if months <= YEAR + 1:
        return np.zeros((series, YEAR))
    years = -(-months // YEAR)
    detrended = _detrended(np.pad(changes, [(0, 0), (years * YEAR - months, 0)], constant_values=np.nan))
    scale = np.fmax(mean(np.abs(detrended)), SMALLEST_SCALE)[:, None]
    scaled = (detrended / scale).reshape(series, years, YEAR)
    weights = np.isfinite(scaled).astype(np.float64)
    shared = np.nan_to_num(mean(scaled, axis=0))[None]
    shared_penalty = SHARED_RIDGE_PENALTY * np.mean(shared**2) + 1e-9
    indices = scale * (
        shrunk_mean(shared, weights.max(axis=0, keepdims=True), shared_penalty)
        + shrunk_mean(np.nan_to_num(scaled - shared), weights, OWN_RIDGE_PENALTY)
    )
    centred: Floats = indices - indices.mean(axis=1, keepdims=True)
    return centred


def shrunk_mean(values: Floats, weights: Floats, ridge_penalty: float) -> Floats:
    """Of series by year by month: the mean over the years, times the slope of each year on the others."""
    total, weight = (values * weights).sum(axis=1), weights.sum(axis=1)
    others = (total[:, None] - values * weights) / (weight[:, None] - weights + 1)
    slope = (weights * others * values).sum() / ((weights * others**2).sum() + ridge_penalty)
    shrunk: Floats = np.clip(slope, 0, LARGEST_SLOPE) * total / (weight + 1)
    return shrunk


def _detrended(changes: Floats) -> Floats:
    """Less their centred 2x12 moving average, over the months that are known."""
    months = np.arange(changes.shape[1])
    window = np.clip(YEAR / 2 + 0.5 - np.abs(months - months[:, None]), 0, 1)
    trend: Floats = np.nan_to_num(changes) @ window / np.maximum(np.isfinite(changes) @ window, 0.5)
    return changes - trend
