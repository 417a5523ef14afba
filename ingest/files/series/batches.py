"""Makes batches of a table's figures, one kind of series at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import get_args

import numpy as np
import pandas as pd

from ingest.batch import Batch
from ingest.errors import InputError
from ingest.files.hints import DEFAULT_LAG_DAYS, Hints, Kind
from ingest.files.layout.figures import Figures
from ingest.files.parsing.cells import some
from ingest.files.series import prices, signals
from ingest.files.series.conversion import check_unit_slips
from ingest.files.series.deals import average_deals
from ingest.files.series.frequency import make_monthly, months_per_period
from ingest.files.series.kinds import sort_series
from ingest.regions.names import NATION, PROVINCES, city_name, split_region
from ingest.sources import SIMULATED

SeriesName = tuple[str, str, str]


@dataclass
class Reading:
    batches: list[Batch] = field(default_factory=list)
    # What was understood and what was left out, in plain text.
    summary: list[str] = field(default_factory=list)
    # City, district and market as stored, to the same as the file spelled them.
    spellings: dict[SeriesName, SeriesName] = field(default_factory=dict)
    # 3 for quarterly prices and 12 for annual ones, each dated by the last month of its period.
    months_per_period: int = 1


def add_figures(
    reading: Reading, table: Figures, hints: Hints, today: date, unnamed: str | None, monthly_only: bool
) -> None:
    table = sort_series(_nonempty(table), hints)
    kinds = [kind for kind in get_args(Kind) if (table.series["kind"] == kind).any()]
    for kind in kinds:
        figures = table.only(table.series["kind"] == kind)
        if kind == "price":
            figures = prices.describe_prices(figures, hints, unnamed)
            # Signals beside one city's prices are that city's.
            if not hints.city and figures.series["city"].nunique() == 1:
                hints = replace(hints, city=figures.series["city"].iloc[0])
        else:
            figures = signals.describe_signals(figures, hints)
        is_extra = "price" in kinds and kind != "price"
        figures.series["source"] = _sources(figures, hints.source)
        figures = _in_city(figures, hints.city, (NATION, *PROVINCES) if is_extra else ())
        _leave_out_unfit(figures, today)
        if figures.rows.empty and kind != "price" and len(kinds) > 1:
            continue
        figures = _join_labels(_nonempty(figures), prices.KEY if kind == "price" else signals.KEY)
        if kind == "price":
            stored = figures.series[prices.KEY[:3]].itertuples(index=False, name=None)
            reading.spellings.update(zip(stored, figures.series["written"], strict=True))
            reading.months_per_period = months_per_period(figures, hints, monthly_only)
            if not hints.deals:
                check_unit_slips(figures)
        period = reading.months_per_period
        if period > 1:  # a quarter or a year is dated by its last month
            figures.rows["month"] = figures.rows["month"] // period * period + period - 1
        figures = average_deals(figures, hints) if hints.deals else make_monthly(figures, hints, period)
        reading.batches += _batches(_nonempty(figures, "whole month"), kind, hints)


def _nonempty(figures: Figures, what: str = "usable figures") -> Figures:
    if figures.rows.empty:
        raise InputError(" ".join([f"It holds no {what}.", *figures.notes]))
    return figures


def _sources(figures: Figures, named: str | None) -> list[str]:
    """Two publishers in one file stay apart, and our own exported views keep their sources."""
    own = [label.parts.get("source", "") for label in figures.labels]
    base, several = named or "file", len(set(own)) > 1
    exported = "provisional" in figures.rows and not named
    # Levels that we chained are not the publisher's figures, and would displace its changes.
    chained = set(figures.rows["label"][figures.rows["chain"].notna()]) if "chain" in figures.rows else set()

    def source_of(number: int, source: str) -> str:
        if source == SIMULATED or (source and exported and number not in chained):
            return source
        return f"{base}-{source}" if source and (several or exported) else base

    return [source_of(number, source) for number, source in enumerate(own)]


def _in_city(figures: Figures, city: str | None, wider: tuple[str, ...]) -> Figures:
    """In a file that names its own cities, --city picks one."""
    if city is None:
        return figures
    chosen = figures.series["city"].isin([city, (split_region(city) or [city_name(city)])[0], *wider])
    if not chosen.any() and not wider:
        raise InputError(f"It is about {some(figures.series['city'])}, not {city}. Leave out --city.")
    return figures.only(chosen, "other cities (--city)")


def _leave_out_unfit(figures: Figures, today: date) -> None:
    if bad := [cell for label in figures.labels for cell in label.unreadable]:
        figures.notes.append(f"Left out {len(bad):,} cell(s) that hold no number, such as {some(bad[:3])}.")
    codes, days = pd.factorize(figures.rows["day"])
    figures.rows["month"] = np.array(days, dtype="datetime64[M]").astype(int)[codes]
    this_month = np.datetime64(today, "M").astype(int)
    figures.leave_out(figures.rows["month"] > this_month, "for months that have not begun")
    if "chain" in figures.rows:
        newest = figures.rows.groupby("label")["chain"].transform("max")
        figures.leave_out(figures.rows["chain"] < newest, "from before a break in the chained index")


def _join_labels(figures: Figures, key: list[str]) -> Figures:
    """Make one series of labels that came to the same key, such as those of 北京 and 北京市."""
    figures = figures.only(figures.series.index.isin(figures.rows["label"].unique()))
    groups = figures.series.groupby(["source", *key], sort=False)
    if "unit" in figures.series and (groups["unit"].nunique() > 1).any():
        raise InputError(f"One of its series mixes units: {some(figures.series['unit'])}.")
    rows = figures.rows.assign(label=groups.ngroup().to_numpy()[figures.rows["label"]])
    return replace(figures, rows=rows, series=groups.head(1).reset_index(drop=True))


def _batches(figures: Figures, kind: Kind, hints: Hints) -> Iterator[Batch]:
    rows, key = figures.rows, [*prices.KEY, "unit"] if kind == "price" else signals.KEY
    frame = figures.series[[*key, "source"]].astype("category").iloc[rows["label"]].reset_index(drop=True)
    codes, months = pd.factorize(rows["month"], sort=True)
    names = pd.Index(months.to_numpy().astype("datetime64[M]").astype(str))
    frame["month"] = pd.Categorical.from_codes(codes, names)
    for detail in rows.filter(["value", "provisional", *(["samples"] if kind == "price" else [])]):
        frame[detail] = rows[detail].to_numpy()
    if "published" in rows:
        frame["published"] = rows["published"].dt.strftime("%Y-%m-%d").to_numpy()

    lag = DEFAULT_LAG_DAYS[kind] if hints.lag_days is None else hints.lag_days
    for source, share in frame.groupby(frame.pop("source"), sort=False):
        batch, its = Batch(str(source), "file", lag), share.reset_index(drop=True)
        yield replace(batch, prices=its) if kind == "price" else replace(batch, signals=its)
