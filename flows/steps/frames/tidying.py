"""Brings the frames that users have to the one shape from which panels are assembled."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from flows.steps.assembly import REGION_KEY, SIGNAL_KEY
from flows.steps.frames.periods import last_months_of
from ingest.errors import InputError
from ingest.files.hints import DEFAULT_LAG_DAYS
from ingest.regions.names import city_name, district_name
from models.panel import NATIONAL, Ints, month_names
from storage.figures.chain import BASE
from storage.figures.dates import days_after

Frame = pd.DataFrame | pd.Series

# What else a column may be called, in order of preference. `unique_id`, `ds` and `y` are Nixtla's.
PRICE_ALIASES = {"city": ["unique_id"], "month": ["ds", "date"], "value": ["y", "price", "mom"]}
SIGNAL_ALIASES = {"name": ["unique_id"], "region": ["city"], "month": ["ds", "date"], "value": ["y"]}
PRICE_DEFAULTS = {"source": "file", "city": "series", "district": "", "market": "", "unit": ""}
# An indicator is published later than a keyword, so it is the safe guess.
SIGNAL_DEFAULTS = {"source": "file", "kind": "indicator", "name": "signal", "region": NATIONAL}


def tidy_prices(given: Frame) -> pd.DataFrame:
    """One row for each finished figure. `city` and `district` are our spellings, and `given_*` the user's."""
    prices = _long(given, "prices", "city", PRICE_ALIASES, PRICE_DEFAULTS)
    only_changes = (
        isinstance(given, pd.DataFrame) and "mom" in given and not {"value", "y", "price"} & {*given}
    )
    if (prices["value"] < 0).any():
        raise InputError("Some prices are below zero. Give levels, not changes in percent.")
    prices = prices[prices["value"] > 0].assign(
        measure="mom" if only_changes else "price",
        given_city=lambda rows: rows["city"],
        given_district=lambda rows: rows["district"],
        city=lambda rows: _respelled(rows["city"], city_name),
        district=lambda rows: _respelled(rows["district"], district_name),
    )
    _refuse_repeats(prices, ["source", *REGION_KEY], "prices")
    return _unchained(_dated(prices, DEFAULT_LAG_DAYS["price"]))


def tidy_signals(given: Frame) -> pd.DataFrame:
    signals = _long(given, "signals", "name", SIGNAL_ALIASES, SIGNAL_DEFAULTS)
    if unknown := set(signals["kind"].unique()) - {"search", "indicator"}:
        raise InputError(f"A signal's kind is search or indicator, not {min(unknown)!r}.")
    signals["region"] = _respelled(signals["region"], city_name)
    _refuse_repeats(signals, SIGNAL_KEY, "signals")
    return _dated(signals, signals["kind"].map(DEFAULT_LAG_DAYS).to_numpy().astype(np.int64))


def _long(
    given: Frame, what: str, label: str, aliases: dict[str, list[str]], defaults: dict[str, str]
) -> pd.DataFrame:
    """A long frame with `month` as a number. Columns beside a date index are series, named by `label`."""
    if isinstance(given, pd.Series):
        given = given.to_frame(defaults[label] if given.name is None else given.name)
    if not isinstance(given, pd.DataFrame):
        raise InputError(
            f"The {what} must be a DataFrame, a Series or a file's path, not {type(given).__name__}."
        )
    frame = given.rename(columns=_renamings(given, aliases))
    if "month" not in frame and not isinstance(given.index, pd.RangeIndex):
        dated = frame.rename_axis("month")
        wide = given.rename_axis("month").reset_index()
        frame = dated.reset_index() if {"value", label} <= {*frame} else wide.melt("month", var_name=label)
    if missing := [name for name in ("month", "value") if name not in frame]:
        names = " or ".join([missing[0], *aliases[missing[0]]])
        raise InputError(f"The {what} have no column {names}. They have: {', '.join(map(str, given))}.")
    try:
        values = frame["value"].astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers: {error}.") from None
    finished = np.isfinite(values) & (frame.get("provisional", 0) != 1)
    frame = frame.assign(value=values)[finished].reset_index(drop=True)
    labels = {
        name: frame[name].astype(str).fillna(default) if name in frame else default
        for name, default in defaults.items()
    }
    return frame.assign(**labels, month=last_months_of(frame["month"]))


def _renamings(frame: pd.DataFrame, aliases: dict[str, list[str]]) -> dict[str, str]:
    present = {name: [alias for alias in others if alias in frame] for name, others in aliases.items()}
    return {others[0]: name for name, others in present.items() if others and name not in frame}


def _respelled(names: pd.Series, spelling: Callable[[str], str]) -> pd.Series:
    return names.map({name: spelling(name) for name in names.unique()})


def _refuse_repeats(figures: pd.DataFrame, key: list[str], what: str) -> None:
    if (repeated := figures.duplicated([*key, "month"])).any():
        first = figures[repeated].iloc[0]
        raise InputError(
            f"The {what} have several values for {' '.join(filter(None, first[key[1:]]))} in "
            f"{month_names(first['month'])}. Give one a month, and tell series apart by {', '.join(key)}."
        )


def _dated(figures: pd.DataFrame, lag_days: int | Ints) -> pd.DataFrame:
    """A figure with no `known_on` is taken to have come out at the usual time."""
    usual = days_after(figures["month"].to_numpy(), 0) + lag_days
    if "known_on" not in figures:
        return figures.assign(known_on=usual)
    stated = pd.to_datetime(figures["known_on"]).to_numpy("datetime64[D]")
    return figures.assign(known_on=np.where(np.isnat(stated), usual, stated))


def _unchained(prices: pd.DataFrame) -> pd.DataFrame:
    """Levels of different chains cannot be compared, so an index with a gap goes back to its changes."""
    if "chain" not in prices:
        return prices
    key = ["source", *REGION_KEY]
    broken = prices.groupby(key)["chain"].transform("nunique") > 1
    if not broken.any():
        return prices
    levels, parts = prices[broken], [prices[~broken]]
    link = [*key, "chain", "month"]
    for measure, months in (("mom", 1), ("yoy", 12)):
        earlier = levels[link].merge(levels.assign(month=levels["month"] + months), on=link, how="left")
        from_base = month_names(levels["month"] - months + 1) == levels["chain"]
        changes = BASE * levels["value"] / np.where(from_base, BASE, earlier["value"])
        parts.append(levels.assign(measure=measure, value=changes).dropna(subset="value"))
    return pd.concat(parts, ignore_index=True)
