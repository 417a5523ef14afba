"""Anjuke's price pages, in the current desktop and phone layouts and the old ones."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bs4 import BeautifulSoup

from ingest.collection.listings import Prices
from ingest.http.pages import MONTH, links, month_in, price_in, soup_of, text_of, title_of
from ingest.regions.names import city_name
from ingest.sources.anjuke.nuxt import read_state

MONTHLY_TREND = 3


@dataclass(frozen=True)
class Page:
    # The city that the page's data names, if it names one.
    city: str
    title: str
    prices: Prices
    # Names and slugs. Only the old layout links districts.
    districts: list[tuple[str, str]]


def read_page(html: str) -> Page:
    soup = soup_of(html)
    state = _state(html, soup)
    entries = _old_entries(soup) if state is None else _entries(state)
    prices: Prices = {
        ("resale", month_in(label)): price_in(price) for label, price in entries if MONTH.search(label)
    }
    if entries and not prices:
        raise ValueError("its prices are not by month")
    named = [
        part.get("cityName")
        for key in ("infoList", "priceTrendReportData")
        for part in _found(state, key, dict)
    ]
    areas = soup.select_one("span.elem-l")
    districts = list(links(areas, r"/fangjia/[a-z]+\d{4}/(\w+)/?$")) if areas else []
    return Page(city_name(str(next(filter(None, named), ""))), title_of(html), prices, districts)


def read_slugs(html: str) -> dict[str, str]:
    """Each city's name in the site's addresses, from its list of cities."""
    soup = soup_of(html)
    listed = [
        (str(each.get("name")), str(each["url_mark"]))
        for each in _objects(_state(html, soup))
        if "url_mark" in each
    ]
    listed = listed or list(links(soup, r"/fangjia/([a-z]+)(?:\d{4})?/$"))
    if not listed:
        raise ValueError("it lists no cities")
    return {city_name(name): slug for name, slug in listed if re.fullmatch(r"\w+", slug)}


def _state(html: str, soup: BeautifulSoup) -> object:
    script = soup.select_one("script#__NEXT_DATA__")
    return json.loads(script.string or "") if script else read_state(html)


def _entries(state: object) -> list[tuple[str, object]]:
    """Labels and prices from the first list that has any: a year's, all years', or the market page's."""
    year = next((each["year"] for each in _objects(state) if each.get("year")), "")
    trends = [each for trend in _found(state, "priceTrend", list) for each in _objects(trend)]
    monthly = [each for each in trends if each.get("trendType") in (MONTHLY_TREND, str(MONTHLY_TREND))]
    kinds = [
        (_found(state, "yearList", list), "", "title", "avgPrice"),
        (_found(state, "priceVOList", list), "", "title", "avgPrice"),
        (_found(state, "trendList", list), f"{str(year)[:4]}年", "title", "avgPrice"),
        (_found(monthly, "city", list), "20", "date", "price"),
    ]
    if not any(lists for lists, *_ in kinds) and not _found(state, "priceInfo", object):
        raise ValueError("its data has no list of prices")
    entries: list[tuple[str, object]] = []
    for lists, prefix, label, price in kinds:
        rows = [row for rows in lists for row in rows if isinstance(row, dict)]
        if any(label not in row or price not in row for row in rows):
            raise ValueError(f"an entry lacks its {label} or {price}")
        entries = [(prefix + str(row[label]), row[price]) for row in rows] or entries
        if any(MONTH.search(text) for text, _ in entries):
            break
    return entries


def _old_entries(soup: BeautifulSoup) -> list[tuple[str, object]]:
    if box := soup.select_one("div.fjlist-wrap div.fjlist-box.boxstyle2"):
        return [(text_of(item.b), text_of(item.span)) for item in box.select("li > a")]
    if box := soup.select_one("ul.listseo-item"):
        items = box.select("li > a")
        return [(text_of(item.select_one(".item-1")), text_of(item.select_one(".item-2"))) for item in items]
    raise ValueError("it has no list of monthly prices")


def _objects(state: object) -> Iterator[dict[str, Any]]:
    if isinstance(state, dict):
        yield state
        state = list(state.values())
    for part in state if isinstance(state, list) else ():
        yield from _objects(part)


def _found(state: object, key: str, kind: type) -> list[Any]:
    """Values under a key at any depth: where the data sits differs from page to page."""
    return [each[key] for each in _objects(state) if key in each and isinstance(each[key], kind)]
