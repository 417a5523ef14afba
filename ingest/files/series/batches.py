"""Makes batches of a table's figures, one kind of series at a time."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from ingest.batch import Batch
from ingest.errors import InputError
from ingest.files.hints import DEFAULT_LAG_DAYS, Hints
from ingest.files.layout.figures import Figures
from ingest.files.parsing.cells import some
from ingest.files.series import prices, signals
from ingest.files.series.conversion import check_unit_slips
from ingest.files.series.frequency import by_period, make_monthly, month_numbers, months_per_period
from ingest.files.series.kinds import sort_series
from ingest.regions.names import NATION, PROVINCES, city_name, split_region

SeriesName = tuple[str, str, str]

_SIMULATED = "simulated"


@dataclass
class Reading:
    batches: list[Batch] = field(default_factory=list)
    # What was understood and what was left out, in plain text.
    summary: list[str] = field(default_factory=list)
    # City, district and market as stored, to the same as the file spelled them.
    spellings: dict[SeriesName, SeriesName] = field(default_factory=dict)
    # 3 for quarterly prices and 12 for annual ones, each dated by the last month of its period.
    months_per_period: int = 1


class Circumstances(NamedTuple):
    today: date
    unnamed: str | None
    monthly_only: bool


def add_figures(reading: Reading, table: Figures, hints: Hints, circumstances: Circumstances) -> None:
    _require_figures(table)
    by_kind = sort_series(table, hints)
    for kind, columns in by_kind.items():
        figures = table.part({column.number for column in columns})
        if kind == "price":
            described = prices.describe_prices(figures, columns, hints, circumstances.unnamed)
            wanted = _in_city(described["city"], hints.city)
            # Signals beside one city's prices are that city's.
            if not hints.city and described["city"].nunique() == 1:
                hints = replace(hints, city=described["city"].iloc[0])
        else:
            described = signals.describe_signals(figures, kind, hints)
            regions = described["region"].str.partition("/")[0]
            wanted = _in_city(regions, hints.city, (NATION, *PROVINCES) if "price" in by_kind else ())
        described["source"] = _sources(figures, hints.source)
        figures.keep(wanted.tolist(), "other cities (--city)")
        described = described[wanted].reset_index(drop=True)
        _leave_out_unfit(figures, circumstances.today)
        if kind == "price" or len(by_kind) == 1 or not figures.rows.empty:
            _add_series(reading, figures, described, hints, circumstances.monthly_only)


def _add_series(
    reading: Reading, figures: Figures, described: pd.DataFrame, hints: Hints, monthly_only: bool
) -> None:
    _require_figures(figures)
    are_prices = "measure" in described
    present = described.iloc[np.unique(figures.rows["label"].unique())]
    groups = present.groupby(["source", *(prices.KEY if are_prices else signals.KEY)], sort=False)
    if are_prices and (groups["unit"].nunique() > 1).any():
        raise InputError(f"One of its series mixes units: {some(present['unit'])}.")
    numbers = groups.ngroup().reindex(described.index, fill_value=0).to_numpy()
    figures.rows = figures.rows.assign(series=numbers[figures.rows["label"]])
    series = groups.head(1).reset_index(drop=True)
    if are_prices:
        stored = series[prices.KEY[:3]].itertuples(index=False, name=None)
        reading.spellings.update(zip(stored, series.pop("written"), strict=True))
        reading.months_per_period = months_per_period(figures, hints, monthly_only)
    if hints.deals:
        figures.rows["month"] = by_period(figures.rows["month"], reading.months_per_period)
        series, rows = _average_deals(series, figures.rows, hints.average)
    else:
        if are_prices:
            check_unit_slips(figures, series)
        rows = make_monthly(figures, series, hints, reading.months_per_period)
    if rows.empty:
        raise InputError(" ".join(["It holds no whole month.", *figures.notes]))
    reading.batches += _batches(series, rows, hints)


def _average_deals(series: pd.DataFrame, deals: pd.DataFrame, how: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each district's and each whole city's series, and their rows with the count of deals as `samples`."""
    both = pd.concat([series, series.assign(district="")], ignore_index=True)
    averages = [
        deals["value"].groupby([numbers[deals["series"]], deals["month"]]).agg(value=how, samples="size")
        for numbers in np.split(both.groupby(list(both), sort=False).ngroup().to_numpy(), 2)
    ]
    rows = pd.concat(averages).rename_axis(["series", "month"]).reset_index()
    return both.drop_duplicates(ignore_index=True), rows.drop_duplicates(["series", "month"], keep="last")


