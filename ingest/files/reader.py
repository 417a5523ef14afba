"""Reads any table of prices or signals, or a page saved from a known site."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from ingest.batch import Batch
from ingest.errors import InputError
from ingest.files.hints import DEFAULT_LAG_DAYS, Hints
from ingest.files.layout.axis import Axis, find_axis
from ingest.files.layout.figures import Figures, list_figures
from ingest.files.layout.grid import Grid, read_bytes, read_grids
from ingest.files.layout.table import take_apart
from ingest.files.parsing.cells import folded, some, text
from ingest.files.parsing.words import YEAR, market_in, without_brackets
from ingest.files.series import prices, signals
from ingest.files.series.frequency import make_monthly, month_numbers
from ingest.files.series.kinds import infer_kind
from ingest.files.summary import summarise
from ingest.regions.names import city_name, split_region

SeriesName = tuple[str, str, str]

_PAGE_OR_REPLY = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:<[!?a-zA-Z]|\{|\[\s*[\[{"]|[\w$.]+\(\s*\{)')


@dataclass
class Reading:
    batches: list[Batch] = field(default_factory=list)
    # What was understood and what was left out, in plain text.
    summary: list[str] = field(default_factory=list)
    # City, district and market as stored, to the same as the file spelled them.
    spellings: dict[SeriesName, SeriesName] = field(default_factory=dict)
    # 3 for quarterly prices and 12 for annual ones, each dated by the last month of its period.
    months_per_period: int = 1


def read_file(
    path: Path,
    hints: Hints,
    *,
    today: date | None = None,
    unnamed: str | None = None,
    monthly_only: bool = True,
) -> Reading:
    """Read a file, or raise InputError with the cause and the option that settles it.

    Prices that name no city take the name `unnamed`, and are refused without one.
    """
    try:
        content = read_bytes(path)
        if _PAGE_OR_REPLY.match(content):
            return _read_saved(content, hints)
        reading, notes = Reading(), []
        tables = _find_tables(read_grids(content, hints.sheet))
        for grid, axis in tables:
            table = take_apart(grid.cells, axis, hints.date_order)
            figures = list_figures(
                table, [*filter(None, [grid.sheet]), text(path.stem)], grid.separator, hints
            )
            _add_figures(reading, figures, hints, today or date.today(), unnamed, monthly_only)
            notes += [f"{grid.sheet}: {note}" if len(tables) > 1 else note for note in figures.notes]
        if len(tables) > 1:
            _check_sheets_apart(reading.batches, [grid.sheet for grid, _ in tables])
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    reading.summary = summarise(reading.batches, notes)
    return reading


def _read_saved(content: bytes, hints: Hints) -> Reading:
    from ingest.sources.registry import read_saved  # the site readers are slow to load

    batches = read_saved(content, hints.city)
    if batches is None:
        raise InputError(
            "It is a page or reply, but from no site that fangjia reads. Save its table as CSV or xlsx."
        )
    return Reading(batches, summarise(batches, [note for batch in batches for note in batch.notes]))


def _find_tables(grids: list[Grid]) -> list[tuple[Grid, Axis]]:
    tables = [(grid, axis) for grid in grids if (axis := find_axis(grid.cells))]
    if not tables:
        raise InputError(
            "It has no row or column of dates, such as 2024-01 or 2024年1月, with figures beside them."
        )
    names = [grid.sheet for grid, _ in tables]
    # Sheets named for cities, markets or years are parts of one table.
    if len(tables) > 1 and not all(
        split_region(name) or market_in(name) or YEAR.search(name) for name in names
    ):
        raise _several_sheets(names)
    return tables


def _several_sheets(names: list[str]) -> InputError:
    return InputError(f"Several sheets hold figures: {some(names, 20)}. Pick one with --sheet.")


def _check_sheets_apart(batches: list[Batch], names: list[str]) -> None:
    for frames, key in (
        ([b.prices for b in batches], prices.KEY),
        ([b.signals for b in batches], signals.KEY),
    ):
        if pd.concat([frame[[*key, "month"]].astype(str) for frame in frames]).duplicated().any():
            raise _several_sheets(names)


def _add_figures(
    reading: Reading, figures: Figures, hints: Hints, today: date, unnamed: str | None, monthly_only: bool
) -> None:
    _require_figures(figures)
    if hints.column:
        _pick_column(figures, hints.column[-1])
    kind = hints.kind or infer_kind(figures, hints)
    if kind == "price":
        described, key = prices.describe_prices(figures, hints, unnamed), prices.KEY
    else:
        described, key = signals.describe_signals(figures, kind, hints), signals.KEY
    described["source"] = _sources(figures, hints.source)
    figures.rows = figures.rows[_in_city(described, hints.city)[figures.rows["label"]]]
    _leave_out_unfit(figures, today)
    _require_figures(figures)

    present = described.iloc[np.unique(figures.rows["label"].unique())]
    groups = present.groupby(["source", *key], sort=False)
    if kind == "price" and (groups["unit"].nunique() > 1).any():
        raise InputError(f"One of its series mixes units: {some(present['unit'])}. Give one with --unit.")
    figures.rows["series"] = (
        groups.ngroup().reindex(described.index, fill_value=0).to_numpy()[figures.rows["label"]]
    )
    series = groups.head(1).reset_index(drop=True)
    rows, months_per_period = make_monthly(figures, series, hints, monthly_only)
    reading.months_per_period = max(reading.months_per_period, months_per_period)
    if rows.empty:
        raise InputError(" ".join(["It holds no whole month.", *figures.notes]))
    if kind == "price":
        stored = series[key[:3]].itertuples(index=False, name=None)
        reading.spellings.update(zip(stored, series.pop("written"), strict=True))
    reading.batches += _batches(series, rows, hints)


def _require_figures(figures: Figures) -> None:
    if figures.rows.empty:
        raise InputError(" ".join(["It holds no usable figures.", *figures.notes]))


def _pick_column(figures: Figures, wanted: str) -> None:
    choices = [[label.title, *label.words] for label in figures.labels]
    name = folded(wanted)
    exact = [name in map(folded, texts) for texts in choices]
    bare = [name in map(without_brackets, texts) for texts in choices]
    partial = [name in folded(texts[0]) for texts in choices]
    if not any(kept := next(filter(any, (exact, bare)), partial)):
        raise InputError(
            f"It has no column {wanted}. --column takes one of: {some((c[0] for c in choices), 40)}."
        )
    figures.keep(kept)


def _sources(figures: Figures, named: str | None) -> list[str]:
    """Two publishers in one file stay apart."""
    own = [label.parts.get("source", "") for label in figures.labels]
    base = named or "file"
    return (
        [f"{base}-{source}" if source else base for source in own] if len(set(own)) > 1 else [base] * len(own)
    )


def _in_city(described: pd.DataFrame, city: str | None) -> np.ndarray:
    """In a file that names its own cities, --city picks one."""
    places = described["city"] if "city" in described else described["region"].str.partition("/")[0]
    if city is None:
        return np.ones(len(places), dtype=bool)
    chosen = places == (split_region(city) or [city_name(city)])[0]
    if not chosen.any():
        raise InputError(f"It is about {some(places)}, not {city}. Leave out --city.")
    return chosen.to_numpy()


def _leave_out_unfit(figures: Figures, today: date) -> None:
    if len(bad := figures.unreadable):
        examples = some(
            (f"{words[:30]} (row {line})" for words, line in bad[["text", "line"]].head(3).to_numpy()), 3
        )
        figures.notes.append(f"Left out {len(bad):,} cell(s) that hold no number, such as {examples}.")
    this_month = np.datetime64(today, "M").astype(int)
    figures.leave_out(month_numbers(figures.rows["day"]) > this_month, "for months that have not begun")
    if "provisional" in figures.rows:
        figures.leave_out(figures.rows["provisional"], "marked provisional")
    if "chain" in figures.rows:
        newest = figures.rows.groupby("label")["chain"].transform("max")
        figures.leave_out(figures.rows["chain"] < newest, "from before a break in the chained index")


def _batches(series: pd.DataFrame, rows: pd.DataFrame, hints: Hints) -> list[Batch]:
    numbers = rows["series"].to_numpy()
    frame = pd.DataFrame({name: pd.Categorical(series[name])[numbers] for name in series})
    codes, months = pd.factorize(rows["month"], sort=True)
    frame["month"] = pd.Categorical.from_codes(
        codes, pd.Index(months.to_numpy().astype("datetime64[M]").astype(str))
    )
    frame["value"] = rows["value"].to_numpy()
    if "samples" in rows and "measure" in series:
        frame["samples"] = rows["samples"].to_numpy()
    if "published" in rows:
        frame["published"] = rows["published"].dt.strftime("%Y-%m-%d").to_numpy()

    batches = []
    by = [name for name in ("source", "kind") if name in series]
    shares = series[by].drop_duplicates()
    for _, share in shares.iterrows():
        its = frame if len(shares) == 1 else frame[(series[by] == share).all(axis=1).to_numpy()[numbers]]
        its = its.drop(columns="source").reset_index(drop=True)
        lag = DEFAULT_LAG_DAYS[share.get("kind", "price")] if hints.lag_days is None else hints.lag_days
        source = share["source"]
        batches.append(
            Batch(source, "file", lag, signals=its) if "kind" in share else Batch(source, "file", lag, its)
        )
    return batches
