"""The grey curve GM(1,1) of any real order.

Time is the first axis. The others, series and candidate orders, broadcast.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from models.panel import Floats


@dataclass(frozen=True)
class Curve:
    """`values` holds the fit and then the forecasts. They are not finite if the curve overflows."""

    a: Floats
    b: Floats
    values: Floats


def total(values: Floats) -> Floats:
    """The sum over time. NumPy's own rounds differently for a lone series than for a batch."""
    result: Floats = reduce(np.add, values)
    return result


def weights(order: Floats, count: int) -> Floats:
    """The accumulation's weights: w(0) = 1 and w(j) = w(j - 1) (j - 1 + order) / j."""
    result = np.ones((count, *np.shape(order)))
    result[1:] += np.multiply.outer(1 / np.arange(1, count), order - 1)
    for lag in range(2, count):
        result[lag] *= result[lag - 1]
    return result


def accumulate(values: Floats, order: Floats) -> Floats:
    weight = weights(order, len(values))
    result: Floats = weight[0] * values
    for lag in range(1, len(values)):
        result[lag:] += weight[lag] * values[:-lag]
    return result


def fit_curve(values: Floats, order: Floats, horizon: int = 0, two_ended: bool = False) -> Curve:
    """Fit and extend a curve. `two_ended` fixes its constant from the last point as well as the first."""
    accumulated = accumulate(values, order)
    a, b = _least_squares(accumulated)
    count = len(values) + horizon
    with np.errstate(over="ignore", invalid="ignore"):
        # The response obeys y(k) = decay y(k-1) + inflow. Restoring is linear, so it can be applied to
        # the inflows before that recurrence, which takes one pass in place of a convolution.
        decay = np.exp(-a)
        restoring = weights(-order, count)
        curve = values[0] * restoring
        curve[1:] += _inflow(a, b, 1) * weights(1 - order, count - 1)
        if two_ended:
            span = len(values) - 1
            implied_start = (accumulated[-1] - _inflow(a, b, span)) * np.exp(a * span)
            curve[1:] += decay * (implied_start - values[0]) / 2 * restoring[:-1]
        for month in range(1, count):
            curve[month] += decay * curve[month - 1]
    return Curve(a, b, curve)


def relative_errors(values: Floats, curve: Curve) -> Floats:
    return curve.values[: len(values)] / values - 1


def fit_error(values: Floats, order: Floats) -> Floats:
    """The mean absolute relative error of the fit, first point included."""
    with np.errstate(over="ignore"):
        return total(np.abs(relative_errors(values, fit_curve(values, order)))) / len(values)


def _least_squares(accumulated: Floats) -> tuple[Floats, Floats]:
    steps = accumulated[1:] - accumulated[:-1]
    background = accumulated[:-1] + steps / 2
    centre = total(background) / len(steps)
    background -= centre
    spread = total(background * background)
    # A background that varies only by rounding says nothing about a.
    a = -total(background * steps) / np.where(spread > (1e-12 * centre) ** 2, spread, np.inf)
    return a, total(steps) / len(steps) + a * centre


def _inflow(a: Floats, b: Floats, months: int) -> Floats:
    """b (1 - exp(-a t)) / a, which tends to b t. The textbook's b / a is lost to rounding near a = 0."""
    a = np.where(a == 0, 1e-100, a)
    return -b * (np.expm1(-a * months) / a)
