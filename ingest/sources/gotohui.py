"""gotohui (聚汇数据): average new and second-hand prices of cities and districts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bs4 import BeautifulSoup

from ingest.batch import Batch
from ingest.collection.history import past_years
from ingest.collection.job import Job, note_on
from ingest.collection.listings import (
    Place,
    Prices,
    must_give_prices,
    not_covered,
    require_year,
    saved_place,
    stalest_first,
)
from ingest.collection.saved import Recorded, Saved
from ingest.http.client import Client, MissingPageError
from ingest.http.pages import WrongReplyError, links, month_in, price_in, soup_of, text_of
from ingest.regions.cities import site_codes
from ingest.regions.names import city_name

ADDRESSES = re.compile(r"^[^?]*/(?:fjdata-\d+|years/\d+/\d{4})/?\?")
PROVINCE_IDS = (2, *range(7, 33))
OWN_PAGE = re.compile(r"gotohui|聚汇数据|fjdata-\d")
PLACE_ID = re.compile(r"(?:fjdata-|years/)(\d+)")
PLACE_LINK = r"fjdata-(\d+)"
# The site has shown new-home "prices" of a few hundred yuan.
LOWEST_PRICE = 1000
TOO_LOW = "Left out figures that are too low to be prices"
PRICE_HEADERS = {
    "resale": re.compile(r"二手房(均价|单价|价格)?([(（]?元/.*)?"),
    "new": re.compile(r"新房(均价|单价|价格)?([(（]?元/.*)?"),
}


@must_give_prices
def collect(job: Job) -> Iterator[Batch]:
    with job.visit("gotohui") as client:
        ids = _city_ids(job, client)
        yield from (not_covered("gotohui", city) for city in job.cities if not ids.get(city))
        cities = [Place("gotohui", city, code=ids[city]) for city in job.cities if ids.get(city)]
        districts: list[Place] = []
        recent: dict[Place, Batch] = {}

        def read_overview(place: Place) -> tuple[Batch, list[Place]]:
            prices, parts = client.read(f"/fjdata-{place.code}", partial(_read_overview, place))
            recent[place] = _batch(job, place, prices, job.stamp(place.key, place.code))
            return recent[place], parts

        def read_year(place: Place, year: int, has_figures: bool) -> Batch:
            parse = partial(_read_year, place, year, has_figures)
            return _batch(job, place, client.read(f"/years/{place.code}/{year}/", parse))

        for city in stalest_first(job, cities):
            with job.past_bad_page():
                batch, parts = read_overview(city)
                yield batch
                if job.settings.districts:
                    districts += parts
                    if not parts:
                        job.remark("Found no districts on the page of", city.name)
        for district in stalest_first(job, districts):
            with job.past_bad_page(), suppress(MissingPageError):
                yield read_overview(district)[0]
        yield from past_years(job, recent, job.today.year - 1, read_year, is_lenient=True)


def match_up(replies: list[Recorded]) -> Iterator[Recorded]:
    """A district's page may not name its city, whose own page lists it."""
    places = {code: Place("gotohui", city) for city, code in site_codes("gotohui").items()}
    replies = [replace(reply, code=PLACE_ID.findall(reply.path)[0]) for reply in replies]
    for reply in replies:
        with suppress(ValueError):
            page = soup_of(reply.text)
            place = places.get(reply.code) or saved_place("gotohui", _heading(page), None)
            if not place.district:
                places |= {each.code: each for each in _districts(replace(place, code=reply.code), page)}
    for reply in replies:
        known = places.get(reply.code)
        yield replace(reply, city=known.city, district=known.district) if known else reply


def read_saved(saved: Saved) -> list[Batch] | None:
    if not OWN_PAGE.search(saved.text):
        return None
    page = soup_of(saved.text)
    if saved.city and saved.district:
        place = Place("gotohui", saved.city, saved.district)
        place.require_in(_heading(page))
    else:
        place = saved_place("gotohui", _heading(page), saved.city)
    plausible, too_low = _plausible(place, _prices(page, None))
    return [place.batch(plausible, notes=(note_on(TOO_LOW, too_low),) if too_low else ())]


