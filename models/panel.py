"""What a model is given: monthly prices and signals as arrays on one time axis.

A month is an integer, counted from 1970-01 as NumPy and pandas do, so `month % 12 == 0` is January.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Names = NDArray[np.str_]

NATIONAL = "全国"


def month_number(month: str) -> int:
    return int(np.datetime64(month, "M").astype(np.int64))


def month_name(month: int) -> str:
    return str(np.datetime64(int(month), "M"))


@dataclass(frozen=True)
class Signals:
    """Keywords and indicators as they stood at each month's cut-off.

    `values[s, t]` is the newest figure of signal `s` that was out when the price of month `t` was
    published, or NaN if there was no recent one. Cutting the columns at an origin therefore hides
    everything published later.
    """

    kind: Names
    name: Names
    region: Names
    values: Floats

    @classmethod
    def none(cls, months: int) -> Self:
        nobody = np.array([], dtype=np.str_)
        return cls(nobody, nobody, nobody, np.empty((0, months)))

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(self.kind[rows], self.name[rows], self.region[rows], self.values[rows])


@dataclass(frozen=True)
class Panel:
    """The series of one source. `prices` is series by month, with NaN where none was published."""

    city: Names
    district: Names
    market: Names
    first_month: int
    prices: Floats
    signals: Signals
    # The official index, for prices from any other source, on its own months. `until` cuts it too.
    official: "Panel | None" = None
    # The province and tier of each city that the table of cities knows.
    provinces: Mapping[str, str] = field(default_factory=dict)
    tiers: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.prices)

    @property
    def last_month(self) -> int:
        return self.first_month + int(self.prices.shape[1]) - 1

    def take(self, rows: Ints | Bools | slice) -> Self:
        return replace(
            self,
            city=self.city[rows],
            district=self.district[rows],
            market=self.market[rows],
            prices=self.prices[rows],
        )

    def until(self, origin: int) -> Self:
        """The same series up to an origin, without the signals that had not begun by then."""
        months = max(origin - self.first_month + 1, 0)
        signals = replace(self.signals, values=self.signals.values[:, :months])
        begun = np.flatnonzero(np.isfinite(signals.values).any(axis=1))
        official = self.official.until(origin) if self.official else None
        return replace(self, prices=self.prices[:, :months], signals=signals.take(begun), official=official)