def _require_figures(figures: Figures) -> None:
    if figures.rows.empty:
        raise InputError(" ".join(["It holds no usable figures.", *figures.notes]))


def _sources(figures: Figures, named: str | None) -> list[str]:
    """Two publishers in one file stay apart, and our own exported views keep their sources."""
    own = [label.parts.get("source", "") for label in figures.labels]
    base, several = named or "file", len(set(own)) > 1
    exported = "provisional" in figures.rows and not named
    # Levels that we chained are not the publisher's figures, and would displace its changes.
    chained = set(figures.rows["label"][figures.rows["chain"].notna()]) if "chain" in figures.rows else set()

    def source_of(number: int, source: str) -> str:
        if source == _SIMULATED or (source and exported and number not in chained):
            return source
        return f"{base}-{source}" if source and (several or exported) else base

    return [source_of(number, source) for number, source in enumerate(own)]


def _in_city(places: pd.Series, city: str | None, wider: tuple[str, ...] = ()) -> np.ndarray:
    """In a file that names its own cities, --city picks one."""
    if city is None:
        return np.ones(len(places), dtype=bool)
    chosen = places.isin([city, (split_region(city) or [city_name(city)])[0], *wider])
    if not chosen.any() and not wider:
        raise InputError(f"It is about {some(places)}, not {city}. Leave out --city.")
    return chosen.to_numpy()


def _leave_out_unfit(figures: Figures, today: date) -> None:
    if len(bad := figures.unreadable):
        examples = some(f"{words[:30]} (row {line})" for words, line in bad[["text", "line"]].to_numpy()[:3])
        figures.notes.append(f"Left out {len(bad):,} cell(s) that hold no number, such as {examples}.")
    figures.rows = figures.rows.assign(month=month_numbers(figures.rows["day"]))
    this_month = np.datetime64(today, "M").astype(int)
    figures.leave_out(figures.rows["month"] > this_month, "for months that have not begun")
    if "chain" in figures.rows:
        newest = figures.rows.groupby("label")["chain"].transform("max")
        figures.leave_out(figures.rows["chain"] < newest, "from before a break in the chained index")


def _batches(series: pd.DataFrame, rows: pd.DataFrame, hints: Hints) -> list[Batch]:
    numbers = rows["series"].to_numpy()
    frame = pd.DataFrame({name: pd.Categorical(series[name])[numbers] for name in series})
    codes, months = pd.factorize(rows["month"], sort=True)
    names = pd.Index(months.to_numpy().astype("datetime64[M]").astype(str))
    frame["month"] = pd.Categorical.from_codes(codes, names)
    kind = series["kind"].iloc[0] if "kind" in series else "price"
    for detail in ("value", "provisional", *(["samples"] if kind == "price" else [])):
        if detail in rows:
            frame[detail] = rows[detail].to_numpy()
    if "published" in rows:
        frame["published"] = rows["published"].dt.strftime("%Y-%m-%d").to_numpy()

    lag = DEFAULT_LAG_DAYS[kind] if hints.lag_days is None else hints.lag_days
    sources = frame.pop("source")
    shares = {source: frame[sources == source].reset_index(drop=True) for source in sources.unique()}
    return [
        Batch(source, "file", lag, its) if kind == "price" else Batch(source, "file", lag, signals=its)
        for source, its in shares.items()
    ]
