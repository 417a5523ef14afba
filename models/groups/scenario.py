"""Conditional forecasts: each series' distribution, given where its group ends.

Errors are jointly Student's t, so each series moves by its regression on the group's surprise, and what is
left is Student's t again: narrower for knowing the group, and wider the larger the surprise was.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import newton
from scipy.special import stdtrit

from models.engine.result import Result
from models.groups.forecast import forecast_groups, mean_change, shares_of
from models.groups.group import Group
from models.panel import Floats
from models.uncertainty.distribution import DEGREES_OF_FREEDOM, QUANTILES


@dataclass(frozen=True)
class Conditional:
    # Log changes from the origin, series by horizon: the median under `forecast`, and the bounds.
    changes: dict[str, Floats]
    # The group's own forecast for the last month, and the chance of ending at or beyond the stated change.
    expected: float
    probability: float


def condition(result: Result, group: Group, change: float) -> Conditional:
    """The result's series, given the group's log change by its last month."""
    (shares,), forecast = shares_of([group], result), forecast_groups(result, [group])
    group_scale = forecast.scale[0, -1]
    slopes = result.distribution.covariances(shares) / group_scale**2

    def overshoot(surprise: float) -> float:
        return float(mean_change(shares, result.changes[:, -1] + surprise * slopes[:, -1])) - change

    surprise = newton(overshoot, 0.0, tol=1e-12)
    median = result.changes + surprise * slopes
    unexplained = np.maximum(result.distribution.scale**2 - (slopes * group_scale) ** 2, 0)
    turbulence = (DEGREES_OF_FREEDOM + (surprise / group_scale) ** 2) / (DEGREES_OF_FREEDOM + 1)
    scale = np.sqrt(turbulence * unexplained)
    bounds = {name: median + stdtrit(DEGREES_OF_FREEDOM + 1, p) * scale for name, p in QUANTILES.items()}
    below = float(forecast.chance_below(change)[0, -1])
    return Conditional({"forecast": median, **bounds}, float(forecast.median[0, -1]), min(below, 1 - below))


def extreme_span(levels: Floats, months: int, falling: bool) -> tuple[int, float] | None:
    """The start and log change of the worst (or best) span of that length on record."""
    spans = np.log(levels[months:] / levels[:-months])
    if np.isnan(spans).all():
        return None
    start = int(np.nanargmin(spans if falling else -spans))
    return start, float(spans[start])