def _city_ids(job: Job, client: Client) -> dict[str, str]:
    """Ids that are neither known nor remembered from an earlier run are looked up province by province."""
    known = site_codes("gotohui")
    ids = {city: known.get(city) or job.last_stamp(f"gotohui/{city}/")[1] for city in job.cities}
    for province in PROVINCE_IDS:
        if all(ids.values()):
            break
        with suppress(MissingPageError):
            listed = client.read(f"/fjdata-{province}", _read_province)
            ids = {city: code or listed.get(city, "") for city, code in ids.items()}
    return ids


def _read_province(html: str) -> dict[str, str]:
    tables = soup_of(html).find_all("table")
    ids = {city_name(name): code for table in tables for name, code in links(table, PLACE_LINK)}
    if not ids:
        raise ValueError("it lists no cities")
    return ids


def _read_overview(place: Place, html: str) -> tuple[Prices, list[Place]]:
    page = soup_of(html)
    prices = _prices(page, None, may_lack_table=bool(place.district and OWN_PAGE.search(html)))
    place.require_in(_heading(page))
    if not place.district and not any(prices.values()):
        raise WrongReplyError(f"it has no prices for {place.name}")
    return prices, _districts(place, page)


def _districts(city: Place, page: BeautifulSoup) -> list[Place]:
    """The ranking is a table headed 区域, or else the one whose links are `housing-name`s."""
    headed = [table for table in page.find_all("table") if "区域" in text_of(table.find("tr"))]
    named = [link.parent for link in page.select("a.housing-name") if link.parent]
    by_header, by_class = (
        [link for tag in tags for link in links(tag, PLACE_LINK)] for tags in (headed, named)
    )
    return city.districts(by_header or by_class)


def _read_year(place: Place, year: int, has_figures: bool, html: str) -> Prices:
    """For a year before a place's figures, the site may send any page of its own."""
    page = soup_of(html)
    may_be_empty = not has_figures and bool(OWN_PAGE.search(html))
    prices = _prices(page, year, may_lack_table=may_be_empty)
    if may_be_empty and not any(month.startswith(str(year)) for _, month in prices):
        return {}
    place.require_in(_heading(page))
    require_year(prices, year)
    return prices


def _heading(page: BeautifulSoup) -> str:
    return f"{text_of(page.h1)} {text_of(page.title)}".strip()


def _prices(page: BeautifulSoup, asked_year: int | None, may_lack_table: bool = False) -> Prices:
    """The table of months, whose columns vary. Old year pages name the year only in their heading."""
    named = re.findall(r"20\d\d", _heading(page))
    year = named[0] if named and str(asked_year) not in named else asked_year
    for table in page.find_all("table"):
        rows = [[text_of(cell) for cell in row.find_all(["th", "td"])] for row in table.find_all("tr")]
        header = rows[0] if rows else []
        when = next((at for at, label in enumerate(header) if label in ("时间", "日期", "月份")), None)
        columns = {
            market: at
            for market, pattern in PRICE_HEADERS.items()
            for at, label in enumerate(header)
            if pattern.fullmatch(label)
        }
        if when is None or not columns:
            continue
        prices: Prices = {}
        for row in (row for row in rows[1:] if len(row) > 1):
            if len(row) != len(header):
                raise ValueError("a row of its table does not fit the header")
            month = month_in(f"{year}年{row[when]}" if len(row[when]) <= len("12月") else row[when])
            prices |= {(market, month): price_in(row[at]) for market, at in columns.items()}
        return prices
    if may_lack_table or "暂无数据" in page.get_text():
        return {}
    raise ValueError("it has no table of monthly prices")


def _batch(job: Job, place: Place, prices: Prices, *bookmarks: str) -> Batch:
    plausible, too_low = _plausible(place, prices)
    job.remark(TOO_LOW, *too_low)
    return place.batch(plausible, *bookmarks)


def _plausible(place: Place, prices: Prices) -> tuple[Prices, list[str]]:
    """The prices, and a description of each figure that is too low to be one."""
    low = {key: price for key, price in prices.items() if price and price < LOWEST_PRICE}
    described = [f"{price:g} yuan/m² for {place.name} {' '.join(key)}" for key, price in low.items()]
    return prices | dict.fromkeys(low), described
