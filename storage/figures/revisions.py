"""Stores arriving figures, keeping every revision and the day on which it became known."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum, auto
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import Connection, exists, insert, select

from storage.figures.dates import month_numbers, publication_days, stated_days, unfinished
from storage.figures.derived import follow_changes
from storage.figures.history import OBSERVATION_KEY, known_by, read_series
from storage.frames import insert_frame, read_frame
from storage.schema import CHANGES, SERIES_KEY, batches, observations, series

# The statistics bureau's own page wins any disagreement with another route.
OFFICIAL_ROUTE = "release"
# A figure that was due longer ago than this, when it was last missed, is a backfill and not a late arrival.
BACKFILL_AGE = pd.Timedelta(days=62)
# No market moves by this factor, and no slip of a digit or two does. A unit does.
ANOTHER_UNIT = 200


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
    # When the file was saved. The month that was running then is unfinished in it.
    saved_on: date | None = None
    # When the source was last read in full: a figure that was due by then, and missing, came out late.
    last_read: date | None = None


class Verdict(IntEnum):
    """What becomes of an arriving figure. The first three are written."""

    ADDED = auto()
    REVISED = auto()
    REPEATED = auto()
    OVERRULED = auto()
    IGNORED = auto()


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
    _refuse_levels_beside_changes(connection, arrival.source, rows)
    stored = _stored(connection, rows, whole_history=arrival.import_id is not None)
    held = rows[OBSERVATION_KEY].merge(stored, how="left") if len(stored) else stored.reindex(rows.index)
    same = pd.Series(np.isclose(rows["value"], held["value"], rtol=1e-9, atol=0))
    rows["provisional"] = _provisional(rows, held, same, arrival).astype(int)
    verdicts = _judge(rows, held, same, arrival)
    added, revised, repeated, overruled, _ = (verdicts == verdict for verdict in Verdict)

    if arrival.import_id is not None:
        _refuse_another_unit(rows[added | revised], stored)
    if revised.any() and not arrival.may_revise:
        raise ConflictError(_describe_revisions(arrival.source, rows[revised], held[revised]))
    if (written := added | revised | repeated).any():
        rows["known_on"] = _known_on(rows, held, verdicts, _last_read(rows, stored, arrival), arrival)
        rows["value"] = rows["value"].mask(repeated, held["value"])
        _write(connection, arrival, rows[written])
        # A file that corrects figures and adds none mends a mistake. One that adds some is a new edition.
        mistaken = arrival.import_id is not None and not added.any()
        follow_changes(connection, rows[(added | revised) & (rows["provisional"] == 0)], mistaken)
    return Changes(*(int(mask.sum()) for mask in (added, revised, overruled, written)))


def _judge(rows: pd.DataFrame, held: pd.DataFrame, same: pd.Series, arrival: Arrival) -> NDArray[np.int64]:
    """Each row's verdict, from the first line of the table that fits it."""
    is_final, is_official = rows["provisional"] == 0, arrival.route == OFFICIAL_ROUTE
    was_final, was_official = held["provisional"].eq(False), held["route"].eq(OFFICIAL_ROUTE)
    table = [
        (held["value"].isna(), Verdict.ADDED),
        (~was_final & (is_final | ~same), Verdict.ADDED),
        (was_final & ~is_final, Verdict.IGNORED),
        (was_official & (not is_official) & ~same, Verdict.OVERRULED),
        (was_official & (not is_official), Verdict.IGNORED),
        (~same, Verdict.REVISED),
        # The release's word is kept, so that it wins any later disagreement.
        (~was_official & is_official, Verdict.REPEATED),
        # What an import brought is kept again, so that withdrawing it does not take this figure along.
        (held["import_id"].notna(), Verdict.REPEATED),
    ]
    return np.select([when for when, _ in table], [verdict for _, verdict in table], Verdict.IGNORED)


