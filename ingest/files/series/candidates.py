"""Reads each header: the place that it names, and its claim to be a house price.

Its words become a place only on evidence: a known name, a column of names, or sibling columns that differ
only in that word and hold like figures. Words with none stay unexplained, which counts against the claim.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ingest.files.layout.facets import PLACE_ROLES
from ingest.files.layout.figures import Label
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly
from ingest.files.parsing.numbers import unit_in
from ingest.files.parsing.words import is_no_price, is_price, market_in, measure_in, plain
from ingest.files.series.places import is_city
from ingest.regions.districts import is_district
from ingest.regions.names import known_place, split_region

Header = tuple[str, ...]

# The prices of two places next to each other in rank differ by less than this factor.
LIKE_FIGURES = 4
# Figures that nothing calls prices pass for them only from this size.
LEAST_UNNAMED_PRICE = 1000
# A column of 贷款利率 above this counts searches for the term.
_HIGHEST_RATE = 30

_BETWEEN_NAMES = re.compile(r"[:|()\[\]]|(?<=[^ -~])-|-(?=[^ -~])")
_PLACE_SUFFIX = re.compile(r"(?:(?<![学小])区|县|镇|街道|(?<![楼股上入房])市)$")
_NOT_NAMES = (words.NOT_PLACE, words.ECONOMIC, words.KEYWORD, words.NOT_PRICE)


@dataclass(eq=False)
class Candidate:
    label: Label
    # A known city or province; the place that other words name; and the words that nothing explains.
    city: str
    name: str
    unexplained: str
    # Whether the place is known by name, and not only from the columns beside it.
    is_known: bool

    @cached_property
    def title(self) -> str:
        return plain(self.label.title)

    @property
    def is_placed(self) -> bool:
        return bool(self.city or self.name)

    @property
    def is_sure(self) -> bool:
        return words.is_sure_price(f"{self.title} {self.label.parts.get('unit', '')}")

    @cached_property
    def merit(self) -> int:
        """One point each for naming a price, for doing so beyond doubt, and for saying nothing else."""
        if is_no_price(f"{self.title} {self.label.parts.get('market', '')}"):
            return 0
        explained = not self.unexplained and not words.TOTAL.fullmatch(self.title)
        return is_price(self.title) + self.is_sure + explained

    @property
    def is_measured(self) -> bool:
        """Whether it is plainly a statistic, such as CPI or 销售面积."""
        is_rate = re.search(r"率(?![\u4e00-\u9fff])", self.title) and self.label.size < _HIGHEST_RATE
        return bool(is_rate or words.ECONOMIC.search(self.title) or words.SURE_PRICE.search(self.title))

    @property
    def prices_other_goods(self) -> bool:
        """Whether it may do so, as 铜价格 and copper_price do."""
        first_word = plain(self.unexplained)
        return bool(first_word) and self.title.startswith(first_word) and not words.HOUSING.search(self.title)

    @property
    def is_keyword(self) -> bool:
        """Whether it reads like a search term about housing, such as 买房 or 房价走势."""
        return bool(self.unexplained and words.KEYWORD.search(self.title)) and not self.is_measured


def read_candidates(labels: list[Label], could_be_prices: list[Label], city: str | None) -> list[Candidate]:
    pieces = {header: _names_in(header) for header in {label.header for label in labels}}
    shared = _shared_names(pieces)
    parsed = {header: _city_and_rest([n for n in its if n not in shared]) for header, its in pieces.items()}
    placed = any(role in label.parts for label in labels for role in PLACE_ROLES)
    sizes = {label.header: label.size for label in could_be_prices}
    places = _listed_names(labels) | _sibling_names(sizes, parsed, placed)
    readings = {}
    for header, (known, rest) in parsed.items():
        local = [name for name in rest if _is_known(name, known or city)]
        named = rest if " ".join(rest) in places else local
        unexplained = " ".join(name for name in rest if name not in named)
        readings[header] = known, " ".join(named), unexplained, bool(known or local)
    return [Candidate(label, *readings[label.header]) for label in labels]


def could_be_place(name: str) -> bool:
    return bool(name) and not any(pattern.search(plain(name)) for pattern in _NOT_NAMES)


def _is_known(name: str, city: str | None) -> bool:
    return is_district(name, city) or bool(_PLACE_SUFFIX.search(name) and could_be_place(name))


def _names_in(header: Header) -> list[str]:
    """What is left of 价格指数:北京:朝阳区 or 北京房价走势 without the words that describe a price."""
    names = []
    for part in header:
        if not (words.VALUE.fullmatch(plain(part)) or words.WHOLE.fullmatch(plain(part))):
            pieces = _BETWEEN_NAMES.split(words.DESCRIPTION.sub("|", words.spelled_out(part)))
            describes = is_price(part) or market_in(part) or measure_in(part) or unit_in(part)
            # Mountain Home and 甲苑(南区) are names as they stand.
            names += pieces if describes or not "".join(pieces).strip() else re.split("[:：]", part)
    return [name for piece in names if (name := piece.strip(" -—/,·"))]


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
