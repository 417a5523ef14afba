"""What a model is given: monthly prices and signals as arrays on one time axis.

A month is an integer, counted from 1970-01 as NumPy and pandas do, so `month % 12 == 0` is January.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Names = NDArray[np.str_]

NATIONAL = "全国"


def month_number(month: str) -> int:
    return int(np.datetime64(month, "M").astype(np.int64))


def month_name(month: int) -> str:
    return str(np.datetime64(int(month), "M"))


def month_names(months: ArrayLike) -> Names:
    return np.asarray(months, dtype=np.int64).astype("datetime64[M]").astype("U7")


@dataclass(frozen=True)
class Revisions:
    """An undo log for a matrix of figures, newest entry first.

    Origins before `seen_from[i]` saw `values[i]` at `[rows[i], columns[i]]`; NaN if nothing had arrived.
    """

    rows: Ints
    columns: Ints
    values: Floats
    seen_from: Ints

    def undo(self, matrix: Floats, origin: int) -> Floats:
        unseen = (self.seen_from > origin) & (self.columns < matrix.shape[1])
        if not unseen.any():
            return matrix
        earlier = matrix.copy()
        # Where a cell is named twice NumPy keeps the last value, which is the oldest.
        earlier[self.rows[unseen], self.columns[unseen]] = self.values[unseen]
        return earlier

    def take(self, rows: Ints | Bools | slice, height: int) -> Self:
        """The log of `matrix[rows]`, for a matrix of `height` rows."""
        taken = np.arange(height)[rows]
        places = np.full(height, -1)
        places[taken] = np.arange(len(taken))
        kept = places[self.rows] >= 0
        return type(self)(
            places[self.rows[kept]], self.columns[kept], self.values[kept], self.seen_from[kept]
        )


@dataclass(frozen=True)
class Signals:
    """Keywords and indicators as they stood at each month's cut-off.

    `values[s, t]` is the newest figure of signal `s` that was out at the cut-off of month `t`, or NaN if
    there was no recent one. Cutting the columns at an origin and undoing the later revisions therefore
    hides everything published later.
    """

    kind: Names
    name: Names
    region: Names
    values: Floats
    revisions: Revisions | None = None

    @classmethod
    def none(cls, months: int) -> Self:
        nobody = np.array([], dtype=np.str_)
        return cls(nobody, nobody, nobody, np.empty((0, months)))

    def take(self, rows: Ints | Bools) -> Self:
        revisions = self.revisions and self.revisions.take(rows, len(self.values))
        return type(self)(self.kind[rows], self.name[rows], self.region[rows], self.values[rows], revisions)


@dataclass(frozen=True)
class Panel:
    """Series that may learn from each other. `prices` is series by month, NaN where none was published."""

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
    # `prices` holds the newest figures. This is how they stood at earlier origins.
    revisions: Revisions | None = None
    # 3 or 12 where the columns are quarters or years. "Months" then count those, from 1970.
    months_per_step: int = 1

    def __len__(self) -> int:
        return len(self.prices)

    @property
    def last_month(self) -> int:
        return self.first_month + int(self.prices.shape[1]) - 1

    @property
    def last_months(self) -> Ints:
        """Each series' last month with a price; the panel's for one that has none."""
        months_short: Ints = np.isfinite(self.prices[:, ::-1]).argmax(axis=1)
        return self.last_month - months_short

    def period_name(self, step: int) -> str:
        """2020-03, 2020Q1 or 2020."""
        year, month = divmod(int(step) * self.months_per_step, 12)
        names = {1: month_name(step), 3: f"{1970 + year}Q{month // 3 + 1}", 12: str(1970 + year)}
        return names[self.months_per_step]

    def take(self, rows: Ints | Bools | slice) -> Self:
        return replace(
            self,
            city=self.city[rows],
            district=self.district[rows],
            market=self.market[rows],
            prices=self.prices[rows],
            revisions=self.revisions and self.revisions.take(rows, len(self)),
        )

    def until(self, origin: int) -> Self:
        """The same series as they were known at an origin, without the signals that had not begun.

        The result has no undo log, so cut every origin from the whole panel.
        """
        months = max(origin - self.first_month + 1, 0)

        def as_known(matrix: Floats, revisions: Revisions | None) -> Floats:
            return revisions.undo(matrix[:, :months], origin) if revisions else matrix[:, :months]

        values = as_known(self.signals.values, self.signals.revisions)
        begun = np.flatnonzero(np.isfinite(values).any(axis=1))
        return replace(
            self,
            prices=as_known(self.prices, self.revisions),
            signals=replace(self.signals, values=values, revisions=None).take(begun),
            official=self.official.until(origin) if self.official else None,
            revisions=None,
        )
