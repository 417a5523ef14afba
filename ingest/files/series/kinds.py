"""Sorts the series of a table into prices, search indices and indicators, or asks which they are."""

import re
from collections import defaultdict
from typing import Any, get_args

import pandas as pd

from ingest.batch import INDEX
from ingest.files.hints import Hints, Kind, QuestionError
from ingest.files.layout.figures import Figures
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly, some
from ingest.files.parsing.numbers import Unit
from ingest.files.parsing.words import is_no_price, is_price, market_in, measure_in, plain
from ingest.files.series.candidates import LIKE_FIGURES, Candidate, could_be_place, read_candidates
from ingest.files.series.places import labelled_place
from ingest.regions.names import NATION, PROVINCES, is_chinese, known_place


def sort_series(figures: Figures, hints: Hints) -> Figures:
    """The series to keep, each with its `kind` and its `candidate`."""
    labels = figures.labels
    choices = [[label.title, *label.words] for label in labels]
    told = {kind: words.matching(getattr(hints, kind), choices) for kind in get_args(Kind)}
    kinds = {labels[number]: kind for kind, numbers in told.items() for number in numbers}
    picked = {labels[n] for n in words.matching(hints.column, choices)} or set(labels)
    wanted = [label in kinds or label in picked for label in labels]
    could_be_prices = {label for label in labels if kinds.get(label) == ("price" if hints.price else None)}
    columns = read_candidates(figures, could_be_prices, hints)
    free = [column for column in columns if column.label in picked and column.label not in kinds]
    named = [column for column in free if hints.column or not words.UNNAMED.fullmatch(column.title)]
    if not named and not kinds:
        raise QuestionError("Its columns have no headers. Add them, or name the price.", _price_answers(free))
    if named:
        kinds |= {column.label: kind for column, kind in _infer_kinds(figures, named, hints).items()}
    figures.series = pd.DataFrame({"label": labels, "candidate": columns, "kind": map(kinds.get, labels)})
    figures, advice = figures.only(wanted), "" if hints.price else " (--price makes them signals)"
    return figures.only(figures.series["kind"].notna(), f"what is no house price{advice}")


def _infer_kinds(figures: Figures, columns: list[Candidate], hints: Hints) -> dict[Candidate, Kind]:
    if hints.price:
        return _signal_kinds(columns, None if hints.kind == "price" else hints.kind)
    if (kind := _kind_of_table(figures, columns, hints)) != "price":
        return _signal_kinds(columns, kind)
    prices: dict[Candidate, Kind] = dict.fromkeys(_choose_prices(columns, hints), "price")
    others = [column for column in columns if column not in prices]
    # The papers' table: a price beside keywords and indicators.
    with_signals = hints.search or hints.indicator or any(column.is_keyword for column in others)
    return prices | _signal_kinds(others if with_signals else [], None)


def _signal_kinds(columns: list[Candidate], general: Kind | None) -> dict[Candidate, Kind]:
    """In doubt a series is an indicator, which is taken to come out later and so cannot leak."""
    terms = {column for column in columns if is_chinese(column.title) and not column.is_measured}
    keywords = terms if any(words.KEYWORD.search(column.title) for column in terms) else set()

    def is_search(column: Candidate) -> bool:
        if (own := column.label.parts.get("kind")) in ("search", "indicator"):
            return own == "search"
        return column in keywords or bool(words.SEARCH.search(column.title))

    return {column: general or ("search" if is_search(column) else "indicator") for column in columns}


