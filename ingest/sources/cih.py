"""The China Index Academy (中指研究院): the last 12 months of sample averages for 100 cities."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from ingest.batch import Batch
from ingest.collection.job import Job
from ingest.collection.listings import Place, Prices, must_give_prices, not_covered, stalest_first
from ingest.collection.saved import Saved
from ingest.http.client import MissingPageError
from ingest.http.pages import WrongReplyError, month_in, price_in, title_of
from ingest.regions.names import city_name, pinyin

STATE = re.compile(r"window\.__INITIAL_STATE__\s*=\s*")
ADDRESSES = re.compile(r"/data/index/(?:esfHouse|newHouse|city/\w+)\.html")
# The market of each list, by its name in the address and in its own data.
LISTS = {"esfHouse": "resale", "newHouse": "new"}
TITLE_WORDS = {"二手": "resale", "新[建房]": "new"}
UNIT = "元/平方米"


class _Entry(BaseModel):
    date: str
    average: float | str | None
    city: str = ""
    unit: str = Field(alias="averageUnit", default=UNIT)


class _Data(BaseModel):
    type: str | None = None
    cities: list[_Entry] | None = Field(alias="cityIndexInfo", default=None)
    city: str | None = Field(alias="cityName", default=None)
    resale: list[_Entry] | None = Field(alias="esfHouseChartData", default=None)
    new: list[_Entry] | None = Field(alias="newHouseChartData", default=None)


class _State(BaseModel):
    data: _Data


@must_give_prices
def collect(job: Job) -> Iterator[Batch]:
    with job.visit("cih") as client:
        covered = set()
        for name, market in LISTS.items():
            for place, prices in client.read(f"/data/index/{name}.html", partial(_read_list, market)).items():
                if place.city in job.cities:
                    covered.add(place.city)
                    yield place.batch(prices)
        yield from (not_covered("cih", city) for city in job.cities if city not in covered)
        # A city's own page is named by its pinyin. Without it, the lists still add a month each month.
        for place in stalest_first(job, (Place("cih", city) for city in job.cities if city in covered)):
            with job.past_bad_page(), suppress(MissingPageError):
                path = f"/data/index/city/{pinyin(place.city)}.html"
                batch = client.read(path, partial(_read_city, place.city))
                yield replace(batch, bookmarks=(job.stamp(place.key),))


def read_saved(saved: Saved) -> list[Batch] | None:
    if not STATE.search(saved.text) or not re.search("cityIndexInfo|HouseChartData", saved.text):
        return None
    if (data := _data(saved.text)).resale or data.new:
        return [_read_city(saved.city and city_name(saved.city), saved.text)]
    market = _market_of(data, title_of(saved.text)) or saved.market
    if not market:
        raise ValueError("it does not say whether its homes are new or resale; say so with --market")
    return [place.batch(prices) for place, prices in _read_list(market, saved.text).items()]


def _market_of(data: _Data, title: str) -> str | None:
    if data.type in LISTS:
        return LISTS[data.type]
    if data.type or "租" in title:
        raise ValueError("its type or title is not that of a list of homes for sale")
    titled = [market for words, market in TITLE_WORDS.items() if re.search(words, title)]
    return titled[0] if len(titled) == 1 else None


def _data(html: str) -> _Data:
    if not (found := STATE.search(html)):
        raise ValueError("it has no data")
    return _State.model_validate(json.JSONDecoder().raw_decode(html, found.end())[0]).data


def _read_list(market: str, html: str) -> dict[Place, Prices]:
    data = _data(html)
    if data.type and LISTS.get(data.type) != market:
        raise WrongReplyError(f"it is not the list of {market} prices")
    entries = data.cities
    if not entries or not all(entry.city for entry in entries):
        raise WrongReplyError("it lists no cities")
    return {Place("cih", city_name(entry.city)): _prices(market, [entry]) for entry in entries}


def _read_city(asked: str | None, html: str) -> Batch:
    data = _data(html)
    if not data.city or not (data.resale or data.new):
        raise WrongReplyError("it has no city's prices")
    city = city_name(data.city)
    if asked and city != asked:
        raise WrongReplyError(f"it is about {city}, not {asked}")
    return Place("cih", city).batch(_prices("resale", data.resale or []) | _prices("new", data.new or []))


def _prices(market: str, entries: list[_Entry]) -> Prices:
    if any(entry.unit != UNIT for entry in entries):
        raise WrongReplyError(f"its figures are not in {UNIT}")
    return {(market, month_in(entry.date)): price_in(entry.average) for entry in entries}
