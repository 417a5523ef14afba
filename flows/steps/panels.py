"""Sorts the stored series into panels, the sets of series that may learn from each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from flows.settings import Settings
from flows.steps.assembly import REGION_KEY, Assembly, assemble, out_in_time, signal_regions
from flows.steps.overdue import refit_day
from ingest.batch import INDEX
from ingest.errors import InputError
from ingest.regions.cities import city_table
from ingest.sources import SIMULATED
from models.panel import Bools, Ints, Panel, month_name
from storage.figures.history import final_prices, final_signals, price_sources
from storage.figures.imports import files_together
from storage.figures.inputs import checksums
from storage.results import Edition, edition

OFFICIAL, NO_PUBLISHER = "nbs", "file"


@dataclass(frozen=True)
class StoredPanel:
    source: str
    # The source; with the unit or the first file, where a source has several panels.
    name: str
    # The database's id for each row.
    ids: Ints
    assembly: Assembly
    # The series_id, through and checksum of every series that went into it, and when they were read.
    inputs: pd.DataFrame
    edition: Edition

    @property
    def panel(self) -> Panel:
        return self.assembly.panel

    @property
    def panel_id(self) -> int:
        """No series is in two panels, so any of its ids tells this panel from the others of a run."""
        return int(self.ids.min())

    def with_ids(self, frame: pd.DataFrame, wanted: Bools) -> pd.DataFrame:
        """The wanted series' part of a frame whose `series` is the panel's row, with their `series_id`."""
        rows = frame["series"].to_numpy(dtype=int)
        return frame.assign(series_id=self.ids[rows]).iloc[np.flatnonzero(wanted[rows])]


def load_panels(
    connection: Connection, sources: Sequence[str] | None, settings: Settings
) -> list[StoredPanel]:
    """The panels of some sources, or of all, as they are known today."""
    today, read_at = settings.now().date(), edition(connection)
    prices_of = cache(lambda source: final_prices(connection, today, source))
    panels = []
    for source in chosen_sources(connection, sources):
        for name, prices in split_into_panels(connection, source, prices_of(source)):
            cities = set(prices["city"].unique())
            signals = _signals_for(connection, today, source, cities)
            learns_from_official = source not in (OFFICIAL, SIMULATED) and cities & city_table().keys()
            official = _city_indices(prices_of(OFFICIAL)) if learns_from_official else None
            if assembly := assemble(prices, signals, official, refit_day(settings)):
                others = [signals] if official is None else [signals, official]
                ids = series_ids(prices, assembly.panel)
                panels.append(
                    StoredPanel(source, name, ids, assembly, _inputs(assembly, prices, others), read_at)
                )
    return panels


def split_into_panels(
    connection: Connection, source: str, prices: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame]]:
    """A source's prices by unit. With no publisher, only the series that came in one file belong together."""
    files = dict.fromkeys(prices["series_id"].unique().tolist(), "")
    if source == NO_PUBLISHER:
        files |= files_together(connection, source)
    several_files, several_units = len(set(files.values())) > 1, prices["unit"].nunique() > 1
    for (file, unit), part in prices.groupby([prices["series_id"].map(files), "unit"]):
        details = [str(file)] * several_files + [str(unit) or "no unit"] * several_units
        yield f"{source} ({', '.join(details)})" if details else source, part


def series_ids(prices: pd.DataFrame, panel: Panel) -> Ints:
    ids = prices.drop_duplicates("series_id").set_index(REGION_KEY)["series_id"].to_dict()
    return np.array([ids[key] for key in zip(panel.city, panel.district, panel.market, strict=True)])


def chosen_sources(connection: Connection, names: Sequence[str] | None) -> list[str]:
    stored = price_sources(connection)
    if unknown := [name for name in names or [] if name not in stored]:
        raise InputError(
            f"No prices of source {unknown[0]!r} are stored. Stored: {', '.join(stored) or 'none'}."
        )
    return [source for source in stored if not names or source in names]


def _signals_for(connection: Connection, today: date, source: str, cities: set[str]) -> pd.DataFrame:
    """Made-up figures and real ones never meet."""
    signals = final_signals(connection, today, signal_regions(cities))
    return signals[(signals["source"] == SIMULATED) == (source == SIMULATED)]


def _city_indices(prices: pd.DataFrame) -> pd.DataFrame:
    return prices[(prices["unit"] == INDEX) & (prices["district"] == "")]


def _inputs(assembly: Assembly, prices: pd.DataFrame, others: list[pd.DataFrame]) -> pd.DataFrame:
    """A price counts up to the panel's last month, and anything else up to the last that was out in time."""
    panel = assembly.panel
    used = pd.DataFrame({"series_id": prices["series_id"].unique(), "through": month_name(panel.last_month)})
    parts = [used.assign(checksum=checksums(prices, used))]
    for figures in filter(len, others):
        in_time = out_in_time(figures, panel, assembly.cutoffs)
        newest = in_time.sort_values("month").drop_duplicates("series_id", keep="last")
        used = pd.DataFrame({"series_id": newest["series_id"], "through": newest["month"]})
        parts.append(used.assign(checksum=checksums(figures, used)))
    return pd.concat(parts, ignore_index=True)
