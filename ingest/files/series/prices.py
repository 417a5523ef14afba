"""Picks the price series of a file and finds their place, market, measure and unit."""

from collections import defaultdict

import pandas as pd

from ingest.batch import INDEX
from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.layout.figures import Figures
from ingest.files.parsing import words
from ingest.files.parsing.cells import first, some
from ingest.files.parsing.units import Unit
from ingest.files.parsing.words import is_price, market_in, measure_in, plain
from ingest.files.series.conversion import convert, stated_unit
from ingest.files.series.places import labelled_place, place_in, settle_places
from ingest.regions.names import Region, known_place, split_region

KEY = ["city", "district", "market", "measure"]


def describe_prices(figures: Figures, hints: Hints, unnamed: str | None) -> pd.DataFrame:
    """A row for each label that is kept: KEY, `unit` and `written`. The figures come out in that unit."""
    if hints.market and not market_in(hints.market):
        raise InputError(f"--market takes new or resale, not {hints.market}.")
    if not hints.column:
        _keep_prices(figures)
    written = _written_places(figures, hints)
    places = settle_places(figures, written, hints.city, unnamed)
    if not any(city for city, _ in places):
        raise InputError("It does not say which city its prices are for. Add --city NAME.")
    markets = _markets(figures, hints)
    series = pd.DataFrame(places, columns=KEY[:2]).assign(market=markets, measure=_measures(figures, hints))
    series["written"] = [
        (name or city, label.parts.get("district", district), label.parts.get("market", market))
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
    series["unit"] = convert(figures, series, hints)
    figures.leave_out(figures.rows["value"] <= 0, "of 0 or below, which are no prices")
    return series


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
            f"It seems to hold no house prices: {some(sorted(titles))}. "
            "Check --kind, or pick one with --column."
        )
    figures.keep(kept, "what is no house price (--column)")


def _written_places(figures: Figures, hints: Hints) -> list[Region]:
    labelled = [labelled_place(label) for label in figures.labels]
    found = {title: place_in(title) for title in {label.title for label in figures.labels}}
    if any(city or district for city, district in labelled):
        # Beside a city column, headers may still name its districts.
        names = {title: name for title, (name, _) in found.items()}
        placed = [name for name in names.values() if name.endswith(("区", "县")) or known_place(name)]
        inner = names if 3 * len(placed) > len(names) else {}
        return [
            (city, district or inner.get(label.title, ""))
            for label, (city, district) in zip(figures.labels, labelled, strict=True)
        ]
    named = {name for name, _ in found.values()}
    # The header of a lone series is a place only if it is a known one: CSUSHPINSA is not.
    if len(named) == 1 and not split_region(name := named.pop()) and not name.endswith(("区", "县")):
        return labelled
    return [found[label.title] for label in figures.labels]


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
    if hints.measure:
        return [hints.measure.removesuffix("-pct")] * len(figures.labels)
    own = [first(measure_in, (*label.words, label.parts.get("unit", ""))) for label in figures.labels]
    # A title that mentions a change says nothing about a column of prices.
    changes = not any(own) and figures.rows["value"].median() < 200
    general = first(measure_in, figures.context) if changes else None
    return [measure or general or "price" for measure in own]


def _one_measure(figures: Figures, series: pd.DataFrame) -> pd.DataFrame:
    """Prices make their own changes redundant. A monthly change beats an index, whose base year moves."""
    level = series["measure"] == "price"
    if level.all():
        return series
    index = pd.Series([stated_unit(label, []) == Unit(INDEX) for label in figures.labels])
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
