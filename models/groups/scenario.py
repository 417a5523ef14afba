"""Conditional forecasts: each series' paths, given where its group ends (conditioning by kriging).

Every path is shifted by its series' regression on the group's change, as far as that draw missed the stated
change. What is left of the path is the series' own uncertainty.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from models.engine.result import Result
from models.groups.forecast import forecast_groups, mean_change, paths_in_parts, shares_of
from models.groups.group import Group
from models.panel import Bools, Floats, Ints
from models.uncertainty.distribution import DEGREES_OF_FREEDOM, QUANTILES

# The group's log change is sought within this distance of its forecast.
WIDEST_SHIFT = 10.0


@dataclass(frozen=True)
class Conditional:
    """Log changes from the origin, series by horizon: the median under `forecast`, and the bounds."""

    rows: Ints
    changes: dict[str, Floats]
    # The group's own forecast for the last month, and the chance of ending at or beyond the stated change.
    expected: float
    probability: float


def condition(result: Result, group: Group, wanted: Bools, change: float) -> Conditional:
    """The `wanted` series, given the group's log change by the result's last month."""
    (forecast,) = forecast_groups(result, [group])
    expected, errors = float(forecast.change[-1]), forecast.paths[:, -1] - forecast.change[-1]
    regressions = [_regress(paths - part.changes, errors) for part, paths in paths_in_parts(result, wanted)]
    slopes, residuals = (np.concatenate(parts, axis=-2) for parts in zip(*regressions, strict=True))
    result = result.of(wanted)
    shares = shares_of(group, result)[result.rows]

    def overshoot(shift: float) -> float:
        return float(mean_change(shares, result.changes[:, -1] + shift * slopes[:, -1])) - change

    shift = brentq(overshoot, -WIDEST_SHIFT, WIDEST_SHIFT)
    median = result.changes + shift * slopes
    bounds = dict(zip(QUANTILES, median + residuals * _turbulence(shift, errors), strict=True))
    beyond = errors <= change - expected if change <= expected else errors >= change - expected
    return Conditional(result.rows, {"forecast": median, **bounds}, expected, float(beyond.mean()))


def _regress(series_errors: Floats, group_errors: Floats) -> tuple[Floats, Floats]:
    """The slopes, series by horizon, and the quantiles of what they leave."""
    # Errors have heavy tails. With their sign as the instrument, the wildest draws do not decide the slope.
    slopes = np.tensordot(np.sign(group_errors), series_errors, 1) / np.abs(group_errors).sum()
    residuals = series_errors - slopes * group_errors[:, None, None]
    return slopes, np.quantile(residuals, list(QUANTILES.values()), axis=0)


def _turbulence(shift: float, group_errors: Floats) -> float:
    """How much wider series scatter after a surprise of this size, as under a multivariate Student's t."""
    # For Student's t with few degrees of freedom, the mean absolute error is close to the scale.
    surprise = shift / np.abs(group_errors).mean()
    return float(np.sqrt((DEGREES_OF_FREEDOM + surprise**2) / (DEGREES_OF_FREEDOM + 1)))


def extreme_span(levels: Floats, months: int, falling: bool) -> tuple[int, float] | None:
    """The start and log change of the worst (or best) span of that length on record."""
    spans = np.log(levels[months:] / levels[:-months])
    if np.isnan(spans).all():
        return None
    start = int(np.nanargmin(spans if falling else -spans))
    return start, float(spans[start])
