"""Stores arriving figures, keeping every revision and the day on which it became known."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import Connection, exists, insert, select

from storage.chain import rebuild_levels
from storage.frames import insert_frame, read_frame
from storage.history import OBSERVATION_KEY, as_dates, known_by, read_series
from storage.schema import SERIES_KEY, batches, observations, series

# The statistics bureau's own page wins any disagreement with another route.
OFFICIAL_ROUTE = "release"


class ConflictError(ValueError):
    """Figures that do not fit with the stored ones."""


@dataclass(frozen=True)
class Arrival:
    """Who published some figures, and how and when they reached us."""

    source: str
    route: str
    lag_days: int
    today: date
    import_id: int | None = None
    may_revise: bool = True
    # When a page was saved from its site, whose current month was unfinished then.
    saved_on: date | None = None
    # When the source was last read in full: a signal that was due by then, and missing, came out late.
    last_read: date | None = None


@dataclass(frozen=True)
class Changes:
    added: int = 0
    revised: int = 0
    overruled: int = 0
    written: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __str__(self) -> str:
        parts = {
            "new": self.added,
            "revised": self.revised,
            "overruled by the official release": self.overruled,
        }
        return ", ".join(f"{count:,} {what}" for what, count in parts.items() if count) or "nothing new"


def store_prices(connection: Connection, arrival: Arrival, prices: pd.DataFrame) -> Changes:
    return _store(connection, arrival, prices, kind="price", name="")


def store_signals(connection: Connection, arrival: Arrival, signals: pd.DataFrame) -> Changes:
    rows = signals.rename(columns={"region": "city"}).assign(measure="signal")
    return _store(connection, arrival, rows, district="", market="", unit="")


def _store(connection: Connection, arrival: Arrival, figures: pd.DataFrame, **constants: str) -> Changes:
    if figures.empty:
        return Changes()
    rows = figures.reset_index(drop=True)
    rows["series_id"] = _series_ids(connection, arrival.source, rows, constants)
    months = as_dates(rows["month"], "M")
    rows["provisional"] = _unfinished(rows, months, arrival).astype(int)
    rows["known_on"] = _publication_days(rows, months, arrival)
    _refuse_levels_beside_changes(connection, arrival.source, rows)
    held = _held(connection, rows)

    new = held["value"].isna()
    differs = ~new & ~np.isclose(rows["value"], held["value"], rtol=1e-9, atol=0)
    was_provisional = held["provisional"].eq(True)
    was_official = held["route"].eq(OFFICIAL_ROUTE)
    overruled = was_official & (arrival.route != OFFICIAL_ROUTE)
    outranked = overruled | (held["provisional"].eq(False) & (rows["provisional"] == 1))
    added = new | (was_provisional & (differs | (rows["provisional"] == 0)))
    revised = differs & ~was_provisional & ~outranked
    if revised.any() and not arrival.may_revise:
        raise ConflictError(_describe_revisions(arrival.source, rows[revised], held[revised]))
    write = added | revised | (~was_official & (arrival.route == OFFICIAL_ROUTE))
    if write.any() or arrival.import_id is None:
        # Figures that an import also brought are kept again, so that withdrawing it does not take them along.
        write |= held["import_id"].notna() & ~outranked

    rows.loc[revised | _came_late(rows, added, arrival), "known_on"] = pd.Timestamp(arrival.today)
    if write.any():
        _write(connection, arrival, rows[write])
    return Changes(*(int(mask.sum()) for mask in (added, revised, differs & overruled, write)))


def _series_ids(
    connection: Connection, source: str, rows: pd.DataFrame, constants: dict[str, str]
) -> NDArray[np.int64]:
    """The id of each row's series, which is created if it is new."""
    varying = [name for name in SERIES_KEY if name not in constants]
    codes = rows.groupby(varying, sort=False).ngroup().to_numpy()
    first_rows = np.unique(codes, return_index=True)[1]
    wanted = rows.iloc[first_rows].assign(**constants)[[*SERIES_KEY, "unit"]].astype(str)

    def with_ids() -> pd.DataFrame:
        stored = read_series(connection, series.c.source == source).reset_index()
        return wanted.merge(stored, on=SERIES_KEY, how="left", suffixes=("", "_stored"))

    found = with_ids()
    held_unit = found["unit_stored"].fillna("")
    for clash in found[(found["unit"] != held_unit) & (found["unit"] != "") & (held_unit != "")].itertuples():
        raise ConflictError(
            f"Source {source} holds {clash.city}{clash.district} in {clash.unit_stored}, "
            f"and these figures are in {clash.unit}. Store them under another --source."
        )
    if (missing := found["id"].isna()).any():
        insert_frame(connection, series, found.loc[missing, list(wanted)].assign(source=source))
        found = with_ids()
    return found["id"].to_numpy(dtype=np.int64)[codes]


