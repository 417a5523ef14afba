"""Reads a file into frames that are shaped like the views `prices` and `signals`."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import pandas as pd

from flows.steps.frames.panels import NAMES
from ingest.batch import Batch
from ingest.errors import InputError
from ingest.files.hints import Hints
from storage.figures.chain import chained_levels
from storage.figures.dates import publication_days, unfinished

PRICE_COLUMNS = [*NAMES, "month", "value", "unit", "provisional", "chain", "series_id", "known_on"]
SIGNAL_COLUMNS = ["source", "kind", "name", "region", "month", "value", "provisional", "known_on"]
PERIOD_CODES = {3: "Q", 12: "Y"}


@dataclass(frozen=True)
class Data:
    """What a file holds. An index of monthly changes is chained into levels."""

    prices: pd.DataFrame
    signals: pd.DataFrame
    # What was understood and what was left out, in plain text.
    summary: list[str]
    # City, district and market as in `prices`, to the same as the file spelled them.
    spellings: dict[tuple[str, str, str], tuple[str, str, str]] = field(repr=False)


def read(path: Path, hints: Hints, today: date) -> Data:
    """Prices that name no city take the file's name."""
    from ingest.files.reader import read_file  # Slow to load, and frames do without it.

    reading = read_file(path, hints, today=today, unnamed=path.stem, monthly_only=False)
    prices = _dated(reading.batches, "prices", today)
    signals = _dated(reading.batches, "signals", today).reindex(columns=SIGNAL_COLUMNS)
    return Data(_levels(prices, reading.months_per_period), signals, reading.summary, reading.spellings)


def read_prices(path: Path, hints: Hints, today: date) -> Data:
    """A file that is given as prices, with any signals that stand beside them."""
    data = read(path, replace(hints, kind="price"), today)
    if data.prices["provisional"].all():
        raise InputError(f"{path.name} holds no price, or monthly change, for a finished month.")
    return data


def read_signals(path: Path, today: date) -> pd.DataFrame:
    """Keywords if the file shows that it holds them; else indicators, whose longer lag is the safe guess."""
    with suppress(InputError):
        if len(signals := read(path, Hints(source=path.name), today).signals):
            return signals
    return read(path, Hints(kind="indicator", source=path.name), today).signals


def _dated(batches: list[Batch], part: str, today: date) -> pd.DataFrame:
    """The batches' prices or signals as they would be stored."""
    frames = [
        figures.assign(
            source=batch.source,
            provisional=unfinished(figures, today).astype(int),
            known_on=publication_days(figures, batch.lag_days, today),
        )
        for batch in batches
        if len(figures := getattr(batch, part))
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _levels(figures: pd.DataFrame, months_per_period: int) -> pd.DataFrame:
    if figures.empty:
        return pd.DataFrame(columns=PRICE_COLUMNS)
    figures["series_id"] = figures.groupby(NAMES, observed=True).ngroup() + 1
    prices = figures[figures["measure"] == "price"]
    changes = figures[~figures["series_id"].isin(prices["series_id"]) & (figures["provisional"] == 0)]
    if len(changes):
        if months_per_period > 1:
            raise InputError("Annual and quarterly prices must be levels: only monthly changes are chained.")
        labels = changes.drop(columns="value").drop_duplicates(["series_id", "month"])
        prices = pd.concat([prices, chained_levels(changes).merge(labels)])
    prices = prices.reindex(columns=PRICE_COLUMNS).astype(dict.fromkeys([*NAMES, "month", "unit"], str))
    if code := PERIOD_CODES.get(months_per_period):
        prices["month"] = pd.PeriodIndex(prices["month"], freq="M").asfreq(code).astype(str)
    return prices.sort_values(["series_id", "month"], ignore_index=True)
