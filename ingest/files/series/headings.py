"""Finds the place in a header. Its words become a place only on evidence.

The evidence is a known name, a column of names, or sibling columns that differ only in that word and hold
like figures. Words with none stay unexplained, which counts against the column being a house price.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress, pairwise

from ingest.files.layout.figures import Figures, Label
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly
from ingest.files.parsing.units import unit_in
from ingest.files.parsing.words import DESCRIPTION, is_price, market_in, measure_in, plain
from ingest.regions.districts import is_district
from ingest.regions.names import NATION, PROVINCES, Region, known_place, split_region

Header = tuple[str, ...]

# The prices of two places next to each other in rank differ by less than this factor.
LIKE_FIGURES = 4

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
    parsed = {header: _city_and_rest(header) for header in {label.header for label in figures.labels}}
    sizes = compress(zip(figures.labels, figures.sizes(), strict=True), could_be_prices)
    places = _listed_names(figures.labels) | _sibling_names({lab.header: size for lab, size in sizes}, parsed)
    headings = {}
    for header, (known, rest) in parsed.items():
        is_local = bool(rest) and _is_known(rest, known or city)
        name, unexplained = (rest, "") if is_local or rest in places else ("", rest)
        headings[header] = Heading(known, name, unexplained, is_known=is_local or bool(known))
    return [headings[label.header] for label in figures.labels]


def is_city(name: str) -> bool:
    return known_place(name) not in (None, NATION, *PROVINCES)


def _is_known(name: str, city: str | None) -> bool:
    return is_district(name, city) or bool(_PLACE_SUFFIX.search(name) and could_be_place(name))


def could_be_place(name: str) -> bool:
    return bool(name) and not any(pattern.search(plain(name)) for pattern in _NOT_NAMES)


def _city_and_rest(header: Header) -> Region:
    """What is left of 价格指数:北京:朝阳区 or 北京房价走势 without the words that describe a price."""
    names = [name for part in header for piece in _pieces(part) if (name := piece.strip(" -—/,·"))]
    for place, name in reversed(list(enumerate(names))):
        # In 北京:朝阳, the second name is no city.
        if (found := split_region(name)) and (place == 0 or not is_city(names[place - 1])):
            others = [*(other for other in names[:place] if not known_place(other)), *names[place + 1 :]]
            return (found[0] if found[1] else name), " ".join(filter(None, [found[1], *others]))
    return "", " ".join(names)


def _pieces(part: str) -> list[str]:
    if words.VALUE.fullmatch(plain(part)) or words.WHOLE.fullmatch(plain(part)):
        return []
    pieces = re.split(r"[:|()\[\]]", DESCRIPTION.sub("|", words.spelled_out(part)))
    describes = is_price(part) or market_in(part) or measure_in(part) or unit_in(part)
    # Mountain Home and 甲苑(南区) are names as they stand.
    return pieces if describes or not "".join(pieces).strip() else re.split("[:：]", part)


def _listed_names(labels: list[Label]) -> set[str]:
    names = {label.parts["name"] for label in labels if "name" in label.parts}
    plausible = (re.fullmatch(r"[A-Za-z]?\d*", name) or could_be_place(name) for name in names)
    return names if len(names) > 1 and mostly(plausible) else set()


def _sibling_names(sizes: dict[Header, float], parsed: dict[Header, Region]) -> set[str]:
    any_priced = any(is_price(" ".join(header)) for header in sizes)
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for header, size in sizes.items():
        known, rest = parsed[header]
        name, title = rest or known, " ".join(header)
        # Beside a column that is called a price, only its like are prices. 房价走势 is one word.
        unlike = (any_priced and not is_price(title)) or re.search(f"[价格]{re.escape(name)}", title)
        # In flat_price or 铜价格, the word says what is priced, not where.
        unlike = unlike or (is_price(title) and words.HOME_TYPE.search(name)) or title == f"{rest}价格"
        if name and size > 0 and not unlike and (not rest or could_be_place(rest)):
            shared = plain(title)
            for piece in plain(name).split():
                shared = shared.replace(piece, "", 1)
            families[" ".join(shared.split())][name] = size
    return {name for family in families.values() for name in _alike(family)}


def _alike(sizes: dict[str, float]) -> list[str]:
    """The names whose figures are of one order, if they are several and the majority."""
    ranked = sorted(sizes, key=sizes.__getitem__)
    runs = [ranked[:1]]
    for lower, higher in pairwise(ranked):
        if sizes[higher] > LIKE_FIGURES * sizes[lower]:
            runs.append([])
        runs[-1].append(higher)
    return next((run for run in runs if 2 * len(run) > max(len(sizes), 2)), [])
