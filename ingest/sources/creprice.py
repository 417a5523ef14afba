"""creprice (中国房价行情): the last 13 months of asking prices for cities and districts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from pydantic import BaseModel, Field

from ingest.batch import Batch
from ingest.collection.job import Job
from ingest.collection.listings import Place, must_give_prices, not_covered, stalest_first
from ingest.collection.saved import Recorded, Saved, UnnamedPlaceError
from ingest.http.pages import WrongReplyError, links, month_in, price_in, soup_of, text_of, title_of
from ingest.regions.cities import city_table, site_codes
from ingest.regions.names import city_name, district_name, split_region

ADDRESSES = re.compile(r"/(?:chartsdatanew|distrank2|citySel|(?:city|urban)/\w+|report/\w+/[\d-]+)\.html")
CITY_LINK = r"/city/(\w+)\.html"
WHOLE_CITY = "allsq1"
QUERY = {
    "proptype": 11, "flag": 1, "type": "forsale", "based": "price", "dtype": "line", "sinceyear": 1,
    "timeType": "month",
}  # fmt: skip
MARKETS = {"1": "resale", "3": "new"}


class _Point(BaseModel):
    month: str
    # Not `value`, which stands beside it and is the site's far lower valuation.
    data: float | str | None = None
    count: int | None = None


class _Chart(BaseModel):
    name: str = Field(alias="chartsName")
    unit: str
    flag: str | int = "1"
    rows: list[_Point]


class _Charts(BaseModel):
    is_allowed: bool = Field(alias="isAllow")
    data: list[_Chart] | str | dict[str, object] | None = Field(default=None, union_mode="left_to_right")


class _District(BaseModel):
    city: str = Field(alias="cityName")
    name: str = Field(alias="distName")
    price: float | None = Field(alias="unitPrice", default=None)
    count: int | None = Field(alias="priceCount", default=None)


class _Ranking(BaseModel):
    month: str
    rows: list[_District]


@must_give_prices
def collect(job: Job) -> Iterator[Batch]:
    with job.visit("creprice") as client:
        codes = client.read("/rank/citySel.html", _read_codes)
        yield from (not_covered("creprice", city) for city in job.cities if city not in codes)
        cities = [Place("creprice", city, code=codes[city]) for city in job.cities if city in codes]

        def read_charts(places: list[Place]) -> Iterator[Batch]:
            for place in stalest_first(job, places):
                query = {"city": codes[place.city], "district": place.code if place.district else WHOLE_CITY}
                with job.past_bad_page():
                    batch = client.read(
                        "/market/chartsdatanew.html", partial(_read_chart, place), query | QUERY
                    )
                    if batch.prices.empty:
                        batch = not_covered("creprice", place.name)
                    yield replace(batch, bookmarks=(job.stamp(place.key),))

        yield from read_charts(cities)
        districts: list[Place] = []
        for city in cities if job.settings.districts else ():
            with job.past_bad_page():
                districts += client.read(f"/city/{city.code}.html", partial(_read_districts, city))
        yield from read_charts(districts)


def match_up(replies: list[Recorded]) -> Iterator[Recorded]:
    """A chart names its place only by codes, which the links of the site's pages explain."""
    pages = [reply for reply in replies if re.search(r"citySel|/city/|/urban/", reply.path)]
    cities = {code: city for city, code in site_codes("creprice").items()}
    for page in pages:
        with suppress(ValueError):
            cities |= {code: city for city, code in _read_codes(page.text).items() if city in city_table()}
    places = {f"{code}/{WHOLE_CITY}": Place("creprice", city) for code, city in cities.items()}
    for page in pages:
        with suppress(ValueError, KeyError):
            code = PurePosixPath(page.path).stem
            districts = _read_districts(Place("creprice", cities[code], code=code), page.text)
            places |= {f"{code}/{district.code}": district for district in districts}
    for reply in replies:
        # Only the request tells shops from homes and, in a ranking, rents from prices.
        fixed = ("proptype", "timeType") if "chartsdatanew" in reply.path else ("proptype", "flag", "type")
        if reply in pages or any(reply.query.get(key) not in (None, str(QUERY[key])) for key in fixed):
            continue
        code = f"{reply.query.get('city')}/{reply.query.get('district')}"
        place = places.get(code)
        yield replace(reply, city=place.city, district=place.district) if place else replace(reply, code=code)


