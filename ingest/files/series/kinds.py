"""Sorts the series of a table into prices, search indices and indicators, or asks which they are."""

import re
from typing import Any, get_args

from ingest.files.hints import Hints, Kind, QuestionError
from ingest.files.layout.figures import Figures
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly, some
from ingest.files.parsing.words import is_price, market_in, measure_in, plain
from ingest.files.series.candidates import LEAST_UNNAMED_PRICE, Candidate, choose_prices, price_answers
from ingest.files.series.headings import read_headings
from ingest.files.series.places import labelled_place
from ingest.files.series.signals import TRENDS_HEADER
from ingest.regions.names import NATION, PROVINCES, is_chinese, known_place


def sort_series(figures: Figures, hints: Hints) -> dict[Kind, list[Candidate]]:
    """The series to keep, by kind, with prices first."""
    kinds = {n: kind for kind in get_args(Kind) for name in getattr(hints, kind) for n in figures.named(name)}
    picked = {number for name in hints.column for number in figures.named(name)}
    could_be_prices = [kinds.get(n) == ("price" if hints.price else None) for n in range(len(figures.labels))]
    headings = read_headings(figures, could_be_prices, hints.city)
    columns = list(map(Candidate, range(len(headings)), figures.sizes(), figures.labels, headings))
    free = [c for c in columns if c.number not in kinds and (c.number in picked or not hints.column)]
    named = [column for column in free if hints.column or not words.UNNAMED.fullmatch(column.title)]
    if hints.price:
        kinds |= _signal_kinds(named, None if hints.kind == "price" else hints.kind)
    elif named:
        kinds |= _infer_kinds(figures, named, hints)
    elif not kinds:
        raise QuestionError("Its columns have no headers. Add them, or name the price.", price_answers(free))
    if unused := [c.label.title or figures.name(c.number) for c in free if c.number not in kinds]:
        advice = "" if hints.price else " (--price makes them signals)"
        figures.notes.append(f"Left out what is no house price{advice}: {some(unused)}.")
    by_kind = {kind: [c for c in columns if kinds.get(c.number) == kind] for kind in get_args(Kind)}
    return {kind: its for kind, its in by_kind.items() if its}


def _infer_kinds(figures: Figures, columns: list[Candidate], hints: Hints) -> dict[int, Kind]:
    kind = _kind_of_table(figures, columns, hints)
    if kind != "price":
        return _signal_kinds(columns, kind)
    prices: dict[int, Kind] = dict.fromkeys(choose_prices(columns, hints), "price")
    others = [column for column in columns if column.number not in prices]
    # The papers' table: a price beside keywords and indicators.
    if hints.search or hints.indicator or any(column.is_keyword for column in others):
        return prices | _signal_kinds(others, None)
    return prices


def _signal_kinds(columns: list[Candidate], general: Kind | None) -> dict[int, Kind]:
    """In doubt a series is an indicator, which is taken to come out later and so cannot leak."""
    terms = [c for c in columns if is_chinese(c.title) and not c.is_measured]
    keywords = {c.number for c in terms} if any(words.KEYWORD.search(c.title) for c in terms) else set()

    def kind_of(column: Candidate) -> Kind:
        if (own := column.label.parts.get("kind")) in ("search", "indicator"):
            return "search" if own == "search" else "indicator"
        return "search" if column.number in keywords or words.SEARCH.search(column.title) else "indicator"

    return {column.number: general or kind_of(column) for column in columns}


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
    from_google = any(map(TRENDS_HEADER.fullmatch, titles)) or titled(words.GOOGLE_TRENDS)
    if "keyword" in roles or (from_google and not sure):
        return "search"
    if hints.market or hints.measure or hints.unit:
        return "price"

    listed = "indicator" in roles or titled(words.INDICATOR)
    statistics = all(column.is_measured and not column.merit for column in columns)
    titled_price = any(map(is_price, figures.context)) and "indicator" not in roles and not statistics
    if priced:
        mixed = listed and not all(words.PRICE.search(plain(title)) for title in titles)
        doubted = not sure and (titled(words.SEARCH) or (is_chinese(priced[0]) and figures.is_daily()))
        doubted |= all(column.prices_other_goods for column in columns if is_price(column.title))
        if not (mixed or doubted or (titled(words.RENT) and not titled(words.PRICE))):
            return "price"
    elif titled(words.SEARCH) or any(words.SEARCH.search(column.title) for column in columns):
        return None if any(column.is_measured for column in columns) else "search"
    elif titled_price or (any(column.has_price_unit for column in columns) and not listed):
        return "price"
    elif listed or statistics or titled(words.NOT_PRICE):
        return "indicator"
    elif _look_like_prices(columns) and not titled(words.ECONOMIC) and not figures.is_daily():
        return "price"
    answers: list[dict[str, Any]] = [{"price": [title]} for title in priced[:5] if listed]
    kinds = ["price"] * (not answers) + ["search"] * (not sure) + ["indicator"]
    message = f"It does not say what its figures are ({some(filter(None, titles), 3) or 'no header'})."
    raise QuestionError(message, answers + [{"kind": kind} for kind in kinds])


def _look_like_prices(columns: list[Candidate]) -> bool:
    """Changes, or figures of a price's size, for known cities, districts or markets."""
    fit = [column for column in columns if column.merit]
    wide = mostly(
        known_place(labelled_place(c.label)[0] or c.heading.city) in (NATION, *PROVINCES) for c in fit
    )
    sized = mostly(
        "market" in c.label.parts or c.size >= LEAST_UNNAMED_PRICE or measure_in(c.title) for c in fit
    )
    placed = mostly(any(labelled_place(c.label)) or c.heading.is_known or market_in(c.title) for c in fit)
    return sized and placed and not wide and not any(column.is_keyword for column in columns)