def _refuse_levels_beside_changes(connection: Connection, source: str, rows: pd.DataFrame) -> None:
    """A series is published as levels or chained from changes. Both at once would be two scales."""
    is_level = rows["measure"] == "price"
    for arriving, others in ((is_level, ["mom", "yoy"]), (rows["measure"].isin(["mom", "yoy"]), ["price"])):
        if not arriving.any():
            continue
        ids = rows.loc[arriving, "series_id"]
        other_way = exists().where(
            observations.c.series_id == series.c.id, observations.c.measure.in_(others)
        )
        stored = read_series(connection, series.c.id.between(int(ids.min()), int(ids.max())), other_way)
        for clash in stored[stored.index.isin(ids.unique())].itertuples():
            raise ConflictError(
                f"Source {source} holds {clash.city}{clash.district} as {' and '.join(others)} figures, "
                "which these cannot continue. Store them under another --source."
            )


def _unfinished(rows: pd.DataFrame, months: NDArray[np.datetime64], arrival: Arrival) -> NDArray[np.bool_]:
    unfinished = months >= np.datetime64(arrival.today, "M")
    if arrival.saved_on:
        unfinished |= months == np.datetime64(arrival.saved_on, "M")
    return unfinished | rows["provisional"].eq(True).to_numpy() if "provisional" in rows else unfinished


def _publication_days(
    rows: pd.DataFrame, months: NDArray[np.datetime64], arrival: Arrival
) -> NDArray[np.datetime64]:
    days = (months + 1).astype("datetime64[D]") - 1 + arrival.lag_days
    if "published" in rows:
        stated = as_dates(rows["published"], "D")
        days = np.where(np.isnat(stated), days, stated)
    return np.asarray(np.minimum(days, np.datetime64(arrival.today)))


def _came_late(rows: pd.DataFrame, added: pd.Series, arrival: Arrival) -> pd.Series:
    """Recent signals that were not there when they were due. Older ones are a backfill."""
    if arrival.last_read is None:
        return added & False
    last_read = pd.Timestamp(arrival.last_read)
    return (
        added
        & (rows["measure"] == "signal")
        & rows["known_on"].between(last_read - pd.Timedelta(days=62), last_read)
    )


def _held(connection: Connection, rows: pd.DataFrame) -> pd.DataFrame:
    """The stored figure beside each row, with its batch's route and import; NaN where there is none."""
    ids, months = rows["series_id"], sorted(rows["month"].unique())
    stored = known_by(
        connection,
        date.max,
        observations.c.series_id.between(int(ids.min()), int(ids.max())),
        observations.c.month.between(months[0], months[-1]),
    )
    if stored.empty:
        return pd.DataFrame(np.nan, index=rows.index, columns=["value", "provisional", "route", "import_id"])
    origins = select(batches.c.id.label("batch_id"), batches.c.route, batches.c.import_id)
    return rows[OBSERVATION_KEY].merge(stored.merge(read_frame(connection, origins)), how="left")


def _describe_revisions(source: str, rows: pd.DataFrame, held: pd.DataFrame) -> str:
    first = rows.iloc[0]
    where = " ".join(
        filter(None, (first.get(name) for name in ("city", "district", "market", "name", "month")))
    )
    return (
        f"This would change {len(rows):,} stored value(s) of source {source}, such as {where} from "
        f"{held['value'].iloc[0]:.10g} to {first['value']:.10g}. Add --revise to store them as revisions, "
        "or --source NAME if they come from another publisher."
    )


def _write(connection: Connection, arrival: Arrival, rows: pd.DataFrame) -> None:
    batch = insert(batches).values(
        source=arrival.source,
        route=arrival.route,
        stored_on=arrival.today.isoformat(),
        import_id=arrival.import_id,
        checked=False,
    )
    batch_id = connection.execute(batch.returning(batches.c.id)).scalar_one()
    codes, days = pd.factorize(rows["known_on"])
    known_on = pd.Categorical.from_codes(codes, pd.DatetimeIndex(days).strftime("%Y-%m-%d"))
    rows = rows.assign(batch_id=batch_id, known_on=known_on).sort_values("series_id", kind="stable")
    insert_frame(connection, observations, rows)
    rebuild_levels(connection, rows.loc[rows["measure"].isin(["mom", "yoy"]), "series_id"].unique().tolist())
