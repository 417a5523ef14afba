"""The districts and counties of each city, read from districts.txt: evidence that a word names a place."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache
from importlib.resources import files

from ingest.regions.names import city_name, district_name


def is_district(name: str, city: str | None = None) -> bool:
    """Whether the city, or else any city, has a district of this name."""
    cities = _cities_by_district().get(district_name(name), ())
    return city_name(city) in cities if city else bool(cities)


def city_around(names: Collection[str]) -> str | None:
    """The city that has several of these names, and most of them, as its districts."""
    votes = Counter(city for name in names for city in _cities_by_district().get(district_name(name), ()))
    return next((city for city, count in votes.most_common(1) if 2 * count > max(len(names), 2)), None)


@cache
def _cities_by_district() -> dict[str, list[str]]:
    cities = defaultdict(list)
    lines = files("ingest.regions").joinpath("districts.txt").read_text(encoding="utf-8").splitlines()
    for city, *districts in (line.split() for line in lines if not line.startswith("#")):
        for district in districts:
            cities[district].append(city)
    return dict(cities)
