"""A weighted group of a panel's series, and its past as a chained geometric (Jevons) index."""

from dataclasses import dataclass

import numpy as np

from models.arrays import mean
from models.panel import Bools, Floats, Panel

BASE_LEVEL = 100
# The bureau prints monthly changes to a tenth of a point, so a smaller rise prints as none.
SMALLEST_PRINTED_RISE = np.log1p(0.0005)
# A group waits up to this many months for late members, until this share of its weight has a price.
LONGEST_WAIT = 2
QUORUM = 0.9


@dataclass(frozen=True)
class Group:
    name: str
    market: str
    # By the panel's row. They sum to less than 1 if the panel lacks some members.
    weights: Floats

    @property
    def members(self) -> Bools:
        return self.weights > 0

    def origin(self, panel: Panel) -> int:
        """The newest month that nearly all members have, so that a few early ones do not speak for all."""
        priced_weight = self.weights @ np.isfinite(panel.prices)
        median_end = np.quantile(panel.last_months, 0.5, weights=self.weights, method="inverted_cdf")
        column = int(median_end) - panel.first_month
        attainable = priced_weight[max(column - LONGEST_WAIT, 0) : column + 1].max()
        return panel.first_month + int(np.flatnonzero(priced_weight >= QUORUM * attainable)[-1])


@dataclass(frozen=True)
class GroupHistory:
    """By month. `levels` is NaN before the first member begins."""

    levels: Floats
    # How many members have a monthly change, and how many of those print as a rise.
    series: Floats
    rising: Floats


def group_history(group: Group, prices: Floats) -> GroupHistory:
    """Chain the members' mean log change. An arithmetic mean would drift upward on prices that zigzag."""
    members = prices[group.members]
    changes = np.diff(np.log(members), prepend=np.nan)
    mean_change = mean(changes, group.weights[group.members, None], axis=0)
    begun = np.logical_or.accumulate(np.isfinite(members).any(axis=0))
    return GroupHistory(
        np.where(begun, BASE_LEVEL * np.exp(np.nancumsum(mean_change)), np.nan),
        np.isfinite(changes).sum(axis=0),
        (changes >= SMALLEST_PRINTED_RISE).sum(axis=0),
    )
