"""Finds the place, market, measure and unit of each price series."""

import re
from collections import defaultdict

import pandas as pd

from ingest.batch import INDEX
from ingest.errors import InputError
from ingest.files.hints import Hints, QuestionError
from ingest.files.layout.figures import Figures
from ingest.files.parsing import words
from ingest.files.parsing.cells import first, some
from ingest.files.parsing.units import Unit
from ingest.files.parsing.words import market_in, measure_in, plain
from ingest.files.series.candidates import Candidate
from ingest.files.series.conversion import convert, stated_unit
from ingest.files.series.headings import could_be_place
from ingest.files.series.places import labelled_place, settle_places
from ingest.regions.names import Region

KEY = ["city", "district", "market", "measure"]


def describe_prices(
    figures: Figures, columns: list[Candidate], hints: Hints, unnamed: str | None
) -> pd.DataFrame:
    """A row for each label that is kept: KEY, `unit` and `written`. The figures come out in that unit."""
    if hints.market and not market_in(hints.market):
        raise InputError(f"--market takes new or resale, not {hints.market}.")
    written = list(map(_written_place, columns))
    places = settle_places(figures, written, hints.city, unnamed)
    if not any(city for city, _ in places):
        raise QuestionError("It does not say which city its prices are for.", [{"city": "NAME"}])
    markets = _markets(figures, hints)
    series = pd.DataFrame(places, columns=KEY[:2]).assign(market=markets, measure=_measures(figures, hints))
    series["written"] = [
        (name or city, label.parts.get("district", district), label.parts.get("market", market))
        if labelled_place(label) != ("", "")
        else (city, stored, market)
        for label, (name, district), (city, stored), market in zip(
            figures.labels, written, places, markets, strict=True
        )
    ]
    series["candidate"] = pd.Series(columns, dtype=object)
    series = _narrow(figures, series, series["city"] != "", "with no city")
    series = _narrow(figures, series, series["measure"] != "other", "year-to-date figures")
    series = _one_measure(figures, series)
    series = _one_column(figures, series, hints)
    if extra := [
        c.heading.unexplained for c in series.pop("candidate") if could_be_place(c.heading.unexplained)
    ]:
        figures.notes.append(f"Not taken as a place (--city CITY/DISTRICT names one): {some(extra)}.")
    series["unit"] = convert(figures, series, hints)
    figures.leave_out(figures.rows["value"] <= 0, "of 0 or below, which are no prices")
    return series


def _narrow(figures: Figures, series: pd.DataFrame, wanted: pd.Series, why: str) -> pd.DataFrame:
    figures.keep(wanted.tolist(), why)
    return series[wanted].reset_index(drop=True)


def _written_place(column: Candidate) -> Region:
    city, district = labelled_place(column.label)
    if not city and not district:
        return (
            column.heading.place if any(column.heading.place) else (column.label.parts.get("country", ""), "")
        )
    # Beside a column of cities, a header may still name a district.
    return city, "/".join(filter(None, [district, column.heading.name or column.heading.city]))


def _markets(figures: Figures, hints: Hints) -> list[str]:
    own = [first(market_in, (label.parts.get("market", ""), *label.words)) for label in figures.labels]
    others = [
        label.parts.get("market", "") for label, market in zip(figures.labels, own, strict=True) if not market
    ]
    if others := [name for name in others if name and not words.WHOLE.fullmatch(plain(name))]:
        figures.notes.append(f"Neither new nor resale, so stored with no market: {some(others)}.")
    stated = market_in(hints.market or "")
    if stated and any(market not in (None, stated) for market in own):
        raise InputError(f"It names its own markets, which are not all {stated}. Leave out --market.")
    general = stated or (None if any(own) else first(market_in, figures.context))
    return [market or general or "" for market in own]


def _measures(figures: Figures, hints: Hints) -> list[str]:
    own = [first(measure_in, (*label.words, label.parts.get("unit", ""))) for label in figures.labels]
    if hints.measure and len(set(own)) == 1:
        return [hints.measure.removesuffix("-pct")] * len(own)
    # A title that mentions a change says nothing about a column of prices.
    changes = not any(own) and figures.rows["value"].median() < 200
    general = first(measure_in, figures.context) if changes else None
    return [measure or general or "price" for measure in own]


def _one_measure(figures: Figures, series: pd.DataFrame) -> pd.DataFrame:
    """Prices make their own changes redundant. A monthly change beats an index, whose base year moves."""
    level = series["measure"] == "price"
    if level.all():
        return series
    amount = level & pd.Series([stated_unit(label, []) != Unit(INDEX) for label in figures.labels])
    groups = [series[name] for name in KEY[:3]]
    priced = amount.groupby(groups).transform("any")
    # A bare 环比 belongs to the price beside it, whichever its market.
    priced |= (series["market"] == "") & amount.groupby(groups[:2]).transform("any")
    chained = (series["measure"] == "mom").groupby(groups).transform("any")
    use_changes = ~priced & (chained | ~level.groupby(groups).transform("any"))
    if (use_changes & ~chained).any():
        figures.notes.append(
            "Yearly changes alone give no price level: add the monthly ones to get forecasts."
        )
    return _narrow(figures, series, use_changes != level, "what follows from the other columns")


def _one_column(figures: Figures, series: pd.DataFrame, hints: Hints) -> pd.DataFrame:
    """Of several columns for one series, keep the plainest, or ask."""
    rivals: dict[tuple[str, ...], dict[str, Candidate]] = defaultdict(dict)
    keys = list(series[KEY].itertuples(index=False, name=None))
    for key, column in zip(keys, series["candidate"], strict=True):
        rivals[key][column.label.title] = column
    beaten: set[tuple[tuple[str, ...], str]] = set()
    for key, columns in rivals.items():
        if len(columns) > 1:
            top = max(map(_plainness, columns.values()))
            best = [title for title, column in columns.items() if _plainness(column) == top]
            if len(best) > 1:
                raise _which_price([columns[title] for title in best], figures, hints)
            beaten |= {(key, title) for title in columns if title not in best}
    wanted = [(key, label.title) not in beaten for key, label in zip(keys, figures.labels, strict=True)]
    return _narrow(figures, series, pd.Series(wanted, dtype=bool), "other prices of the same place (--price)")


def _plainness(column: Candidate) -> tuple[int, bool, bool]:
    is_plain = bool(words.PLAIN_PRICE.fullmatch(words.without_brackets(column.title)))
    return column.merit, stated_unit(column.label, []) != Unit(INDEX), is_plain


def _which_price(rivals: list[Candidate], figures: Figures, hints: Hints) -> QuestionError:
    shared = set.intersection(*(set(rival.label.words) for rival in rivals))
    names = []
    for rival in rivals:
        own = [word for word in rival.label.words if word not in shared]
        names.append(own[0] if len(own) == 1 and not (hints.column or hints.price) else rival.label.title)
    captions = [
        caption for caption in figures.categories if not re.search("类|型|(?i:type|categ|class)", caption)
    ]
    as_places = [{"region": caption} for caption in captions if any(map(could_be_place, names))]
    return QuestionError(
        f"Several columns could be the price: {some(names, 12)}.",
        [*as_places, *({"price" if hints.price else "column": [name]} for name in names)],
    )