def _provisional(rows: pd.DataFrame, held: pd.DataFrame, same: pd.Series, arrival: Arrival) -> pd.Series:
    """A file shows that a month has ended by changing its figure or by going on past it, not by ageing."""
    running = pd.Series(unfinished(rows, arrival.today, arrival.saved_on))
    if arrival.import_id is None:
        return running
    months = pd.Series(month_numbers(rows["month"]))
    is_last = months == months.groupby(rows["series_id"]).transform("max")
    return running | (held["provisional"].eq(True) & same & is_last)


def _known_on(
    rows: pd.DataFrame,
    held: pd.DataFrame,
    verdicts: NDArray[np.int64],
    last_read: pd.Series,
    arrival: Arrival,
) -> pd.Series:
    usual = pd.Series(publication_days(rows, arrival.lag_days, arrival.today))
    today = pd.Series(pd.Timestamp(arrival.today), rows.index)
    missed = usual.between(last_read - BACKFILL_AGE, last_read) & np.isnat(stated_days(rows))
    return usual.case_when(
        [
            (verdicts == Verdict.REPEATED, held["known_on"]),
            # A day set back must not date a revision before what it revises.
            (verdicts == Verdict.REVISED, today.mask(held["known_on"] > today, held["known_on"])),
            (missed, today),
        ]
    )


def _last_read(rows: pd.DataFrame, stored: pd.DataFrame, arrival: Arrival) -> pd.Series:
    """When each row would have come before, had it been out: with its site, or its series' previous file."""
    if arrival.import_id is None or stored.empty:
        return pd.Series(arrival.last_read, rows.index, dtype="datetime64[s]")
    days = pd.to_datetime(stored["stored_on"]).where(lambda day: day < pd.Timestamp(arrival.today))
    return days.groupby(stored["series_id"]).max().reindex(rows["series_id"]).set_axis(rows.index)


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
    for arriving, others in ((is_level, CHANGES), (rows["measure"].isin(CHANGES), ["price"])):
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


def _refuse_another_unit(rows: pd.DataFrame, stored: pd.DataFrame) -> None:
    prices = rows[rows["measure"] == "price"]
    if prices.empty or stored.empty:
        return
    usual = stored.groupby("series_id")["value"].median()
    arriving = prices.groupby("series_id")["value"].median()
    ratios = (usual / arriving).dropna()
    for series_id in ratios.index[~ratios.between(1 / ANOTHER_UNIT, ANOTHER_UNIT)]:
        ratio = ratios[series_id]
        first = prices[prices["series_id"] == series_id].iloc[0]
        likely = "千元" if abs(np.log10(ratio)) < 3.5 else "万元"
        advice = (
            f"These figures look like {likely}: if so, say it with --unit, as in --unit {likely}/㎡."
            if ratio > 1
            else f"Either these are in another unit, or the stored ones are in {likely}: if so, withdraw "
            "those and import them again with --unit."
        )
        raise ConflictError(
            f"{first['city']}{first['district']} is stored at about {usual[series_id]:,.6g}, "
            f"and here it is {first['value']:,.10g} in {first['month']}. {advice}"
        )


def _stored(connection: Connection, rows: pd.DataFrame, whole_history: bool) -> pd.DataFrame:
    """The figures that count for these rows' series, each with the route, import and day of its batch."""
    ids, months = rows["series_id"], sorted(rows["month"].unique())
    where = [observations.c.series_id.between(int(ids.min()), int(ids.max()))]
    if not whole_history:
        where.append(observations.c.month.between(months[0], months[-1]))
    stored = known_by(connection, date.max, *where)
    first, last = stored["batch_id"].agg(["min", "max"]).fillna(0).astype(int).tolist()
    its_batches = select(batches.c.id, batches.c.route, batches.c.import_id, batches.c.stored_on).where(
        batches.c.id.between(first, last)
    )
    return stored.join(read_frame(connection, its_batches).set_index("id"), on="batch_id")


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
