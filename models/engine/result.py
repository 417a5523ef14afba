"""One model's forecast distribution at one origin."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.panel import Bools, Floats, Ints, Panel
from models.preprocessing.cleaning import only_prices
from models.uncertainty.distribution import Distribution


@dataclass(frozen=True)
class Result:
    """For the panel's `rows`. Changes are in log price from `start`, the origin's published price."""

    label: str
    origin: int
    rows: Ints
    start: Floats
    distribution: Distribution
    # Row, status and reason of each wanted series that has no forecast.
    outcomes: list[tuple[int, str, str]]

    @property
    def changes(self) -> Floats:
        """The point forecast, which is the median: series by horizon."""
        return self.distribution.median

    def bounds(self) -> dict[str, Floats]:
        """lo80, hi80, lo95 and hi95, shaped like `changes`."""
        return self.distribution.bounds()

    def paths(self) -> Floats:
        """Draws by series by horizon. A series has the same draws in any part of the result (`of`)."""
        return self.distribution.paths()

    def actual(self, panel: Panel) -> Floats:
        """The log changes that followed, shaped like `changes`; NaN where the panel has no price."""
        start, horizon = self.origin - panel.first_month, self.changes.shape[1]
        logs = np.full((len(self.rows), horizon + 1), np.nan)
        published = only_prices(panel.prices[self.rows, start : start + horizon + 1])
        logs[:, : published.shape[1]] = np.log(published)
        return logs[:, 1:] - logs[:, :1]

    def of(self, wanted: Bools) -> Self:
        """The part that concerns some of the panel's series."""
        kept = wanted[self.rows]
        return replace(
            self,
            rows=self.rows[kept],
            start=self.start[kept],
            distribution=self.distribution.take(kept),
            outcomes=[outcome for outcome in self.outcomes if wanted[outcome[0]]],
        )
