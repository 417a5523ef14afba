"""Anjuke (安居客): average asking prices of second-hand homes, a page for each year."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ingest.batch import Batch
from ingest.collection.history import past_years
from ingest.collection.job import Job
from ingest.collection.listings import (
    Place,
    must_give_prices,
    not_covered,
    require_year,
    saved_place,
    stalest_first,
)
from ingest.collection.saved import Saved
from ingest.http.client import MissingPageError
from ingest.http.pages import WrongReplyError, add_months, title_of
from ingest.regions.cities import site_codes
from ingest.regions.names import city_name
from ingest.sources.anjuke.page import Page, read_page, read_slugs

ADDRESSES = re.compile(r"/(?:fangjia/\w+(?:/\w+)?|market)/?\?")
REVISABLE_MONTHS = 3


@must_give_prices
def collect(job: Job) -> Iterator[Batch]:
    recent_years = range(job.today.year, int(add_months(job.month, -REVISABLE_MONTHS)[:4]) - 1, -1)
    with job.visit("anjuke") as client:
        slugs = site_codes("anjuke")
        if not set(job.cities) <= set(slugs):
            with job.past_bad_page():
                slugs |= client.read("/fangjia/", read_slugs)
        yield from (not_covered("anjuke", city) for city in job.cities if city not in slugs)
        cities = [Place("anjuke", city, code=slugs[city]) for city in job.cities if city in slugs]
        districts: dict[Place, None] = {}
        recent: dict[Place, Batch] = {}

        def read_year(place: Place, year: int, has_figures: bool = False) -> Batch:
            path = f"/fangjia/{slugs[place.city]}{year}/" + (f"{place.code}/" if place.district else "")
            page = client.read(path, lambda html: _checked(read_page(html), place, year))
            if job.settings.districts and not place.district:
                districts.update(dict.fromkeys(place.districts(page.districts)))
            return place.batch(page.prices)

        def read_recent(places: list[Place]) -> Iterator[Batch]:
            for place in stalest_first(job, places):
                for year in recent_years:
                    with job.past_bad_page():
                        batch = place.batch({})
                        with suppress(MissingPageError):
                            batch = read_year(place, year)
                        recent[place] = batch
                        if batch.prices.empty:
                            batch = not_covered("anjuke", f"{place.name} in {year}")
                        yield replace(batch, bookmarks=(job.stamp(place.key),))

        yield from read_recent(cities)
        yield from read_recent(list(districts))
        yield from past_years(job, recent, recent_years[-1] - 1, read_year)


def read_saved(saved: Saved) -> list[Batch] | None:
    if "安居客" not in title_of(saved.text) and not re.search(
        "fjlist-box|listseo-item|yearAreaData|priceVOList", saved.text
    ):
        return None
    page, city = read_page(saved.text), saved.city
    if page.city and city and page.city != city_name(city):
        raise WrongReplyError(f"it is about {page.city}, not {city}")
    return [saved_place("anjuke", page.title or f"{page.city}房价", page.city or city).batch(page.prices)]


def _checked(page: Page, place: Place, year: int) -> Page:
    if page.city and page.city != place.city:
        raise WrongReplyError(f"it is about {page.city}, not {place.city}")
    if place.district or not page.city:
        place.require_in(page.title)
    require_year(page.prices, year)
    return page