def _kind_of_table(figures: Figures, columns: list[Candidate], hints: Hints) -> Kind | None:
    """Whether the table holds prices or one kind of signal; None if each signal has its own kind."""

    def titled(pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(plain(line)) for line in figures.context)

    roles = {role for column in columns for role in column.label.parts}
    titles = list(dict.fromkeys(column.label.title for column in columns))
    priced = [title for title in titles if is_price(title)]
    sure = [title for title in priced if words.SURE_PRICE.search(plain(title))]
    if hints.kind == "search" and sure and "keyword" not in roles and not hints.column:
        raise QuestionError(f"{some(sure)} is a price, not a keyword.", [{"kind": None, "price": sure}])
    if hints.kind or all(column.label.parts.get("kind") in ("search", "indicator") for column in columns):
        return hints.kind
    from_google = any(map(words.TRENDS_HEADER.fullmatch, titles)) or titled(words.GOOGLE_TRENDS)
    if "keyword" in roles or (from_google and not sure):
        return "search"
    if hints.market or hints.measure or hints.unit:
        return "price"

    listed = "indicator" in roles or titled(words.INDICATOR)
    statistics = all(column.is_measured and not column.merit for column in columns)
    titled_price = any(map(is_price, figures.context)) and "indicator" not in roles and not statistics
    units = (c.label for c in columns if c.merit and c.label.unit)
    has_price_unit = not priced and any(its.unit != Unit(INDEX) or "unit" in its.parts for its in units)
    is_daily = len(days := figures.rows["day"].drop_duplicates()) > 2 * days.dt.to_period("M").nunique()
    if priced:
        mixed = listed and not all(words.PRICE.search(plain(title)) for title in titles)
        doubted = not sure and (titled(words.SEARCH) or (is_chinese(priced[0]) and is_daily))
        doubted |= all(column.prices_other_goods for column in columns if is_price(column.title))
        if not (mixed or doubted or (titled(words.RENT) and not titled(words.PRICE))):
            return "price"
    elif titled(words.SEARCH) or any(words.SEARCH.search(column.title) for column in columns):
        return None if any(column.is_measured for column in columns) else "search"
    elif titled_price or (has_price_unit and not listed):
        return "price"
    elif listed or statistics or titled(words.NOT_PRICE):
        return "indicator"
    elif _look_like_prices(columns) and not titled(words.ECONOMIC) and not is_daily:
        return "price"
    answers: list[dict[str, Any]] = [{"price": [title]} for title in priced[:5] if listed]
    kinds = ["price"] * (not answers) + ["search"] * (not sure) + ["indicator"]
    message = f"It does not say what its figures are ({some(filter(None, titles), 3) or 'no header'})."
    raise QuestionError(message, answers + [{"kind": kind} for kind in kinds])


def _look_like_prices(columns: list[Candidate]) -> bool:
    """Changes, or figures of a price's size, for known cities, districts or markets."""
    fit = [column for column in columns if column.merit]
    wide = mostly(known_place(labelled_place(c.label)[0] or c.city) in (NATION, *PROVINCES) for c in fit)
    sized = mostly("market" in c.label.parts or c.is_large or measure_in(c.title) for c in fit)
    rivals = [c for c in columns if c.merit or (c.is_large and could_be_place(c.unexplained))]
    placed = mostly(any(labelled_place(c.label)) or c.city or c.known or market_in(c.title) for c in rivals)
    return sized and placed and not wide and not any(column.is_keyword for column in columns)


def _choose_prices(columns: list[Candidate], hints: Hints) -> list[Candidate]:
    """The best candidates, and lesser ones that add a place, a market or a change."""
    best = max(column.merit for column in columns)
    titles = list(dict.fromkeys(column.label.title for column in columns))
    if not best:
        if hints.column or (len(titles) == 1 and not is_no_price(titles[0])):
            return columns
        raise QuestionError(f"It seems to hold no house prices: {some(titles)}.", _price_answers(columns))
    leading = {column.title for column in columns if column.merit == best}
    leaders = [column for column in columns if column.merit and column.title in leading]
    if best == 1:
        leaders = [column for column in leaders if not column.unexplained] or leaders
    among_keywords = any(column.is_keyword for column in columns)
    # 二手房 beside 房价 is as likely another keyword as another price.
    bare_market = best > 1 and any(market_in(c.title) and c.merit == 1 and not c.is_measured for c in columns)
    if (among_keywords or bare_market) and not any(column.is_sure for column in leaders):
        message = f"{leaders[0].label.title} could be a price, or a keyword like those beside it."
        raise QuestionError(message, [*_price_answers([c for c in columns if c.merit]), {"kind": "search"}])

    def adds(column: Candidate) -> bool:
        placed, market = column.city or column.name, market_in(column.title)
        if measure_in(column.title):
            return bool(placed) or not (leaders[0].city or leaders[0].name)
        new = (placed or market) and not among_keywords if is_price(column.title) else placed and not market
        ratios = (column.label.size / (leader.label.size or 1) for leader in leaders)
        return bool(new) and any(1 / LIKE_FIGURES <= ratio <= LIKE_FIGURES for ratio in ratios)

    lesser = [c for c in columns if c.merit and not c.unexplained and c.title not in leading]
    return [*leaders, *filter(adds, lesser)]


def _price_answers(columns: list[Candidate]) -> list[dict[str, list[str]]]:
    """--price with each column that might be one, and its siblings of other places; the likeliest first."""
    ranked = sorted(columns, key=lambda column: (-bool(column.merit), -column.label.size))
    fit = [c for c in ranked if (c.merit or (c.is_large and not c.is_measured))]
    families: dict[str, dict[str, None]] = defaultdict(dict)
    for c in fit or [c for c in ranked if not c.is_measured]:
        if not (c.is_keyword or is_no_price(c.title)):
            families[c.title.replace(plain(c.city + c.name), "")][c.label.title] = None
    return [{"price": list(titles)} for titles in families.values()] or [{"price": ["COLUMN"]}]
