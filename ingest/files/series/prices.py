"""Finds the place, market and measure of each price series, and keeps one column for each."""

import re

import pandas as pd

from ingest.batch import INDEX
from ingest.errors import InputError
from ingest.files.hints import Hints, QuestionError
from ingest.files.layout.figures import Figures, Label
from ingest.files.parsing import words
from ingest.files.parsing.cells import first, some
from ingest.files.parsing.numbers import Unit
from ingest.files.parsing.words import market_in, measure_in, plain
from ingest.files.series.candidates import Candidate, could_be_place
from ingest.files.series.conversion import convert
from ingest.files.series.places import labelled_place, settle_places
from ingest.regions.names import Region

KEY = ["city", "district", "market", "measure"]


def describe_prices(figures: Figures, hints: Hints, unnamed: str | None) -> Figures:
    """The series to keep, each with KEY, `unit` and its names as `written`. The figures are in that unit."""
    written = list(map(_written_place, figures.series["candidate"]))
    places = settle_places(figures, written, hints.city, unnamed)
    if not any(city for city, _ in places):
        raise QuestionError("It does not say which city its prices are for.", [{"city": "NAME"}])
    markets = _markets(figures, hints)
    figures.series[KEY[:2]] = places
    figures.series["market"], figures.series["measure"] = markets, _measures(figures, hints)
    figures.series["written"] = list(map(_spelling, figures.labels, written, places, markets))
    figures = figures.only(figures.series["city"] != "", "with no city")
    figures = figures.only(figures.series["measure"] != "other", "year-to-date figures")
    figures = _one_column(_one_measure(figures), hints)
    if extra := [c.unexplained for c in figures.series["candidate"] if could_be_place(c.unexplained)]:
        figures.notes.append(f"Not taken as a place (--city CITY/DISTRICT names one): {some(extra)}.")
    convert(figures, hints)
    figures.leave_out(figures.rows["value"] <= 0, "of 0 or below, which are no prices")
    return figures


def _written_place(column: Candidate) -> Region:
    city, district = labelled_place(column.label)
    if city or district:  # beside a column of cities, a header may still name a district
        return city, "/".join(filter(None, [district, column.name or column.city]))
    if column.city:
        return column.city, column.name
    return column.name or column.label.parts.get("country", ""), ""


def _spelling(label: Label, written: Region, stored: Region, market: str) -> tuple[str, str, str]:
    if not any(labelled_place(label)):
        return *stored, market
    return written[0] or stored[0], label.parts.get("district", written[1]), label.parts.get("market", market)


def _markets(figures: Figures, hints: Hints) -> list[str]:
    stated = market_in(hints.market or "")
    if hints.market and not stated:
        raise InputError(f"--market takes new or resale, not {hints.market}.")
    own = {label: first(market_in, (label.parts.get("market", ""), *label.words)) for label in figures.labels}
    unknown = [
        label.parts["market"] for label, market in own.items() if "market" in label.parts and not market
    ]
    if others := [name for name in unknown if not words.WHOLE.fullmatch(plain(name))]:
        figures.notes.append(f"Neither new nor resale, so stored with no market: {some(others)}.")
    if stated and set(own.values()) - {None, stated}:
        raise InputError(f"It names its own markets, which are not all {stated}. Leave out --market.")
    general = stated or (None if any(own.values()) else first(market_in, figures.context))
    return [market or general or "" for market in own.values()]


def _measures(figures: Figures, hints: Hints) -> list[str]:
    own = [first(measure_in, (*label.words, label.parts.get("unit", ""))) for label in figures.labels]
    if hints.measure and len(set(own)) == 1:
        return [hints.measure.removesuffix("-pct")] * len(own)
    # A title that mentions a change says nothing about a column of prices.
    changes = not any(own) and figures.rows["value"].median() < 200
    general = first(measure_in, figures.context) if changes else None
    return [measure or general or "price" for measure in own]


def _one_measure(figures: Figures) -> Figures:
    """Prices make their own changes redundant. A monthly change beats an index, whose base year moves."""
    level = figures.series["measure"] == "price"
    if level.all():
        return figures
    amount = level & pd.Series([label.unit != Unit(INDEX) for label in figures.labels], dtype=bool)
    groups = [figures.series[name] for name in KEY[:3]]
    priced = amount.groupby(groups).transform("any")
    # A bare 环比 belongs to the price beside it, whichever its market.
    priced |= (figures.series["market"] == "") & amount.groupby(groups[:2]).transform("any")
    chained = (figures.series["measure"] == "mom").groupby(groups).transform("any")
    use_changes = ~priced & (chained | ~level.groupby(groups).transform("any"))
    if (use_changes & ~chained).any():
        figures.notes.append(
            "Yearly changes alone give no price level: add the monthly ones to get forecasts."
        )
    return figures.only(use_changes != level, "what follows from the other columns")


def _one_column(figures: Figures, hints: Hints) -> Figures:
    """Of several columns for one series, keep the plainest, or ask."""
    columns, beaten = figures.series["candidate"].to_numpy(), set()
    for numbers in figures.series.groupby(KEY, sort=False).indices.values():
        if len(rivals := {column.label.title: column for column in columns[numbers]}) == 1:
            continue
        top = max(map(_plainness, rivals.values()))
        best, *equals = (rival.label for rival in rivals.values() if _plainness(rival) == top)
        if equals:
            raise _which_price([best, *equals], figures.categories, hints)
        beaten |= {column for column in columns[numbers] if column.label.title != best.title}
    return figures.only([c not in beaten for c in columns], "other prices of the same place (--price)")


def _plainness(column: Candidate) -> tuple[int, bool, bool]:
    is_plain = bool(words.PLAIN_PRICE.fullmatch(words.without_brackets(column.title)))
    return column.merit, column.label.unit != Unit(INDEX), is_plain


def _which_price(rivals: list[Label], categories: list[str], hints: Hints) -> QuestionError:
    shared = set.intersection(*(set(rival.words) for rival in rivals))
    names = []
    for rival in rivals:
        own = [word for word in rival.words if word not in shared]
        names.append(own[0] if len(own) == 1 and not (hints.column or hints.price) else rival.title)
    captions = [caption for caption in categories if not re.search("类|型|(?i:type|categ|class)", caption)]
    as_places = [{"region": caption} for caption in captions if any(map(could_be_place, names))]
    as_columns = [{"price" if hints.price else "column": [name]} for name in names]
    return QuestionError(f"Several columns could be the price: {some(names, 12)}.", [*as_places, *as_columns])
