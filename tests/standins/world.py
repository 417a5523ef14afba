"""The seeded, simulated figures that every stand-in site publishes."""

import zlib
from datetime import date
from functools import cache

import numpy as np

from ingest.regions.cities import city_table
from ingest.sources import SOURCES

LARGEST = ("北京", "上海", "广州", "深圳", "天津", "重庆", "杭州", "成都", "南京", "武汉", "西安")
SURVEYED = list(dict.fromkeys([*LARGEST, *(name for name, city in city_table().items() if city.tier)]))
DISTRICTS = ("东湖区", "西山区", "南岸区", "北塘区", "中原区", "新城区")
FIRST_YEAR, LAST_YEAR = 2005, 2040
RELEASE_DAY = 15


def number(month):
    return (int(month[:4]) - FIRST_YEAR) * 12 + int(month[5:7]) - 1


def label(number):
    return f"{FIRST_YEAR + number // 12}-{number % 12 + 1:02d}"


@cache
def _levels(seed, *key):
    """A path with momentum, the same whatever the date, so that no figure moves by itself."""
    random = np.random.default_rng([seed, zlib.crc32(repr(key).encode())])
    shocks = random.normal(0.0003, 0.003, (LAST_YEAR - FIRST_YEAR) * 12)
    return np.exp(np.convolve(shocks, 0.75 ** np.arange(24))[: len(shocks)].cumsum())


class World:
    def __init__(self, cities, months, districts, today, seed):
        self.cities = SURVEYED[:cities]
        self.districts = list(DISTRICTS[:districts])
        self.today = today
        self.seed = seed
        first = label(self._now - months)
        self.first_month = dict.fromkeys(SOURCES, first)
        self._revised = {}

    @property
    def _now(self):
        return number(self.today.isoformat())

    def months(self, source):
        """What a source has published by today, oldest first."""
        if source in ("nbs", "eastmoney", "nbs_portal"):
            last = self._now - (1 if self.today.day >= RELEASE_DAY else 2)
        else:
            last = self._now - (1 if source == "cih" else 0)
        return [label(month) for month in range(number(self.first_month[source]), last + 1)]

    def revise(self, source, city, month, value, market="resale", district="", measure="mom", route=None):
        """Change a figure. For nbs, `route` limits that to "eastmoney" or "release". None blanks it."""
        if source != "nbs":
            self._revised[source, city, district, market, month] = value
            return
        for each in [route] if route else ["eastmoney", "release"]:
            self._revised[each, city, market, measure, month] = value

    def index(self, city, market, month, measure="mom", route="release"):
        levels, at = _levels(self.seed, city, market), number(month)
        value = round(float(100 * levels[at] / levels[at - (1 if measure == "mom" else 12)]), 1)
        return self._revised.get((route, city, market, measure, month), value)

    def price(self, source, city, month, market="resale", district=""):
        base = 20_000 + zlib.crc32(f"{source}{city}{district}{market}".encode()) % 30_000
        value = base * _levels(self.seed, city, market)[number(month)]
        if number(month) == self._now:
            value *= 1.01  # An unfinished month differs from its final figure.
        return self._revised.get((source, city, district, market, month), round(value))

    def indicator(self, name, month):
        return round(float(100 * _levels(self.seed, name)[number(month)]), 2)

    def searches(self, keyword, area, day: date):
        """A day's searches from computers and from phones."""
        level = 300 * _levels(self.seed, keyword, area)[number(day.isoformat())]
        return round(level) + day.day, round(2 * level) + day.weekday()
