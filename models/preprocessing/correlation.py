"""Pearson correlation over the months that two series share, and how likely it is by chance."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import stdtr

from models.panel import Bools, Floats

MEMORY = 24  # months of autocorrelation that the null allows for
ROUNDING = 1e-10  # a spread under this share of the values' size is rounding error


def correlate(values: Floats, signal: Floats, lags: int) -> Floats:
    """Pearson's r with the signal at each lag from 1, on a new last axis. A constant gives NaN.

    The signal starts `lags` months before the values. Every lag is tried on the same months.
    """
    has_both = (np.isfinite(values) & known_at_all_lags(signal, lags)).astype(np.float64)[..., None, :]
    months = np.maximum(has_both.sum(axis=-1), 1)
    deviations = centred(signal)
    x, x_squared = _at_lags(deviations, lags), _at_lags(deviations**2, lags)
    y = centred(values)[..., None, :] * has_both
    sum_x, sum_y = np.vecdot(x, has_both), y.sum(axis=-1)
    spreads = _spread(np.vecdot(x_squared, has_both), sum_x, months) * _spread(np.vecdot(y, y), sum_y, months)
    r: Floats = (np.vecdot(x, y) - sum_x * sum_y / months) / spreads
    return r.clip(-1, 1)


def known_at_all_lags(signal: Floats, lags: int) -> Bools:
    """The months, `lags` fewer than the signal's, before which it has that many figures in a row."""
    return np.asarray(_at_lags(np.isfinite(signal), lags).all(axis=-2))


def serial_dependence(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """How many months are worth one independent one (Bartlett's formula), and the greater persistence."""
    of_first, of_second = _autocorrelations(first), _autocorrelations(second)
    overlap = np.maximum(1 + 2 * np.vecdot(of_first, of_second), 1)
    return overlap, np.maximum(of_first[..., 0], of_second[..., 0]).clip(0, 1)


def adjusted_p_value(r: Floats, sample_size: Floats, persistence: Floats, lags: int) -> Floats:
    """How often an unrelated signal's best lag would reach |r|, by Student's t with Bonferroni's correction.

    Where either series is persistent, neighbouring lags are fewer independent tries.
    """
    freedom = np.maximum(sample_size - 2, 1)
    t = np.abs(r) * np.sqrt(freedom / np.maximum(1 - r * r, ROUNDING))
    tries = 1 + (lags - 1) * np.sqrt(1 - persistence**2)
    probability: Floats = 2 * stdtr(freedom, -t) * tries
    return probability


def centred(values: Floats) -> Floats:
    """Less their mean, with 0 for a missing month and for rounding error."""
    known = np.isfinite(values)
    filled = np.where(known, values, 0)
    mean = filled.sum(axis=-1, keepdims=True) / np.maximum(known.sum(axis=-1, keepdims=True), 1)
    return np.where(np.abs(values - mean) > ROUNDING * np.abs(mean), values - mean, 0)


def standardised(values: Floats) -> Floats:
    """With a mean of 0 and a spread of 1, or all 0 if constant. Missing months stay NaN."""
    deviations, known = centred(values), np.isfinite(values)
    variance = np.vecdot(deviations, deviations) / np.maximum(known.sum(axis=-1), 1)
    return np.where(known, deviations / np.sqrt(np.where(variance > 0, variance, 1))[..., None], np.nan)


def _at_lags(signal: NDArray[Any], lags: int) -> NDArray[Any]:
    return sliding_window_view(signal[..., :-1], signal.shape[-1] - lags, axis=-1)[..., ::-1, :]


def _spread(squares: Floats, total: Floats, count: Floats) -> Floats:
    about_mean = squares - total * total / count
    return np.sqrt(np.where(about_mean > ROUNDING * squares, about_mean, np.nan))


def _autocorrelations(values: Floats) -> Floats:
    moves = centred(values)
    products = [np.vecdot(moves[..., lag:], moves[..., :-lag]) for lag in range(1, MEMORY + 1)]
    squares = np.vecdot(moves, moves)[..., None]
    correlations: Floats = np.stack(products, axis=-1) / np.where(squares > 0, squares, 1)
    return correlations
