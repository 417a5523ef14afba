"""Row-wise statistics of arrays with missing values. NumPy's own loop over rows, or warn on empty ones."""

from functools import lru_cache

import numpy as np

from models.panel import Bools, Floats, Ints, Names


def quantile(values: Floats, share: float = 0.5) -> Floats:
    """Along the last axis, ignoring NaN. NaN where there is nothing."""
    if not values.shape[-1]:
        return np.full(values.shape[:-1], np.nan)
    place = share * np.maximum(np.isfinite(values).sum(axis=-1, keepdims=True) - 1, 0)
    ordered = np.sort(values, axis=-1)
    low, high = (np.take_along_axis(ordered, end(place).astype(int), -1) for end in (np.floor, np.ceil))
    result: Floats = (low + (high - low) * (place % 1))[..., 0]
    return result


def shifted(values: Floats, months: int) -> Floats:
    """Each column holds the one `months` earlier, or later if negative. NaN past the edge."""
    result = np.full(values.shape, np.nan)
    kept = max(values.shape[-1] - abs(months), 0)
    if months >= 0:
        result[..., months:] = values[..., :kept]
    else:
        result[..., :kept] = values[..., -months:]
    return result


def newest(values: Floats, months: int) -> Floats:
    """Exactly the last `months` columns, led by NaN where there are fewer."""
    missing = np.full((len(values), max(months - values.shape[1], 0)), np.nan)
    return np.hstack([missing, values[:, -months:]])


def mean(values: Floats, weights: Floats | Bools | float = 1.0, axis: int | tuple[int, ...] = -1) -> Floats:
    """Weighted, ignoring NaN. NaN where there is nothing."""
    known = np.isfinite(values)
    total = (known * weights).sum(axis=axis)
    result: Floats = (np.where(known, values, 0) * weights).sum(axis=axis) / np.where(
        total > 0, total, np.nan
    )
    return result


def group_totals(values: Floats, groups: Names | Ints) -> tuple[Floats, Floats]:
    """For each row, the sum of the known values in its group's rows, and their count."""
    order = np.argsort(groups, kind="stable")
    _, starts, group = np.unique(groups[order], return_index=True, return_inverse=True)
    known = np.isfinite(values[order])
    total = np.add.reduceat(np.where(known, values[order], 0), starts)
    count = np.add.reduceat(known, starts, dtype=np.float64)
    group = group[np.argsort(order)]
    return total[group], count[group]


def group_means(values: Floats, groups: Names | Ints) -> Floats:
    """For each row, the mean of its group's rows, ignoring NaN."""
    total, count = group_totals(values, groups)
    return total / np.where(count > 0, count, np.nan)


def ewma(values: Floats, decay: float) -> Floats:
    """At each month, the average of the months so far, each worth `decay` of the next. NaN counts as 0."""
    # As quick as `scipy.signal.lfilter` at these lengths, which takes a second to import.
    result: Floats = np.where(np.isnan(values), 0, values) @ _ewma_weights(values.shape[-1], decay)
    return result


def ewma_of_known(values: Floats, decay: float) -> Floats:
    """The same over the known months alone. NaN until there is one."""
    known = ewma(np.isfinite(values).astype(float), decay)
    return ewma(values, decay) / np.where(known > 0, known, np.nan)


@lru_cache(maxsize=64)
def _ewma_weights(months: int, decay: float) -> Floats:
    ages = np.arange(months) - np.arange(months)[:, None]
    weights: Floats = np.triu(((1 - decay) * decay ** np.arange(months))[ages])
    return weights
