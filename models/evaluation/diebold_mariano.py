"""The Diebold-Mariano test of equal accuracy, for the few overlapping origins that a backtest has.

The long-run variance is the equal-weighted cosine estimate, and the statistic is read against Student's t
(Lazarus, Lewis, Stock and Watson 2018). The usual sum of autocovariances can be negative, and rejects far too
often a year ahead. Where forecasts do not overlap, this is the test of Harvey, Leybourne and Newbold (1997).
"""

from typing import NamedTuple

import numpy as np

from models.panel import Floats

FEWEST_DEGREES_OF_FREEDOM = 2


class Comparison(NamedTuple):
    # Below zero where the first forecast has the smaller loss.
    statistic: float
    # Two-sided.
    p_value: float


def diebold_mariano(loss_differences: Floats, overlap: int = 1) -> Comparison:
    """Test whether the differences, one for each origin in order, have mean zero. NaN if they are too few.

    `overlap` is how many successive origins share an outcome: the horizon, when there is one every month.
    """
    from scipy.special import stdtr  # Slow to load, and a plain forecast does without it.

    origins = len(loss_differences)
    if origins <= FEWEST_DEGREES_OF_FREEDOM * overlap or not np.ptp(loss_differences):
        return Comparison(np.nan, np.nan)
    dependent_origins = 2 * overlap - 1
    degrees_of_freedom = max((origins - 1) // dependent_origins, FEWEST_DEGREES_OF_FREEDOM)
    frequencies = np.pi * np.arange(1, degrees_of_freedom + 1)
    cosines = np.sqrt(2 / origins) * np.cos(np.outer(frequencies, (np.arange(origins) + 0.5) / origins))
    long_run_variance = np.mean((cosines @ loss_differences) ** 2)
    statistic = float(loss_differences.mean() / np.sqrt(long_run_variance / origins))
    return Comparison(statistic, float(2 * stdtr(degrees_of_freedom, -abs(statistic))))
