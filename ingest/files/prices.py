"""Picks the price series of a file and finds their place, market, measure and unit."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import pandas as pd

from ingest.batch import INDEX, YUAN_PER_M2
from ingest.errors import InputError
from ingest.files import words
from ingest.files.cells import some
from ingest.files.figures import Figures, Label
from ingest.files.hints import Hints
from ingest.files.places import labelled_place, place_in, settle_places
from ingest.files.units import Unit, unit_in
from ingest.files.words import is_price, market_in, measure_in, plain
from ingest.regions import Region, is_chinese, known_place, split_region

T = TypeVar("T")

KEY = ["city", "district", "market", "measure"]
# No Chinese city's average has been outside this range.
_YUAN_PER_M2_RANGE = (300, 300_000)


def describe_prices(figures: Figures, hints: Hints, unnamed: str | None) -> pd.DataFrame:
    """A row for each label that is kept: KEY, `unit` and `written`. The figures come out in that unit."""
    if hints.market and not market_in(hints.market):
        raise InputError(f"--market takes new or resale, not {hints.market}.")
    if not hints.column:
        _keep_prices(figures)
    written = _written_places(figures, hints)
    places = settle_places(figures, written, hints.city)
    if not unnamed and not any(city for city, _ in places):
        raise InputError("It does not say which city its prices are for. Add --city NAME.")
    markets = _markets(figures, hints)
    series = pd.DataFrame(places, columns=KEY[:2]).assign(market=markets, measure=_measures(figures, hints))
    if not any(city for city, _ in places):
        series["city"] = unnamed
    series["written"] = [
        (name or city, district, label.parts.get("market", market))
        if labelled_place(label) != ("", "")
        else (city, stored, market)
        for label, (name, district), city, stored, market in zip(
            figures.labels, written, series["city"], series["district"], markets, strict=True
        )
    ]
    series = _narrow(figures, series, series["city"] != "", "with no city")
    series = _narrow(figures, series, series["measure"] != "other", "year-to-date figures")
    series = _one_measure(figures, series)
    series = _one_column(figures, series)
    series["unit"] = _convert(figures, series, hints)
    figures.leave_out(figures.rows["value"] <= 0, "of 0 or below, which are no prices")
    return series


def _first(find: Callable[[str], T | None], texts: Iterable[str]) -> T | None:
    return next(filter(None, map(find, texts)), None)


def _narrow(figures: Figures, series: pd.DataFrame, wanted: pd.Series, why: str) -> pd.DataFrame:
    figures.keep(wanted.tolist(), why)
    return series[wanted].reset_index(drop=True)


def _keep_prices(figures: Figures) -> None:
    titles = {f"{label.title} {label.parts.get('market', '')}".strip() for label in figures.labels}
    headers = {label.title for label in figures.labels}
    unfit = {t for t in titles if words.NOT_PRICE.search(plain(t))}
    wanted = {t for t in headers if not words.TOTAL.fullmatch(plain(t))}
    if any(is_price(t) or words.VALUE.fullmatch(plain(t)) for t in headers - {""}):
        wanted = {
            t
            for t in wanted
            if t
            and (
                is_price(t)
                or measure_in(t)
                or market_in(t)
                or words.VALUE.fullmatch(plain(t))
                or known_place(t)
            )
        }
    kept = [
        label.title in wanted and f"{label.title} {label.parts.get('market', '')}".strip() not in unfit
        for label in figures.labels
    ]
    if not any(kept):
        raise InputError(
            f"It seems to hold no house prices: {some(sorted(titles))}. Check --kind, or pick one with --column."
        )
    figures.keep(kept, "what is no house price (--column)")


def _written_places(figures: Figures, hints: Hints) -> list[Region]:
    labelled = [labelled_place(label) for label in figures.labels]
    found = {title: place_in(title) for title in {label.title for label in figures.labels}}
    if any(city or district for city, district in labelled):
        # Beside a city column, headers may still name its districts.
        inner = {
            t: name for t, (name, _) in found.items() if name.endswith(("区", "县")) or known_place(name)
        }
        return [
            (city, district or inner.get(label.title, ""))
            for label, (city, district) in zip(figures.labels, labelled, strict=True)
        ]
    names = {name for name, _ in found.values()}
    # The header of a lone series is a place only if it is a known one: CSUSHPINSA is not.
    if len(names) == 1 and not split_region(name := names.pop()) and not name.endswith(("区", "县")):
        return labelled
    return [found[label.title] for label in figures.labels]


def _markets(figures: Figures, hints: Hints) -> list[str]:
    own = [_first(market_in, (label.parts.get("market", ""), *label.words)) for label in figures.labels]
    stated = market_in(hints.market or "")
    if stated and any(market not in (None, stated) for market in own):
        raise InputError(f"It names its own markets, which are not all {stated}. Leave out --market.")
    general = stated or (None if any(own) else _first(market_in, figures.context))
    return [market or general or "" for market in own]


def _measures(figures: Figures, hints: Hints) -> list[str]:
    if hints.measure:
        return [hints.measure.removesuffix("-pct")] * len(figures.labels)
    own = [_first(measure_in, (*label.words, label.parts.get("unit", ""))) for label in figures.labels]
    # A title that mentions a change says nothing about a column of prices.
    changes = not any(own) and figures.rows["value"].median() < 200
    general = _first(measure_in, figures.context) if changes else None
    return [measure or general or "price" for measure in own]


def _one_measure(figures: Figures, series: pd.DataFrame) -> pd.DataFrame:
    """Prices make their own changes redundant. A monthly change beats an index, whose base year moves."""
    level = series["measure"] == "price"
    if level.all():
        return series
    index = pd.Series([_stated_unit(label, []) == Unit(INDEX) for label in figures.labels])
    groups = [series[name] for name in KEY[:3]]
    priced = (level & ~index).groupby(groups).transform("any")
    chained = (series["measure"] == "mom").groupby(groups).transform("any")
    use_changes = ~priced & (chained | ~level.groupby(groups).transform("any"))
    if (use_changes & ~chained).any():
        figures.notes.append(
            "Yearly changes alone give no price level: add the monthly ones to get forecasts."
        )
    return _narrow(figures, series, use_changes != level, "what follows from the other columns")


def _one_column(figures: Figures, series: pd.DataFrame) -> pd.DataFrame:
    rivals = defaultdict(set)
    keys = list(series[KEY].itertuples(index=False, name=None))
    for key, label in zip(keys, figures.labels, strict=True):
        rivals[key].add(label.title)
    chosen = {}
    for key, titles in rivals.items():
        best = (
            titles
            if len(titles) == 1
            else {t for t in titles if words.PLAIN_PRICE.fullmatch(words.without_brackets(t))}
        )
        if len(best) != 1:
            raise InputError(
                f"Several columns could be the price: {some(sorted(titles), 12)}. Pick one with --column."
            )
        chosen[key] = min(best)
    wanted = pd.Series(
        [label.title == chosen[key] for key, label in zip(keys, figures.labels, strict=True)], dtype=bool
    )
    return _narrow(figures, series, wanted, "other prices of the same place (--column)")


def _stated_unit(label: Label, context: list[str]) -> Unit | None:
    return _first(unit_in, (label.parts.get("unit", ""), *label.words, *context))


def _convert(figures: Figures, series: pd.DataFrame, hints: Hints) -> list[str]:
    """Bring levels to one unit, and changes to an index on which 100 is no change."""
    rows = figures.rows
    told = (unit_in(hints.unit) or Unit(hints.unit)) if hints.unit else None
    in_cells = rows[rows["cell_unit"] != ""] if "cell_unit" in rows else rows[:0].assign(cell_unit="")
    cell_units = in_cells.groupby("label")["cell_unit"].unique()
    stated = [
        told or _cell_unit(cell_units.get(number, [])) or _stated_unit(label, figures.context) or Unit("")
        for number, label in enumerate(figures.labels)
    ]
    is_level = (series["measure"] == "price").to_numpy()
    scales = pd.Series(
        np.where(is_level, [unit.scale for unit in stated], 1)[rows["label"]], index=rows.index
    )
    # A cell that carries its own unit is already scaled.
    scales[in_cells.index] = 1
    values = rows["value"] if (scales == 1).all() else (rows["value"] * scales).round(6)
    for measure in ("mom", "yoy"):
        if (
            its := pd.Series((series["measure"] == measure).to_numpy()[rows["label"]], index=rows.index)
        ).any():
            marked = bool(hints.measure) or in_cells["cell_unit"].eq("%").any()
            values = values.mask(its, _as_index(values[its], measure, hints, marked))
    figures.rows = rows.assign(value=values)

    levels = values[is_level[rows["label"]]]
    chinese = any(is_chinese(city) for city in set(series["city"]))
    settled = {
        name: _settle_unit(name, levels.median(), chinese, told, figures)
        for name in {u.name for u, level in zip(stated, is_level, strict=True) if level}
    }
    return [settled[unit.name] if level else INDEX for unit, level in zip(stated, is_level, strict=True)]


def _cell_unit(written: Iterable[str]) -> Unit | None:
    units = {unit.name for each in written if (unit := unit_in(each))}
    if len({name.partition("/")[0] for name in units}) > 1:
        raise InputError(f"One of its series mixes units: {some(sorted(units))}.")
    return Unit(max(units)) if units else None


def _settle_unit(name: str, typical: float, chinese: bool, told: Unit | None, figures: Figures) -> str:
    low, high = _YUAN_PER_M2_RANGE
    if told:
        return name
    if name == YUAN_PER_M2 and typical < low:
        raise InputError(
            f"Its prices, about {typical:g}, are too low for yuan/m². "
            "Give the true unit with --unit, or add --decimal comma if 12.345 means 12345."
        )
    if name in ("", "yuan") and chinese and low <= typical <= high:
        return YUAN_PER_M2
    if name in ("", INDEX) and 90 < typical < 110:
        figures.notes.append("The values are taken as levels. If last month = 100, add --measure mom.")
    return name


def _as_index(changes: pd.Series, measure: str, hints: Hints, marked: bool) -> pd.Series:
    if hints.measure == measure or (not hints.measure and changes.median() > 50):
        return changes
    if not marked and (
        changes.abs().max() < (0.1 if measure == "mom" else 1) or changes.between(0.9, 1.1).all()
    ):
        raise InputError(
            f"Its changes, such as {changes.iloc[0]:g}, could be percentages or fractions. "
            f"Add --measure {measure}-pct if they are percentages; if not, write them as such."
        )
    return (changes + 100).round(10)
