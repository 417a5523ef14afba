"""What the listing sites share: places, and the batches of their prices."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import wraps

import pandas as pd

from ingest.batch import PRICE_COLUMNS, YUAN_PER_M2, Batch
from ingest.collection.job import Job
from ingest.collection.live import NotCoveredError
from ingest.collection.saved import UnnamedPlaceError
from ingest.http.pages import WrongReplyError
from ingest.regions.names import NATION, PROVINCES, city_name, district_name, split_region
from ingest.sources import SOURCES

NOT_DISTRICTS = ("市区", "全部", "不限", "其他")
FILLER = re.compile(r"\d{4}年?(?:\d{1,2}月份?)?|最新|今日|历史|历年|平均|楼市|住宅")
SUBJECT = re.compile(r"([一-鿿]{2,15}?)(?:二手|新房)?房{1,2}价")

# Yuan per square metre by market and month; None where the site shows the month without a figure.
Prices = dict[tuple[str, str], float | None]
Collect = Callable[[Job], Iterator[Batch]]


@dataclass(frozen=True)
class Place:
    source: str
    city: str
    district: str = ""
    # What the site calls the place in its addresses.
    code: str = ""

    @property
    def key(self) -> str:
        return f"{self.source}/{self.city}/{self.district}"

    @property
    def name(self) -> str:
        return f"{self.city} {self.district}".strip()

    def batch(self, prices: Prices, *bookmarks: str, notes: tuple[str, ...] = ()) -> Batch:
        rows = [
            (self.city, self.district, market, month, "price", value, YUAN_PER_M2)
            for (market, month), value in prices.items()
            if value is not None
        ]
        frame = pd.DataFrame(rows, columns=PRICE_COLUMNS)
        return Batch(
            self.source, "site", SOURCES[self.source].lag_days, frame, bookmarks=bookmarks, notes=notes
        )

    def districts(self, codes: Iterable[tuple[str, str]]) -> list["Place"]:
        """This city's districts among a page's links, given as names and codes."""
        names: dict[str, str] = {}
        for text, code in codes:
            if (name := text.removesuffix("房价")) not in (*NOT_DISTRICTS, self.city) and "周边" not in name:
                names.setdefault(name, code)
        by_code = {code: name for name, code in reversed(names.items())}
        # 宣化区 and 宣化县 keep their suffixes, or they would be one series.
        uses = Counter(map(district_name, by_code.values()))
        return [
            replace(self, district=name if uses[district_name(name)] > 1 else district_name(name), code=code)
            for code, name in reversed(by_code.items())
            if code != self.code
        ]

    def require_in(self, heading: str) -> None:
        if (self.district[:2] or self.city) not in heading:
            raise WrongReplyError(f"it is headed {heading[:40]!r}, so it is not about {self.name}")


def not_covered(source: str, name: str) -> Batch:
    return Place(source, name).batch({}, notes=(f"The site has no prices for {name}.",))


def must_give_prices(collect: Collect) -> Collect:
    """One place without prices is worth a note. None with any is a failure."""

    @wraps(collect)
    def checked(job: Job) -> Iterator[Batch]:
        is_empty = True
        for batch in collect(job):
            is_empty &= batch.prices.empty
            yield batch
        if is_empty and not job.failures:
            raise NotCoveredError(f"The site has no prices for {'、'.join(job.cities)}.")

    return checked


def require_year(prices: Prices, year: int) -> None:
    if others := sorted({month[:4] for _, month in prices} - {str(year)}):
        raise WrongReplyError(f"it is for {others[0]}, not {year}")


def stalest_first(job: Job, places: Iterable[Place]) -> list[Place]:
    """So that a site which blocks every run part-way still gives every place in turn."""
    return sorted(places, key=lambda place: job.last_stamp(place.key)[0])


def saved_place(source: str, heading: str, city: str | None) -> Place:
    """The place that a saved page is about, from its heading and the city that the user named."""
    subjects = SUBJECT.findall(FILLER.sub("", heading))
    if not subjects:
        raise ValueError("its heading names no place")
    subject = subjects[0]
    named, district = split_region(subject) or (None, subject)
    if not city:
        regions = filter(None, map(split_region, subjects))
        if not named or {place for place, _ in regions} - {NATION, *PROVINCES} != {named}:
            raise UnnamedPlaceError(f"{subject} may be a city or a district; name its city with --city")
        return Place(source, named, district_name(district))
    city = city_name(city)
    if city in (named, city_name(subject)):
        return Place(source, city, district_name(district) if named else "")
    if named and city not in heading:
        raise WrongReplyError(f"it is about {subject}, and nothing shows that to be in {city}")
    return Place(source, city, district_name(subject.split(city, 1)[-1].removeprefix("市")))
