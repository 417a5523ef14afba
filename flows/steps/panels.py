"""Builds the arrays that models take from what is stored."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection

from ingest.monthly import undo_year_to_date
from models.panel import NATIONAL, Floats, Ints, Panel, Signals
from storage.history import as_dates, final_figures, price_levels, read_series
from storage.schema import series

# How many months a signal's newest figure may stand in for one that is not out yet.
OLDEST_STAND_IN = 3
# How many months a series may trail the others of its source before it is stale.
LONGEST_TRAIL = 2
REGION_KEY = ["city", "district", "market"]


@dataclass(frozen=True)
class StoredPanel:
    """A source's panel, with the database's id for each row."""

    source: str
    ids: Ints
    panel: Panel

    @property
    def origins(self) -> Ints:
        """Each series' last month."""
        months_short: Ints = np.isfinite(self.panel.prices[:, ::-1]).argmax(axis=1)
        return self.panel.last_month - months_short

    @property
    def stale(self) -> NDArray[np.bool_]:
        # The upper quartile, so that one series running ahead does not make all the others stale.
        usual = np.quantile(self.origins, 0.75, method="higher")
        return np.asarray(self.origins < usual - LONGEST_TRAIL)


def load_panel(connection: Connection, source: str, today: date) -> StoredPanel | None:
    """The finished months of a source's prices with their signals, or None if it has none."""
    prices = price_levels(connection, final_figures(connection, today, prices_of(source)))
    stored = panel_of(connection, source, prices)
    if stored is None:
        return None
    panel = stored.panel
    axis = range(panel.first_month, panel.last_month + 1)
    # The earliest publication of a month is its cut-off, which errs on the side of seeing less.
    months = as_dates(prices["month"], "M").astype(np.int64)
    published = prices["first_known"].groupby(months).min().reindex(axis).to_numpy("datetime64[D]")
    month_ends = (np.array(axis, dtype="datetime64[M]") + 1).astype("datetime64[D]") - 1
    cutoffs = np.where(np.isnat(published), month_ends, published)
    signals = _signals(connection, today, {NATIONAL, *panel.city.tolist()}, axis, cutoffs)
    return replace(stored, panel=replace(panel, signals=signals))


def prices_of(source: str) -> ColumnElement[bool]:
    return (series.c.source == source) & (series.c.kind == "price")


def panel_of(connection: Connection, source: str, prices: pd.DataFrame) -> StoredPanel | None:
    """Prices that have been read, as a panel without signals."""
    if prices.empty:
        return None
    names = (
        read_series(connection, prices_of(source)).loc[prices["series_id"].unique()].sort_values(REGION_KEY)
    )
    months = as_dates(prices["month"], "M").astype(np.int64)
    axis = range(months.min(), months.max() + 1)
    signals = Signals.none(len(axis))
    city, district, market = (names[key].to_numpy(dtype=str) for key in REGION_KEY)
    values = _matrix(names.index, prices, prices["value"].to_numpy(float), axis)
    return StoredPanel(
        source, names.index.to_numpy(), Panel(city, district, market, axis.start, values, signals)
    )


def _signals(
    connection: Connection, today: date, regions: set[str], axis: range, cutoffs: NDArray[np.datetime64]
) -> Signals:
    relevant = (series.c.kind != "price") & series.c.city.in_(regions)
    names = read_series(connection, relevant).sort_values(["kind", "city", "name", "source"])
    figures = final_figures(connection, today, relevant).join(names["name"], on="series_id")
    figures = undo_year_to_date(figures, by=["series_id"])
    longer = range(axis.start - OLDEST_STAND_IN, axis.stop)
    values = _matrix(names.index, figures, figures["value"].to_numpy(float), longer)
    known = _matrix(
        names.index, figures, figures["first_known"].to_numpy("datetime64[D]").astype(float), longer
    )
    aligned = np.full((len(names), len(axis)), np.nan)
    for oldest_first in range(OLDEST_STAND_IN + 1):
        window = slice(oldest_first, oldest_first + len(axis))
        aligned = np.where(known[:, window] <= cutoffs.astype(float), values[:, window], aligned)
    # Two publishers of one indicator stay two signals.
    shared_name = names.duplicated(["kind", "city", "name"], keep=False)
    labels = [
        f"{row.name} ({row.source})" if shared else row.name
        for row, shared in zip(names.itertuples(), shared_name, strict=True)
    ]
    return Signals(
        names["kind"].to_numpy(dtype=str),
        np.array(labels, dtype=str),
        names["city"].to_numpy(dtype=str),
        aligned,
    )


def _matrix(ids: pd.Index, figures: pd.DataFrame, values: Floats, axis: range) -> Floats:
    columns = as_dates(figures["month"], "M").astype(np.int64) - axis.start
    inside = (columns >= 0) & (columns < len(axis))
    matrix = np.full((len(ids), len(axis)), np.nan)
    matrix[ids.get_indexer(pd.Index(figures["series_id"]))[inside], columns[inside]] = values[inside]
    return matrix


def month_names(months: pd.Series | Ints) -> NDArray[np.str_]:
    return np.asarray(months, dtype=np.int64).astype("datetime64[M]").astype("U7")
