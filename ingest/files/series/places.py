"""Works out the city and district of each series."""

import re
from collections import defaultdict
from functools import cache

from ingest.errors import InputError
from ingest.files.layout.figures import Figures, Label
from ingest.files.parsing.cells import mostly, some
from ingest.files.parsing.words import DESCRIPTION, WHOLE, plain
from ingest.regions.names import (
    NATION,
    PROVINCES,
    SMALLER_NAMESAKES,
    Region,
    city_name,
    district_name,
    is_chinese,
    known_place,
    latin_key,
    split_region,
    tidy,
)


def labelled_place(label: Label) -> Region:
    """The city and district, as the labels of a series spell them."""
    city, region, district = (label.parts.get(role, "") for role in ("city", "region", "district"))
    if city and not district:
        district = region
    city = city or region or ("" if district else label.parts.get("province", ""))
    return city, "" if WHOLE.fullmatch(plain(district)) else district


def place_in(header: str) -> Region:
    """The place in a header such as 北京二手房均价, 价格指数:北京:朝阳区 or Chicago."""
    if known_place(header) or not DESCRIPTION.search(header):
        pieces = re.split(r"[:：]", header)
    else:
        pieces = re.split(
            r"[:：|]", DESCRIPTION.sub("|", re.sub(r"[(（](\w+)[)）]", _bracketed_place, header))
        )
    names = [name for piece in pieces if (name := piece.strip(" _-/,"))]
    for place, name in reversed(list(enumerate(names))):
        if split_region(name) and (place == 0 or not _is_city(names[place - 1])):
            return name, "".join(names[place + 1 :])
    return " ".join(names), ""


def _bracketed_place(found: re.Match[str]) -> str:
    return f"|{found[1]}|" if known_place(found[1]) else found[0]


def _is_city(name: str) -> bool:
    return known_place(name) not in (None, NATION, *PROVINCES)


def city_in(context: list[str]) -> str | None:
    """The one city that the titles, the sheet's name or the file's name begin a word with."""
    for line in context:
        pieces = re.findall(
            r"[a-z]+|[\u4e00-\u9fff]+", re.sub(r"\d+[年月日]|..(?:大学|银行|证券|路)", " ", plain(line))
        )
        starts = [piece[:n] for piece in pieces for n in ([len(piece)] if piece.isascii() else range(2, 6))]
        if len(cities := {city_name(start) for start in starts if _is_city(start)}) == 1:
            return cities.pop()
    return None


def settle_places(
    figures: Figures, written: list[Region], city: str | None, unnamed: str | None = None
) -> list[Region]:
    """Each series' place as stored. Series that name no city take `city`, the title's, or `unnamed`."""
    names = list(dict.fromkeys(name for name, _ in written if name))
    around = city or city_in(figures.context)
    labelled = any("city" in label.parts for label in figures.labels)
    strangers = [name for name in names if not split_region(name)]
    are_districts = not labelled and 2 * len(strangers) >= len(names) > 0
    if are_districts and not around and mostly(name.endswith(("区", "县")) for name in names):
        if not unnamed:
            raise InputError(f"It names districts ({some(names, 3)}) but not their city. Add --city NAME.")
        around = unnamed
    if are_districts and around and (city or any(map(is_chinese, strangers))):
        written = [_inside(around, name or district) for name, district in written]
    elif unknown := [name for name in strangers if is_chinese(name) and not labelled]:
        figures.notes.append(f"Taken as cities (--city names the city of districts): {some(unknown)}.")
    if around and not city and any(not name for name, _ in written) and not names:
        figures.notes.append(f"The city is {around}, going by the title or the file's name (--city).")
    fallback = city or ("" if names else around or unnamed or "")
    split = cache(_split)
    places = [split(name or fallback, district) for name, district in written]
    return _spell(figures, _add_states(figures.labels, places))


def _inside(city: str, name: str) -> Region:
    return (city, "") if city_name(name) == city_name(city) or WHOLE.fullmatch(plain(name)) else (city, name)


def _split(name: str, district: str) -> Region:
    found = None if district or known_place(name) else split_region(name)
    return found or (name, district)


def _add_states(labels: list[Label], places: list[Region]) -> list[Region]:
    """Portland in Oregon is not Portland in Maine."""
    states = defaultdict(set)
    for label, (city, _) in zip(labels, places, strict=True):
        if "province" in label.parts and not known_place(city):
            states[city].add(label.parts["province"])
    return [
        (f"{city}, {label.parts.get('province', '')}" if len(states[city]) > 1 else city, district)
        for label, (city, district) in zip(labels, places, strict=True)
    ]


def _spell(figures: Figures, places: list[Region]) -> list[Region]:
    cities = {name: city_name(name) for name in {city for city, _ in places}}
    # In a list of provinces, or beside 吉林市, 吉林 is the province.
    if (
        "吉林" in cities
        and "吉林省" not in cities
        and ("吉林市" in cities or mostly(c in PROVINCES for c in cities.values()))
    ):
        cities["吉林"] = "吉林省"
    for name, city in sorted(cities.items()):
        if namesake := SMALLER_NAMESAKES.get(latin_key(name)):
            figures.notes.append(f"{name} is read as {city}, not the smaller {namesake}.")
    foreign = [name for name, city in cities.items() if city and not is_chinese(city)]
    if foreign and any(map(is_chinese, cities.values())):
        figures.notes.append(
            f"Kept as written, since no one Chinese city has the name: {some(sorted(foreign))}."
        )

    districts = {name: district_name(name) for name in {district for _, district in places}}
    spellings = defaultdict(set)
    for city, district in set(places):
        spellings[cities[city], districts[district]].add(tidy(district))
    # 朝阳 and 朝阳区 are one district; 宣化, 宣化县 and 宣化市 may be three.
    apart = {
        key
        for key, names in spellings.items()
        if len(names) > 1 and names != {key[1], f"{key[1]}区"} and names != {key[1], f"{key[1]}新区"}
    }
    return [
        (
            cities[city],
            tidy(district) if (cities[city], districts[district]) in apart else districts[district],
        )
        for city, district in places
    ]
