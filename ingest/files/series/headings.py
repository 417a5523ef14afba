"""Finds the place in a header. Its words become a place only on evidence.

The evidence is a known name, a column of names, or sibling columns that differ only in that word and hold
like figures. Words with none stay unexplained, which counts against the column being a house price.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress, pairwise

from ingest.files.layout.figures import Figures, Label
from ingest.files.layout.roles import PLACE_ROLES
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly
from ingest.files.parsing.units import unit_in
from ingest.files.parsing.words import DESCRIPTION, is_price, market_in, measure_in, plain
from ingest.regions.districts import is_district
from ingest.regions.names import NATION, PROVINCES, Region, known_place, split_region

Header = tuple[str, ...]

# The prices of two places next to each other in rank differ by less than this factor.
LIKE_FIGURES = 4

_BETWEEN_NAMES = re.compile(r"[:|()\[\]]|(?<=[^ -~])-|-(?=[^ -~])")
_PLACE_SUFFIX = re.compile(r"(?:(?<![学小])区|县|镇|街道|(?<![楼股上入房])市)$")
_NOT_NAMES = (words.NOT_PLACE, words.ECONOMIC, words.KEYWORD, words.NOT_PRICE)


@dataclass(frozen=True)
class Heading:
    # A known city or province; the place that other words name; and the words that nothing explains.
    city: str = ""
    name: str = ""
    unexplained: str = ""
    # Whether the place is known by name, and not only from the columns beside it.
    is_known: bool = False

    @property
    def place(self) -> Region:
        return (self.city, self.name) if self.city else (self.name, "")


def read_headings(figures: Figures, could_be_prices: list[bool], city: str | None) -> list[Heading]:
    """One for each label."""
    pieces = {header: _names_in(header) for header in {label.header for label in figures.labels}}
    shared = _shared_names(pieces)
    parsed = {
        header: _city_and_rest([n for n in names if n not in shared]) for header, names in pieces.items()
    }
    sizes = compress(zip(figures.labels, figures.sizes(), strict=True), could_be_prices)
    placed = any(role in label.parts for label in figures.labels for role in PLACE_ROLES)
    places = _listed_names(figures.labels) | _sibling_names(
        {lab.header: size for lab, size in sizes}, parsed, placed
    )
    headings = {}
    for header, (known, rest) in parsed.items():
        local = [name for name in rest if _is_known(name, known or city)]
        named = rest if " ".join(rest) in places else local
        unexplained = " ".join(name for name in rest if name not in named)
        headings[header] = Heading(known, " ".join(named), unexplained, is_known=bool(known or local))
    return [headings[label.header] for label in figures.labels]


def is_city(name: str) -> bool:
    return known_place(name) not in (None, NATION, *PROVINCES)


def _is_known(name: str, city: str | None) -> bool:
    return is_district(name, city) or bool(_PLACE_SUFFIX.search(name) and could_be_place(name))


def could_be_place(name: str) -> bool:
    return bool(name) and not any(pattern.search(plain(name)) for pattern in _NOT_NAMES)


def _names_in(header: Header) -> list[str]:
    """What is left of 价格指数:北京:朝阳区 or 北京房价走势 without the words that describe a price."""
    return [name for part in header for piece in _pieces(part) if (name := piece.strip(" -—/,·"))]


def _shared_names(pieces: dict[Header, list[str]]) -> set[str]:
    """A word that stands in every place's price header, such as a publisher's name, is part of no place."""
    priced = {header: names for header, names in pieces.items() if is_price(" ".join(header))}
    sure = [names for header, names in priced.items() if words.is_sure_price(" ".join(header))]
    lists = {tuple(names) for names in sure or priced.values() if len(names) > 1}
    shared = set.intersection(*map(set, lists)) if len(lists) > 1 else set()
    return {name for name in shared if not split_region(name) and not _is_known(name, None)}


def _city_and_rest(names: list[str]) -> tuple[str, list[str]]:
    for place, name in reversed(list(enumerate(names))):
        # In 北京:朝阳, the second name is no city.
        if (found := split_region(name)) and (place == 0 or not is_city(names[place - 1])):
            others = [*(other for other in names[:place] if not known_place(other)), *names[place + 1 :]]
            return (found[0] if found[1] else name), [*filter(None, [found[1], *others])]
    return "", names


def _pieces(part: str) -> list[str]:
    if words.VALUE.fullmatch(plain(part)) or words.WHOLE.fullmatch(plain(part)):
        return []
    pieces = _BETWEEN_NAMES.split(DESCRIPTION.sub("|", words.spelled_out(part)))
    describes = is_price(part) or market_in(part) or measure_in(part) or unit_in(part)
    # Mountain Home and 甲苑(南区) are names as they stand.
    return pieces if describes or not "".join(pieces).strip() else re.split("[:：]", part)


def _listed_names(labels: list[Label]) -> set[str]:
    names = {label.parts["name"] for label in labels if "name" in label.parts}
    plausible = (re.fullmatch(r"[A-Za-z]?\d*", name) or could_be_place(name) for name in names)
    return names if len(names) > 1 and mostly(plausible) and not any(map(is_price, names)) else set()


def _sibling_names(
    sizes: dict[Header, float], parsed: dict[Header, tuple[str, list[str]]], placed: bool
) -> set[str]:
    any_priced = any(is_price(" ".join(header)) for header in sizes)
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for header, size in sizes.items():
        known, rest = parsed[header][0], " ".join(parsed[header][1])
        name, title = rest or known, " ".join(header)
        # Beside a column that is called a price, only its like are prices. 房价走势 is one word.
        unlike = (any_priced and not is_price(title)) or re.search(f"[价格]{re.escape(name)}", title)
        # In flat_price or 铜价格, the word says what is priced, not where.
        priced_thing = (is_price(title) and words.HOME_TYPE.search(name)) or title == f"{rest}价格"
        if name and size > 0 and not (unlike or priced_thing) and (not rest or could_be_place(rest)):
            shared = plain(title)
            for piece in plain(name).split():
                shared = shared.replace(piece, "", 1)
            families[" ".join(shared.split())][name] = size
    # Where a column already names the places, headers mostly name other things.
    local = [its for its in families.values() if not placed or any(_is_known(name, None) for name in its)]
    return {name for family in local for name in _alike(family)}


def _alike(sizes: dict[str, float]) -> list[str]:
    """The names whose figures are of one order, if they are several and the majority."""
    ranked = sorted(sizes, key=sizes.__getitem__)
    runs = [ranked[:1]]
    for lower, higher in pairwise(ranked):
        if sizes[higher] > LIKE_FIGURES * sizes[lower]:
            runs.append([])
        runs[-1].append(higher)
    return next((run for run in runs if 2 * len(run) > max(len(sizes), 2)), [])
