"""Each series' yearly pattern, shrunk by how well the other years foretell any one year."""

import numpy as np

from models.arrays import mean
from models.panel import Floats

YEARLY_KEEP = 0.92


def yearly_pattern(changes: Floats) -> Floats:
    """Series by 12: the usual extra change in each of the next twelve months. Rows sum to zero."""
    count, months = changes.shape
    years = -(-months // 12)
    if months <= 13:
        return np.zeros((count, 12))
    changes = np.pad(changes, [(0, 0), (years * 12 - months, 0)], constant_values=np.nan)
    apart = np.abs(np.arange(years * 12) - np.arange(years * 12)[:, None])
    window = np.clip(6.5 - apart, 0, 1)
    known = np.isfinite(changes)
    detrended = changes - np.nan_to_num(changes) @ window / np.maximum(known @ window, 0.5)
    size = np.fmax(mean(np.abs(detrended)), 1e-4)[:, None]
    scaled = np.clip(detrended / size, -3, 3).reshape(count, years, 12)
    shared = np.broadcast_to(np.nan_to_num(mean(scaled, axis=0)), scaled.shape)
    weights = np.isfinite(scaled) * YEARLY_KEEP ** np.arange(years)[::-1, None]
    everywhere = np.broadcast_to(weights.max(axis=0), weights.shape)
    pattern = size * (
        _shrunk(shared, everywhere, doubt=0.2 * count * np.mean(shared**2) + 1e-9)
        + _shrunk(np.nan_to_num(scaled - shared), weights, doubt=2)
    )
    centred: Floats = pattern - pattern.mean(axis=1, keepdims=True)
    return centred


def _shrunk(values: Floats, weights: Floats, doubt: float) -> Floats:
    """The mean over the years, times the slope of each year on the mean of the others."""
    total, weight = (values * weights).sum(axis=1), weights.sum(axis=1)
    others = (total[:, None] - values * weights) / (weight[:, None] - weights + 1)
    slope = (weights * others * values).sum() / ((weights * others**2).sum() + doubt)
    shrunk: Floats = np.clip(slope, 0, 1.3) * total / (weight + 1)
    return shrunk
