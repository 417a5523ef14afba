"""Bottom-up forecasts of groups, summed from their members' joint paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from models.engine.result import Result
from models.groups.group import SMALLEST_PRINTED_RISE, Group
from models.panel import Bools, Floats
from models.uncertainty.distribution import QUANTILES

# Paths are drawn for this many series at a time, so that memory does not grow with the panel.
SERIES_AT_ONCE = 256


@dataclass(frozen=True)
class GroupForecast:
    """Log changes from the origin. `change` is by horizon, and the other arrays are draws by horizon."""

    change: Floats
    paths: Floats
    # How many members rise in the month, and how many stand above their price at the origin.
    rising: Floats
    higher: Floats

    def bounds(self) -> dict[str, Floats]:
        return dict(zip(QUANTILES, np.quantile(self.paths, list(QUANTILES.values()), axis=0), strict=True))


def paths_in_parts(result: Result, wanted: Bools) -> Iterator[tuple[Result, Floats]]:
    """Some of the panel's series, a part at a time, each part with its paths."""
    rows = result.rows[wanted[result.rows]]
    for start in range(0, len(rows), SERIES_AT_ONCE):
        part = result.of(np.isin(np.arange(len(wanted)), rows[start : start + SERIES_AT_ONCE]))
        yield part, part.paths()


def shares_of(group: Group, result: Result) -> Floats:
    """The weights of the members that have a forecast, summing to 1, by the panel's row."""
    shares = np.zeros(len(group.weights))
    shares[result.rows] = group.weights[result.rows]
    return shares / float(shares.sum())


def mean_change(shares: Floats, changes: Floats) -> Floats:
    """The log change of a basket: the weighted mean of its members' changes in percent."""
    change: Floats = np.log(shares @ np.exp(changes))
    return change


def forecast_groups(result: Result, groups: Sequence[Group]) -> list[GroupForecast]:
    """Each group must have a member in the result."""
    shares = np.array([shares_of(group, result) for group in groups])
    sums = [_sums(shares[:, part.rows], part, paths) for part, paths in paths_in_parts(result, shares.any(0))]
    errors, rising, higher = np.sum(sums, axis=0)
    changes = mean_change(shares[:, result.rows], result.changes)
    return [
        GroupForecast(change, change + errors[place].T, rising[place].T, higher[place].T)
        for place, change in enumerate(changes)
    ]


def _sums(shares: Floats, part: Result, paths: Floats) -> list[Floats]:
    """Group by horizon by draw: what a part of the series adds to each group's error and counts."""
    by_series = paths.transpose(1, 2, 0)
    monthly = np.diff(by_series, axis=1, prepend=0)
    members = (shares > 0).astype(float)
    return [
        np.tensordot(shares, by_series, 1) - (shares @ part.changes)[..., None],
        np.tensordot(members, monthly >= SMALLEST_PRINTED_RISE, 1),
        np.tensordot(members, by_series > 0, 1),
    ]
