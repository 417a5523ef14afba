"""Pearson correlation of many series with many signals, and how likely it is by chance.

Sums are dot products over a fixed number of months, one pair at a time. A matrix product would round
differently from one batch of series to another.
"""

import numpy as np
from scipy.special import stdtr

from models.arrays import newest as newest
from models.panel import Floats

MEMORY = 24  # months of autocorrelation that the null allows for
ROUNDING = 1e-10  # a spread under this share of the values' size is rounding error


def correlate(series: Floats, signals: Floats) -> tuple[Floats, Floats]:
    """Pearson's r [series, signal, form, lag] over shared months, and their count [series, signal].

    `signals` is signal by form by lag by month, and a signal's forms and lags lack the same months.
    A constant gives NaN.
    """
    x, y = centred(signals), centred(series)[:, None, None, None]
    has_x = np.isfinite(signals[:, :1, :1]).astype(np.float64)
    # Series mostly start in the same few months, so a signal's own sums are taken once for each start.
    spans: dict[bytes, int] = {}
    span = [spans.setdefault(row.tobytes(), len(spans)) for row in np.isfinite(series)]
    has_y = np.array([np.frombuffer(row, np.bool_) for row in spans], np.float64)[:, None, None, None]
    months = np.vecdot(has_y, has_x)
    count = np.maximum(months, 1)
    sum_x, sum_y = np.vecdot(has_y, x), np.vecdot(y, has_x)
    spread_x = _spread(np.vecdot(has_y, x * x), sum_x, count)[span]
    spread_y = _spread(np.vecdot(y * y, has_x), sum_y, count[span])
    r = (np.vecdot(y, x) - (sum_x / count)[span] * sum_y) / (spread_x * spread_y)
    return r.clip(-1, 1), months[span, :, 0, 0]


def adjusted_p_value(r: Floats, months: Floats, series: Floats, signals: Floats, lags: int) -> Floats:
    """How often an unrelated signal's best lag would reach |r|, for [series, signal, form].

    Two persistent series hold fewer independent months than they have (Bartlett's formula), and where
    either is persistent, neighbouring lags are fewer independent tries.
    """
    of_series, of_signals = _autocorrelations(series), _autocorrelations(signals)
    overlap = 1 + 2 * np.vecdot(of_series[:, None, None], of_signals)
    freedom = np.maximum(months[..., None] / np.maximum(overlap, 1) - 2, 1)
    t = r * np.sqrt(freedom / np.maximum(1 - r * r, ROUNDING))
    persistence = np.maximum(of_series[:, None, None, 0], of_signals[..., 0]).clip(0, 1)
    tries = 1 + (lags - 1) * np.sqrt(1 - persistence**2)
    probability: Floats = 2 * stdtr(freedom, -t) * tries
    return probability


def centred(values: Floats) -> Floats:
    """Less their mean, with 0 for a missing month and for rounding error."""
    known = np.isfinite(values)
    filled = np.where(known, values, 0)
    mean = filled.sum(axis=-1, keepdims=True) / np.maximum(known.sum(axis=-1, keepdims=True), 1)
    return np.where(np.abs(values - mean) > ROUNDING * np.abs(mean), values - mean, 0)


def _spread(squares: Floats, total: Floats, count: Floats) -> Floats:
    about_mean = squares - total * total / count
    return np.sqrt(np.where(about_mean > ROUNDING * squares, about_mean, np.nan))


def _autocorrelations(values: Floats) -> Floats:
    moves = centred(values)
    products = [np.vecdot(moves[..., lag:], moves[..., :-lag]) for lag in range(1, MEMORY + 1)]
    squares = np.vecdot(moves, moves)[..., None]
    correlations: Floats = np.stack(products, axis=-1) / np.where(squares > 0, squares, 1)
    return correlations
