"""Intervals from past out-of-sample errors."""

import numpy as np

from models.arrays import mean, quantile
from models.cleaning import Cleaned
from models.panel import Floats, Ints

# Errors have heavy tails: Student's t with 3 degrees of freedom, whose 90% and 97.5% points these are.
T80, T95 = 1.6377, 3.1824
WIDER_95 = T95 / T80


def half_widths(cleaned: Cleaned, changes: Floats, past: Floats, errors: Floats, ages: Ints) -> Floats:
    """Half the 80% interval in log price, series by horizon."""
    moves = np.abs(np.diff(np.log(cleaned.unspiked[:, -13:])))
    scale = (
        np.maximum(np.nan_to_num(mean(moves), nan=0.02), 0.001)[:, None]
        * np.arange(1, changes.shape[1] + 1) ** 0.75
    )
    ratios = (np.abs(errors) / scale).reshape(-1, changes.shape[1]).T
    return np.minimum(scale * np.maximum(np.nan_to_num(quantile(ratios, 0.8), nan=1.5), 0.3), 2)


def chance_of_fall(changes: Floats, half_widths: Floats) -> Floats:
    z = -changes / half_widths * T80 / np.sqrt(3)
    chance: Floats = 0.5 + (z / (1 + z * z) + np.arctan(z)) / np.pi
    return chance
