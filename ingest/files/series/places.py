"""Works out the city and district of each series."""

import re
from collections import defaultdict
from collections.abc import Callable

from ingest.files.hints import QuestionError
from ingest.files.layout.figures import Figures, Label
from ingest.files.parsing.cells import mostly, some
from ingest.files.parsing.words import WHOLE, plain
from ingest.regions import names as regions
from ingest.regions.districts import city_around, is_district
from ingest.regions.names import PROVINCES, Region, city_name, is_chinese, known_place, split_region


def is_city(name: str) -> bool:
    return known_place(name) not in (None, regions.NATION, *PROVINCES)


def labelled_place(label: Label) -> Region:
    """The city and district, as the labels of a series spell them."""
    parts = {role: name for role, name in label.parts.items() if not WHOLE.fullmatch(plain(name))}
    city, region, district, locality, chosen, province = (
        parts.get(role, "") for role in ("city", "region", "district", "locality", "chosen", "province")
    )
    if "chosen" in label.parts:
        city = city or (region if known_place(region) else "")
        return (city, chosen) if city else (chosen or label.parts["chosen"], "")
    if city:
        return city, "/".join(filter(None, [district or region, locality]))
    inner = "/".join(filter(None, [district, locality]))
    # A Chinese district lies in a city that is not named here. An American county lies in its state.
    state = "" if inner and is_chinese(province) else "吉林省" if province == "吉林" else province
    return label.parts.get("region") or state, inner


def place_in(context: list[str], is_wanted: Callable[[str], object] = is_city) -> str | None:
    """The one city that the titles, the sheet's name or the file's name begin a word with."""
    for line in context:
        line = re.sub(r"\d+[年月日]|..(?:(?:交通|财经|师范|理工)?大学|银行|证券|路)", " ", plain(line))
        pieces = re.findall(r"[a-z]+|[\u4e00-\u9fff]+", re.sub(r"[\u4e00-\u9fff]{2,3}省", r" \g<0> ", line))
        starts = [piece[:n] for piece in pieces for n in ([len(piece)] if piece.isascii() else range(2, 6))]
        if len(cities := {city_name(start) for start in starts if is_wanted(start)}) == 1:
            return cities.pop()
    return None


def settle_places(
    figures: Figures, written: list[Region], city: str | None, unnamed: str | None = None
) -> list[Region]:
    """Each series' place as stored. Series that name no city take `city`, the title's, or `unnamed`."""
    names = list(dict.fromkeys(name for name, _ in written if name))
    around = city or place_in(figures.context)
    strangers = [name for name in names if not split_region(name)]
    labelled = any("city" in label.parts for label in figures.labels)
    # 朝阳 is a city, but beside 海淀 a district.
    owner = None if labelled or not strangers else city_around(names)
    if owner or (not labelled and 2 * len(strangers) >= len(names) > 0):
        around = around or (owner if owner in [*map(city_name, names)] else None)
        if not around and (owner or mostly(map(_is_local, names))):
            if not unnamed:
                message = f"It names districts ({some(names, 3)}) but not their city."
                raise QuestionError(message, [{"city": owner or "NAME"}])
            around = unnamed
        if around and (city or any(map(is_chinese, strangers))):
            written = [_inside(around, name, district) for name, district in written]
        elif unknown := [name for name in strangers if is_chinese(name)]:
            figures.notes.append(f"Taken as cities (--city names the city of districts): {some(unknown)}.")
    elif city and not labelled:
        written = [(city, name) if is_district(name, city) else (name, inner) for name, inner in written]
    if around and not city and not names:
        figures.notes.append(f"The city is {around}, going by the title or the file's name (--city).")
    fallback = city or ("" if names else around or unnamed or "")
    compound = {name: split_region(name) for name in {fallback, *dict(written)} if not known_place(name)}
    places = [(name or fallback, district) for name, district in written]
    places = [(name, inner) if inner else compound.get(name) or (name, "") for name, inner in places]
    return _spell(figures, _add_states(figures.labels, places))


def _is_local(name: str) -> bool:
    """Every Chinese city is known, so another name lies inside one, unless it is a county's or a group's."""
    if name.endswith(("区", "县")):
        return not name.endswith("地区")
    return is_chinese(name) and not is_district(name) and not re.search("[市部线国]$|^[华东西].$", name)


def _inside(city: str, name: str, district: str) -> Region:
    if (known := known_place(name)) and not is_district(known, city):
        return name, district
    outer = "" if city_name(name) == city_name(city) or WHOLE.fullmatch(plain(name)) else name
    return city, "/".join(filter(None, [outer, district]))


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
    provincial = "吉林市" in cities or mostly(city in PROVINCES for city in cities.values())
    if "吉林" in cities and "吉林省" not in cities and provincial:
        cities["吉林"] = "吉林省"
    for name, city in sorted(cities.items()):
        if namesake := regions.SMALLER_NAMESAKES.get(regions.latin_key(name)):
            figures.notes.append(f"{name} is read as {city}, not the smaller {namesake}.")
    foreign = [name for name, city in cities.items() if city and not is_chinese(city)]
    if foreign and any(map(is_chinese, cities.values())):
        figures.notes.append(f"Kept as written, as no one Chinese city is so named: {some(sorted(foreign))}.")

    districts = {name: regions.district_name(name) for name in {district for _, district in places}}
    if any("locality" in label.parts for label in figures.labels):
        districts |= {name: regions.tidy(name) for name in districts if name.endswith(("小区", "社区"))}
    spellings = defaultdict(set)
    for city, district in set(places):
        spellings[cities[city], districts[district]].add(regions.tidy(district))
    # 朝阳 and 朝阳区 are one district; 宣化, 宣化县 and 宣化市 may be three.
    stored: dict[Region, str] = {}
    for (city, stem), names in spellings.items():
        same = len(names) == 1 or names in ({stem, f"{stem}区"}, {stem, f"{stem}新区"})
        stored |= {(city, name): stem if same else name for name in names}
    return [(cities[city], stored[cities[city], regions.tidy(district)]) for city, district in places]
