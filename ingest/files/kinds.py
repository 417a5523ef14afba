"""Tells prices from search indices and indicators, where a file makes it plain."""

from ingest.errors import InputError
from ingest.files import words
from ingest.files.cells import mostly, some
from ingest.files.figures import Figures
from ingest.files.hints import Kind
from ingest.files.signals import TRENDS_HEADER
from ingest.files.words import is_price, plain
from ingest.regions import PROVINCES, known_place


def infer_kind(figures: Figures) -> Kind:
    roles = {role for label in figures.labels for role in label.parts}
    titles = list(dict.fromkeys(label.title for label in figures.labels))
    context = [plain(line) for line in figures.context]
    if "keyword" in roles or any(TRENDS_HEADER.fullmatch(t) or "搜索" in t or "百度" in t for t in titles):
        return "search"
    if "kind" in roles and all(
        label.parts.get("kind") in ("search", "indicator") for label in figures.labels
    ):
        return "indicator"

    priced = [title for title in titles if is_price(title)]
    # 房价 is as likely a keyword among others as the header of a price.
    could_be_keywords = all("房价" in title for title in priced) and (
        len(priced) < len(titles) or _is_daily(figures)
    )
    listed = "indicator" in roles or any(map(words.INDICATOR.search, context))
    if priced and (len(priced) == len(titles) or not listed) and not could_be_keywords:
        return "price"
    if any(map(words.SEARCH.search, context)):
        return "search"
    if not priced:
        bare = all(_says_little(title) for title in titles)
        if any(map(is_price, context)) and "indicator" not in roles:
            return "price"
        if listed or any(map(words.NOT_PRICE.search, context)):
            return "indicator"
        if bare and _looks_like_prices(figures, roles):
            return "price"
    raise InputError(
        f"It does not say what its figures are ({some(filter(None, titles), 3) or 'no header'}). "
        "Add --kind price, --kind search or --kind indicator."
    )


def _is_daily(figures: Figures) -> bool:
    days = figures.rows["day"].drop_duplicates()
    return len(days) > 2 * days.dt.to_period("M").nunique()


def _says_little(title: str) -> bool:
    rest = words.DESCRIPTION.sub("", title).strip(" _:-")
    return bool(words.VALUE.fullmatch(plain(rest)) or known_place(rest) or rest.endswith(("区", "县")))


def _looks_like_prices(figures: Figures, roles: set[str]) -> bool:
    labels = figures.labels
    if roles & {"market", "district"} or all(words.market_in(label.title) for label in labels):
        return True
    if "city" in roles and any(words.measure_in(label.title) for label in labels):
        return True
    places = [label.parts.get("city") or label.parts.get("region") or label.title for label in labels]
    of_cities = not mostly(
        known_place(place) in PROVINCES or words.VALUE.fullmatch(plain(place)) for place in places
    )
    return of_cities and figures.rows["value"].median() >= 1000 and not _is_daily(figures)
