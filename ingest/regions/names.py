"""One spelling for each city and district, and finding the region that a user means."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache

from ingest.errors import InputError
from ingest.regions.cities import NATION as NATION
from ingest.regions.cities import PROVINCES as PROVINCES
from ingest.regions.cities import city_table
from ingest.regions.readings import romanise

Region = tuple[str, str]

# Spellings that stand for a large city and a much smaller one. The large one is meant.
SMALLER_NAMESAKES = {"suzhou": "宿州", "fuzhou": "抚州"}

_OTHER_NAMES = {"中国": NATION, "china": NATION, "海南藏族自治州": "海南州", "海南州": "海南州"}
_HAN = re.compile(r"[\u3400-\u9fff]")
_CITY_SUFFIX = re.compile(r"(?<=..)(?:市|省|地区|盟)$")
_DISTRICT_SUFFIX = re.compile(r"(?<=..)(?:新区|区|县|市)$")
# Here the last character is part of a word, not a suffix.
_WHOLE_WORD = re.compile(r"(?:(?:开发|园|林|实验|试验|示范|风景|管理|保税|族|地|高新)区|自治县)$")
_ENGLISH_SUFFIX = re.compile(r"\s+(?:city|shi|province|district|qu|county)$", re.IGNORECASE)
_NEW_AREA = re.compile(r"\s+(?:new area|new district|xinqu)$", re.IGNORECASE)


def tidy(text: str) -> str:
    """A name without stray spaces and, if it is Chinese, without full-width forms or invisible marks."""
    if not is_chinese(text):
        return " ".join(unicodedata.normalize("NFC", text).split())
    visible = (c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return "".join("".join(visible).split())


def is_chinese(text: str) -> bool:
    return bool(_HAN.search(text))


def latin_key(text: str) -> str:
    """What `Xi'an`, `xi an` and `XIAN City` have in common."""
    return re.sub(r"[\s'’\-/·,_]", "", _ENGLISH_SUFFIX.sub("", text)).casefold()


def known_place(text: str) -> str | None:
    """The city, the province or 全国 that a text names, if it is one that we know."""
    name, places = tidy(text), _places()
    if found := places.get(name.casefold().replace(" ", "")) or places.get(latin_key(name)):
        return found
    if name.endswith(("自治州", "自治区", "自治县", "特别行政区")):
        return next((places[name[:n]] for n in range(len(name), 1, -1) if name[:n] in places), None)
    return places.get(_CITY_SUFFIX.sub("", name)) or places.get(name.removesuffix("州"))


def province_name(text: str) -> str | None:
    """广东省, 广东 and Guangdong are 广东; 北京市 is its own province. None if the text names no province."""
    place = known_place(text) or ""
    city = city_table().get(place)
    return place if place in PROVINCES or (city and city.province == place) else None


def city_name(text: str) -> str:
    """北 京, 北京市 and Beijing are 北京. Names from outside China pass through."""
    name = tidy(text)
    return known_place(name) or (
        name if name.endswith(("线城市", "中城市", "点城市", "个城市")) else _CITY_SUFFIX.sub("", name)
    )


def district_name(text: str) -> str:
    """朝阳区 is 朝阳. A county named after its city, such as 承德县, keeps its suffix."""
    name = tidy(text)
    stem = _DISTRICT_SUFFIX.sub("", name)
    if name == "高新":
        return "高新区"
    if _WHOLE_WORD.search(name) or (name.endswith("县") and stem in _places()):
        return name
    return stem


def split_region(text: str) -> Region | None:
    """The city and district in 北京市朝阳区, 北京/朝阳 or 广东省深圳市, if it starts with a known place."""
    name = tidy(text)
    if place := known_place(name):
        return place, ""
    for cut in range(len(name) - 1, 1, -1):
        rest = name[cut:].lstrip("/-·,_:")
        if len(rest) > 1 and _HAN.match(rest) and (place := known_place(name[:cut])):
            return split_region(rest) if place in PROVINCES or place == NATION else (place, rest)
    return None


def find_region(query: str, known: Collection[Region]) -> Region:
    """The one region that a query names: 成都, chengdu, 北京朝阳, "beijing chaoyang", 北京/朝阳区."""
    regions = sorted(set(known))
    name = tidy(query)
    matches = _by_name(name, regions) or (_by_pinyin_of if is_chinese(name) else _by_sound)(name, regions)
    if len(matches) == 1:
        return matches[0]
    if matches:
        choices = ", ".join(map(_label, matches))
        raise InputError(f"{query} could be any of these: {choices}. Name one of them.")
    nearest = _nearest(query, regions)
    advice = f" The nearest are: {', '.join(nearest)}." if nearest else ""
    raise InputError(f"No stored region is called {query}.{advice}")


def spellings(city: str, district: str = "") -> list[str]:
    """Every way to write a region in full, for a search: in lower case, and without spaces or marks."""
    cities, districts = [city], [district]
    if listed := city_table().get(city):
        cities += [f"{city}市", *filter(is_chinese, listed.other_names)]
    if is_chinese(district) and not district.endswith(("区", "县")):
        districts += [district + suffix for suffix in ("区", "新区", "县", "市")]
    written = [latin_key(whole + part) for whole in cities for part in districts]
    return list(dict.fromkeys([*written, *_full_sounds((city, district))]))


def with_cities(regions: Collection[Region]) -> set[Region]:
    """The regions and their cities, so that a city can be named when only its districts have prices."""
    return {*regions, *((city, "") for city, _ in regions)}


def _by_name(name: str, regions: list[Region]) -> list[Region]:
    if exact := [r for r in regions if name == f"{r[0]}/{r[1]}"]:
        return exact
    as_city = city_name(name)
    cities = [r for r in regions if not r[1] and r[0] == name] or [
        r for r in regions if not r[1] and r[0] == as_city
    ]
    if cities and name != as_city:
        if _HAN.search(name):
            return cities
        name = as_city
    # A district that bears its own city's name does not make that city ambiguous.
    others = [r for r in regions if r[1] and (r[0], "") not in cities]
    alone = _districts(name, others)
    if cities or alone:
        return cities + alone
    for cut in range(len(name) - 1, 0, -1):
        city = city_name(name[:cut].rstrip("/-·,_ "))
        if inside := _districts(name[cut:].lstrip("/-·,_ "), [r for r in others if r[0] == city]):
            return inside
    return [r for r in others if r[0] == as_city]


def _districts(name: str, regions: list[Region]) -> list[Region]:
    stem = district_name(name)
    exact = [r for r in regions if r[1] == name] if stem != name else []
    return (
        exact or [r for r in regions if r[1] == stem] or [r for r in regions if district_name(r[1]) == stem]
    )


def _by_sound(name: str, regions: list[Region]) -> list[Region]:
    key, as_district = latin_key(name), _district_sound(name)
    return [region for region in regions if (as_district if region[1] else key) in _sounds(region)]


def _by_pinyin_of(name: str, regions: list[Region]) -> list[Region]:
    """For 上海 浦东, where the file said Pudong. Chinese names that only sound alike stay apart."""
    readings = [(name[:cut].rstrip("/-·,_"), name[cut:].lstrip("/-·,_")) for cut in range(len(name) + 1)]
    return [
        (city, district)
        for city, district in regions
        if not is_chinese(district or city) or not is_chinese(city)
        if any(
            (not whole or _stands_for(city, city_name(whole))) and _stands_for(district, district_name(part))
            for whole, part in readings
        )
    ]


def _stands_for(stored: str, asked: str) -> bool:
    return stored == asked or (not is_chinese(stored) and _district_sound(stored) == pinyin(asked))


def _sounds(region: Region) -> list[str]:
    return _full_sounds(region) + ([_district_sound(region[1])] if region[1] else [])


def _full_sounds(region: Region) -> list[str]:
    city, district = region
    others = listed.other_names if (listed := city_table().get(city)) else ()
    sounds = [pinyin(city), *(name for name in others if not is_chinese(name))]
    return [sound + _district_sound(district) for sound in sounds]


def _district_sound(name: str) -> str:
    return pinyin(_NEW_AREA.sub("", name))


@cache
def pinyin(name: str) -> str:
    if not _HAN.search(name):
        return latin_key(name)
    if city := city_table().get(name):
        return city.pinyin
    return romanise(name)


def _nearest(query: str, regions: list[Region]) -> list[str]:
    by_spelling: dict[str, list[Region]] = {}
    for region in regions:
        for spelling in {"".join(region), region[1], *_sounds(region)} - {""}:
            by_spelling.setdefault(spelling, []).append(region)
    close = [
        *difflib.get_close_matches(pinyin(city_name(query)), by_spelling, n=3, cutoff=0.7),
        *difflib.get_close_matches(tidy(query), by_spelling, n=3, cutoff=0.5),
    ]
    return list(dict.fromkeys(_label(region) for spelling in close for region in by_spelling[spelling]))[:5]


def _label(region: Region) -> str:
    city, district = region
    if district:
        return f"{city}/{district}"
    # With its suffix, a city cannot be taken for a district of the same name.
    return f"{city}市" if city in city_table() else city


@cache
def _places() -> dict[str, str]:
    spellings = [
        (spelling, city.name)
        for city in city_table().values()
        for spelling in (city.name, city.pinyin, *city.other_names)
        if SMALLER_NAMESAKES.get(spelling) != city.name
    ]
    uses = Counter(spelling for spelling, _ in spellings)
    cities = {spelling: name for spelling, name in spellings if uses[spelling] == 1}
    provinces = {name: province for province, english in PROVINCES.items() for name in (province, english)}
    return {NATION: NATION, **_OTHER_NAMES, **provinces, **cities}
