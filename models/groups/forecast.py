"""Bottom-up forecasts of groups, from their members' joint distribution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.engine.result import Result
from models.groups.group import SMALLEST_PRINTED_RISE, Group
from models.panel import Bools, Floats
from models.uncertainty.distribution import QUANTILES, Marginals

# Paths are drawn for this many series at a time, so that memory does not grow with the panel.
SERIES_AT_ONCE = 256


@dataclass(frozen=True)
class GroupPaths:
    """Draws by horizon."""

    # Log changes from the origin.
    changes: Floats
    # How many members rise in the month, and how many stand above their price at the origin.
    rising: Floats
    higher: Floats


def shares_of(groups: Sequence[Group], result: Result) -> Floats:
    """Group by series of the result: weights that sum to 1. Each group must have a member there."""
    weights = np.array([group.weights[result.rows] for group in groups])
    shares: Floats = weights / weights.sum(axis=1, keepdims=True)
    return shares


def mean_change(shares: Floats, changes: Floats) -> Floats:
    """The log change of a basket: the weighted mean of its members' changes in percent."""
    change: Floats = np.log(shares @ np.exp(changes))
    return change


def forecast_groups(result: Result, groups: Sequence[Group]) -> Marginals:
    """Log changes from the origin, group by horizon."""
    shares = shares_of(groups, result)
    return replace(result.distribution.weighted_sums(shares), median=mean_change(shares, result.changes))


def paths_in_parts(result: Result, wanted: Bools) -> Iterator[tuple[Result, Floats]]:
    """Some of the panel's series, a part at a time, each part with its paths."""
    rows = result.rows[wanted[result.rows]]
    for start in range(0, len(rows), SERIES_AT_ONCE):
        part = result.of(np.isin(np.arange(len(wanted)), rows[start : start + SERIES_AT_ONCE]))
        yield part, part.paths()


def group_paths(result: Result, groups: Sequence[Group]) -> list[GroupPaths]:
    shares, members = shares_of(groups, result), np.any([group.members for group in groups], axis=0)
    errors, rising, higher = np.sum(
        [
            _sums(shares[:, np.searchsorted(result.rows, part.rows)], part, paths)
            for part, paths in paths_in_parts(result, members)
        ],
        axis=0,
    )
    return [
        GroupPaths(change + errors[place].T, rising[place].T, higher[place].T)
        for place, change in enumerate(mean_change(shares, result.changes))
    ]


def count_range(counts: Floats) -> tuple[Floats, Floats]:
    """The whole numbers that leave as near a tenth of the draws as can be on each side, by horizon."""
    candidates, tail = np.arange(counts.max() + 1)[:, None, None], QUANTILES["lo80"]
    low = np.abs((counts < candidates).mean(axis=1) - tail).argmin(axis=0)
    high = np.abs((counts > candidates).mean(axis=1) - tail).argmin(axis=0)
    expected = counts.mean(axis=0)
    return np.minimum(low, np.floor(expected)), np.maximum(high, np.ceil(expected))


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
