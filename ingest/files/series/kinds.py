"""Tells prices from search indices and indicators, where a file makes it plain."""

from ingest.errors import InputError
from ingest.files.hints import Hints, Kind
from ingest.files.layout.figures import Figures
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly, some
from ingest.files.parsing.words import is_price, market_in, measure_in, plain
from ingest.files.series.places import labelled_place, place_in
from ingest.files.series.signals import TRENDS_HEADER
from ingest.regions.names import NATION, PROVINCES, known_place, split_region


def infer_kind(figures: Figures, hints: Hints) -> Kind:
    roles = {role for label in figures.labels for role in label.parts}
    titles = list(dict.fromkeys(label.title for label in figures.labels))
    context = [plain(line) for line in figures.context]
    if "keyword" in roles or any(TRENDS_HEADER.fullmatch(t) or "搜索" in t or "百度" in t for t in titles):
        return "search"
    if all(label.parts.get("kind") in ("search", "indicator") for label in figures.labels):
        return "indicator"  # each series then takes its own
    if hints.market or hints.measure or hints.unit:
        return "price"

    priced = [title for title in titles if is_price(title)]
    listed = "indicator" in roles or any(map(words.INDICATOR.search, context))
    mixed = listed and not all(words.PRICE.search(plain(title)) for title in titles)
    if priced and not mixed and not _could_be_keywords(figures, titles):
        return "price"
    if any(map(words.SEARCH.search, context)):
        return "search"
    if not priced:
        if any(map(is_price, context)) and "indicator" not in roles:
            return "price"
        if listed or any(map(words.NOT_PRICE.search, context)):
            return "indicator"
        if not _is_daily(figures) and _looks_like_prices(figures, titles, roles, hints.city):
            return "price"
    raise InputError(
        f"It does not say what its figures are ({some(filter(None, titles), 3) or 'no header'}). "
        "Add --kind price, --kind search or --kind indicator."
    )


def _could_be_keywords(figures: Figures, titles: list[str]) -> bool:
    """房价 is as likely a keyword, beside 买房 and 房贷, as the header of a price."""
    if any(is_price(title) and not title.endswith("房价") for title in titles):
        return False
    return _is_daily(figures) or any(not is_price(title) and words.HOUSING.search(title) for title in titles)


def _is_daily(figures: Figures) -> bool:
    days = figures.rows["day"].drop_duplicates()
    return len(days) > 2 * len(set(days.dt.to_period("M")))


def _looks_like_prices(figures: Figures, titles: list[str], roles: set[str], city: str | None) -> bool:
    if all(words.NOT_PRICE.search(plain(title)) for title in titles):
        return False
    if any(words.HOUSING.search(title) and not market_in(title) for title in titles):
        return False
    if roles & {"market", "district"} or mostly(map(market_in, titles)):
        return True
    if "city" in roles and any(measure_in(t) and not place_in(t)[0] for t in titles):
        return True
    labelled = {labelled_place(label)[0] for label in figures.labels} - {""}
    headed = [place_in(title)[0] for title in titles]
    if mostly(known_place(place) in (NATION, *PROVINCES) for place in labelled or headed):
        return False
    placed = labelled or city or any(split_region(name) or name.endswith(("区", "县")) for name in headed)
    return bool(placed) and figures.rows["value"].median() >= 1000
