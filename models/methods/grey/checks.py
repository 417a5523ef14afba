"""The papers' checks on one series. They inform the reader and never block a forecast."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

from models.methods.grey.markov import transition_counts
from models.panel import Floats, Ints

GRADES = {0.35: "good", 0.5: "qualified", 0.65: "barely qualified", np.inf: "unqualified"}
SHUFFLES = 1999


@dataclass(frozen=True)
class MarkovTest:
    statistic: float
    freedom: int
    p_chi_square: float
    p_shuffled: float


def level_ratios(values: Floats) -> Floats:
    return values[:-1] / values[1:]


def level_ratio_bounds(count: int) -> tuple[float, float]:
    return float(np.exp(-2 / (count + 1))), float(np.exp(2 / (count + 1)))


def variance_ratio(values: Floats, residuals: Floats) -> float:
    """The posterior variance ratio C. A constant series has none, and gets 0."""
    return float(residuals.std() / values.std()) if np.ptp(values) else 0.0


def grade(ratio: float) -> str:
    return next((name for most, name in GRADES.items() if ratio <= most), GRADES[np.inf])


def markov_test(states: Ints, count: int, seed: int) -> MarkovTest | None:
    """Whether a state depends on the one before it, or None if there is too little data to ask.

    The chi-square law needs far more months than a window has, so shuffled states give a second p-value.
    """
    if len(np.unique(states)) < 2:
        return None
    shuffled = np.random.default_rng(seed).permuted(np.tile(states, (SHUFFLES, 1)), axis=1)
    statistics = _likelihood_ratios(np.vstack([states, shuffled]), count)
    observed, freedom = max(float(statistics[0]), 0.0), (count - 1) ** 2
    as_extreme = float((statistics >= observed - 1e-9).mean())
    return MarkovTest(observed, freedom, float(chdtrc(freedom, observed)), as_extreme)


def _likelihood_ratios(states: Ints, count: int) -> Floats:
    counts = transition_counts(states, count)
    expected = counts.sum(axis=2, keepdims=True) * counts.sum(axis=1, keepdims=True) / (states.shape[1] - 1)
    ratios: Floats = 2 * (xlogy(counts, counts) - xlogy(counts, expected)).sum(axis=(1, 2))
    return ratios
