"""gotohui (聚汇数据): average new and second-hand prices of cities and districts."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

from bs4 import BeautifulSoup

from ingest.batch import Batch
from ingest.collection.job import Job
from ingest.collection.listings import (
    Place,
    Prices,
    must_give_prices,
    not_covered,
    past_years,
    require_year,
    saved_place,
    stalest_first,
)
from ingest.http.client import Client, MissingPageError
from ingest.http.pages import WrongReplyError, links, month_in, price_in, soup_of, text_of
from ingest.regions.cities import site_codes
from ingest.regions.names import city_name

PROVINCE_IDS = (2, *range(7, 33))
PLACE_LINK = r"fjdata-(\d+)"
# The site has shown new-home "prices" of a few hundred yuan.
LOWEST_PRICE = 1000
PRICE_HEADERS = {
    "resale": re.compile(r"二手房(均价|单价|价格)?([(（]?元/.*)?"),
    "new": re.compile(r"新房(均价|单价|价格)?([(（]?元/.*)?"),
}


@must_give_prices
def collect(job: Job) -> Iterator[Batch]:
    with closing(Client("gotohui", job.settings)) as client:
        ids = _city_ids(job, client)
        yield from (not_covered("gotohui", city) for city in job.cities if not ids.get(city))
        cities = [Place("gotohui", city, code=ids[city]) for city in job.cities if ids.get(city)]
        districts: list[Place] = []
        for city in stalest_first(job, cities):
            with job.past_bad_page():
                batch, found = client.read(f"/fjdata-{city.code}", partial(_read_overview, job, city))
                districts += found if job.settings.districts else []
                yield batch
        for district in stalest_first(job, districts):
            with job.past_bad_page(), suppress(MissingPageError):
                yield client.read(f"/fjdata-{district.code}", partial(_read_overview, job, district))[0]

        def read_year(place: Place, year: int) -> Batch:
            return client.read(f"/years/{place.code}/{year}/", partial(_read_year, place, year))

        yield from past_years(job, cities + districts, job.today.year - 1, read_year)


def read_saved(text: str, city: str | None) -> list[Batch] | None:
    if not re.search(r"gotohui|聚汇数据|fjdata-\d", text):
        return None
    page = soup_of(text)
    return [_batch(saved_place("gotohui", _heading(page), city), _prices(page, None))]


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


def _read_overview(job: Job, place: Place, html: str) -> tuple[Batch, list[Place]]:
    page = soup_of(html)
    prices = _prices(page, None)
    place.require_in(_heading(page))
    if not place.district and not any(prices.values()):
        raise WrongReplyError(f"it has no prices for {place.name}")
    rankings = [table for table in page.find_all("table") if "区域" in text_of(table.find("tr"))]
    codes = (link for table in rankings for link in links(table, PLACE_LINK))
    return _batch(place, prices, job.stamp(place.key, place.code)), place.districts(codes)


def _read_year(place: Place, year: int, html: str) -> Batch:
    page = soup_of(html)
    prices = _prices(page, year)
    place.require_in(_heading(page))
    require_year(prices, year)
    return _batch(place, prices)


def _heading(page: BeautifulSoup) -> str:
    return f"{text_of(page.h1)} {text_of(page.title)}".strip()


def _prices(page: BeautifulSoup, asked_year: int | None) -> Prices:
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
    if "暂无数据" in page.get_text():
        return {}
    raise ValueError("it has no table of monthly prices")


def _batch(place: Place, prices: Prices, *bookmarks: str) -> Batch:
    low = [key for key, price in prices.items() if price and price < LOWEST_PRICE]
    notes = tuple(
        f"Left out {prices[key]:g} yuan/m² for {place.name} {' '.join(key)}: too low to be a price."
        for key in low
    )
    return place.batch(prices | dict.fromkeys(low), *bookmarks, notes=notes)
