"""The features that foretell a series' move against the common factor. None looks past its own month."""

from typing import NamedTuple

import numpy as np

from models.arrays import ewma, ewma_of_known, group_means, group_totals, mean, quantile, shifted
from models.panel import Floats, Names, Panel


class Momentum(NamedTuple):
    """An exponentially weighted mean. The larger its gain, the less the ridge penalty holds it back."""

    decay: float
    gain: float = 1.0

    def of(self, changes: Floats) -> Floats:
        return self.gain * ewma(changes, self.decay)


QUICK, RECENT, OF_FACTOR = Momentum(0.6, 1.6), Momentum(0.7, 2), Momentum(0.8)

# A series' volatility is drawn toward the panel's median, which is at least a share of its mean.
VOLATILITY_DECAY, VOLATILITY_SHRINKAGE = 0.9, 0.25
LEAST_SHARE_OF_MEAN, LEAST_VOLATILITY = 0.25, 1e-5
# Changes are winsorised at this many volatilities.
WINSOR_LIMIT = 1.5
BETA_DECAY, BETA_RIDGE_PENALTY = 0.97, 0.1
ROUGHNESS_DECAY, ROUGHNESS_LIMIT, ROUGHNESS_GAIN = 0.92, 0.7, 2
# Neighbours are judged on smoothed changes over so many months, by the fourth power of their cosine.
SIMILARITY_DECAY, SIMILARITY_MONTHS, SIMILARITY_PRIOR = 0.5, 60, 0.05
# They are sought among at most this many series, so that time grows in line with the panel.
MOST_COMPARED = 256


def volatility(own: Floats) -> tuple[Floats, Floats]:
    """The size of each series' recent moves, drawn toward the panel's; and the panel's."""
    sizes = ewma_of_known(np.abs(own), VOLATILITY_DECAY)
    usual = np.fmax(np.fmax(quantile(sizes.T), LEAST_SHARE_OF_MEAN * mean(sizes, axis=0)), LEAST_VOLATILITY)
    sizes = np.where(np.isfinite(sizes), sizes, usual)
    return (1 - VOLATILITY_SHRINKAGE) * sizes + VOLATILITY_SHRINKAGE * usual, usual


def features(history: Panel, own: Floats, factor: Floats, size: Floats, usual: Floats) -> dict[str, Floats]:
    """Series by month, in units of log change. `own` is each monthly change less the factor's."""
    winsorised = np.clip(own, -WINSOR_LIMIT * size, WINSOR_LIMIT * size)
    return {
        "last month": winsorised,
        "last month, if noisy": _roughness(own) * winsorised,
        "the month before": shifted(winsorised, 1),
        "quick momentum": QUICK.of(winsorised),
        "its city": QUICK.of(mean_of_others(winsorised, history.city)),
        "new or resale": RECENT.of(group_means(winsorised, history.market)),
        "look-alikes": _among_neighbours(ewma(winsorised / size, SIMILARITY_DECAY), RECENT.of(winsorised)),
        "market momentum, by its beta": _beta(winsorised, factor, usual) * OF_FACTOR.of(factor),
    }


def mean_of_others(values: Floats, groups: Names) -> Floats:
    """The mean of the rest of each series' group. NaN where it has no other."""
    total, count = group_totals(values, groups)
    count -= np.isfinite(values)
    return (total - np.nan_to_num(values)) / np.where(count > 0, count, np.nan)


def _beta(own: Floats, factor: Floats, usual: Floats) -> Floats:
    """How much more than one for one a series has followed the factor."""
    variance = ewma(factor**2, BETA_DECAY) + BETA_RIDGE_PENALTY * usual**2
    return np.clip(ewma(own * factor, BETA_DECAY) / variance, -1, 1)


def _roughness(own: Floats) -> Floats:
    """How much more than the panel's a series' moves zigzag."""
    zigzag, size = (
        ewma_of_known(np.abs(moves), ROUGHNESS_DECAY) + LEAST_VOLATILITY
        for moves in (own - shifted(own, 1), own)
    )
    roughness = np.log(zigzag / size)
    excess: Floats = np.nan_to_num(roughness - quantile(roughness.T)).clip(-ROUGHNESS_LIMIT, ROUGHNESS_LIMIT)
    return ROUGHNESS_GAIN * excess


def _among_neighbours(paths: Floats, momentum: Floats) -> Floats:
    """The momentum of the series that moved most alike in the years before, judged yearly."""
    count, months = paths.shape
    compared = np.arange(0, count, -(-count // MOST_COMPARED))
    result = np.zeros_like(momentum)
    for start in range(months - 12, 0, -12):
        past = paths[:, max(start - SIMILARITY_MONTHS, 0) : start]
        past = past / (np.linalg.norm(past, axis=1, keepdims=True) + 1e-6)
        similarity = np.square(np.square(np.maximum(past @ past[compared].T, 0)))
        similarity[compared, np.arange(len(compared))] = 0
        year = slice(start, start + 12)
        total = similarity.sum(axis=1, keepdims=True) + SIMILARITY_PRIOR
        result[:, year] = similarity @ momentum[compared, year] / total
    return result
