"""Chain-links an index that is published as monthly and yearly changes. Matrices are series by month."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from storage.figures.dates import month_numbers

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# What an index prints for no change, and its level in the month before a chain's first.
BASE = 100.0


def chain(mom: Floats, yoy: Floats) -> tuple[Floats, Ints]:
    """Each month's level, and the column in which its chain begins.

    A missing month is bridged from the yearly figure. Where there is none, a new chain begins.
    """
    mom, yoy = (np.where(changes > 0, changes, np.nan) for changes in (mom, yoy))
    levels, starts = np.full(mom.shape, np.nan), np.zeros(mom.shape, dtype=np.int64)
    start, unknown = np.full(len(mom), -mom.shape[1]), np.full(len(mom), np.nan)

    def in_chain(column: int) -> Floats:
        level = np.where(column >= start, levels[:, column], np.nan) if column >= 0 else unknown
        return np.where(column == start - 1, BASE, level)

    for column in range(mom.shape[1]):
        level = in_chain(column - 1) * mom[:, column] / BASE
        level = np.where(np.isnan(level), in_chain(column - 12) * yoy[:, column] / BASE, level)
        begins = np.isnan(level) & np.isfinite(mom[:, column])
        start = np.where(begins, column, start)
        levels[:, column], starts[:, column] = np.where(begins, mom[:, column], level), start
    return levels, starts


def chained_levels(figures: pd.DataFrame) -> pd.DataFrame:
    """Rows of `series_id`, `measure` (mom or yoy), `month` and `value` as levels, each with its `chain`."""
    rows, ids = pd.factorize(figures["series_id"], sort=True)
    months = month_numbers(figures["month"])
    axis = np.arange(months.min(), months.max() + 1).astype("datetime64[M]").astype(str)
    changes = np.full((2, len(ids), len(axis)), np.nan)
    changes[figures["measure"].eq("yoy").to_numpy(int), rows, months - months.min()] = figures["value"]
    values, starts = chain(*changes)
    row, column = cells = np.nonzero(np.isfinite(values))
    return pd.DataFrame(
        {"series_id": ids[row], "month": axis[column], "value": values[cells], "chain": axis[starts[cells]]}
    )


def joined(levels: Floats, starts: Ints) -> Floats:
    """Every chain on the scale of its series' first, so that models see all the known changes.

    The months of a gap stay empty. Each is taken to have moved as the first month after it did, so a
    straight line across the gap gives that month its published change.
    """
    result = levels.copy()
    begins = np.isfinite(levels) & (starts == np.arange(levels.shape[1]))
    for row, column in np.argwhere(begins & (begins.cumsum(axis=1) > 1)):
        before = np.flatnonzero(np.isfinite(levels[row, :column]))[-1]
        base = result[row, before] * (levels[row, column] / BASE) ** (column - before - 1)
        result[row, column:] = levels[row, column:] * base / BASE
    return result