def read_saved(saved: Saved) -> list[Batch] | None:
    if '"chartsName"' in saved.text and '"isAllow"' in saved.text:
        return [_read_saved_chart(saved)]
    if '"distName"' in saved.text and '"unitPrice"' in saved.text:
        ranking = _Ranking.model_validate_json(saved.text)
        rows = {Place("creprice", city_name(row.city), district_name(row.name)): row for row in ranking.rows}
        points = {
            place: _Point(month=ranking.month, data=row.price, count=row.count) for place, row in rows.items()
        }
        return [_batch(place, "resale", [point]) for place, point in points.items()]
    if "房地产数据报告" in saved.text and "房价为" in saved.text:
        return [_read_report(saved.text)]
    if re.search("citySel|creprice|中国房价行情", saved.text) and saved.text.lstrip().startswith("<"):
        raise ValueError(
            "this page holds no series; save a monthly report, or the reply of chartsdatanew.html"
        )
    return None


def _read_codes(html: str) -> dict[str, str]:
    codes = {city_name(name): code for name, code in links(soup_of(html), CITY_LINK)}
    if not codes:
        raise ValueError("it lists no cities")
    return codes


def _read_districts(city: Place, html: str) -> list[Place]:
    found = city.districts(links(soup_of(html), rf"/district/(\w+)\.html\?city={city.code}\b"))
    if not found and city.city not in title_of(html):
        raise ValueError(f"it lists no districts of {city.city}")
    return found


def _read_chart(place: Place, text: str) -> Batch:
    charts = _Charts.model_validate_json(text)
    if not charts.is_allowed:
        raise WrongReplyError("the site keeps these figures for paying users")
    if charts.data and not isinstance(charts.data, list):
        raise ValueError("its data is no list of series")
    offered = next(
        (chart for chart in charts.data or () if isinstance(chart, _Chart) and chart.name == "供给"), None
    )
    if offered is None or not offered.rows:
        if place.district:
            return place.batch({})
        raise WrongReplyError(f"it has no asking prices for {place.name}")
    if offered.unit != "元/㎡" or str(offered.flag) not in MARKETS:
        raise WrongReplyError(
            f"it holds figures in {offered.unit[:20]} that are not prices of homes for sale"
        )
    return _batch(place, MARKETS[str(offered.flag)], offered.rows)


def _read_saved_chart(saved: Saved) -> Batch:
    text, city = saved.text, saved.city
    if '"price_bar"' in text:
        raise ValueError("it is a histogram of one month; save the reply for the line chart")
    if not city:
        raise UnnamedPlaceError("it does not name its place; name that with --city, as 泉州 or 泉州/丰泽")
    name, district = split_region(city) or (city_name(city), "")
    if isinstance(saved, Recorded) and saved.code and bool(district) == saved.code.endswith(WHOLE_CITY):
        raise ValueError("--city must name a city's chart as 泉州, and a district's as 泉州/丰泽")
    batch = _read_chart(Place("creprice", name, saved.district or district_name(district)), text)
    # Whenever the reply was saved, its last month was still running.
    running = max(map(month_in, re.findall(r'"month":\s*"([^"]*)"', text)), default="")
    return replace(batch, prices=batch.prices.assign(provisional=batch.prices["month"] == running))


def _read_report(html: str) -> Batch:
    page = soup_of(html)
    heading = text_of(page.h1)
    city = re.sub(r"\d{4}[年-]\d\d?月?份?|房地产数据报告|[()（）]", "", heading)
    price = re.search(rf"{re.escape(city.removesuffix('市'))}市?房价为([\d,.]+万?)元", text_of(page))
    if not city or not price:
        raise ValueError("it does not give its city's price")
    return Place("creprice", city_name(city)).batch({("resale", month_in(heading)): price_in(price[1])})


def _batch(place: Place, market: str, points: list[_Point]) -> Batch:
    batch = place.batch({(market, month_in(point.month)): price_in(point.data) for point in points})
    counts = {month_in(point.month): point.count for point in points}
    return replace(batch, prices=batch.prices.assign(samples=batch.prices["month"].map(counts)))
