"""Reads each header: the place that it names, and its claim to be a house price.

Its words become a place only on evidence: a known name, a column of names, or sibling columns that differ
only in that word and hold like figures. Words with none stay unexplained, which counts against the claim.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from ingest.files.hints import Hints
from ingest.files.layout.facets import PLACE_ROLES
from ingest.files.layout.figures import Figures, Label
from ingest.files.parsing import words
from ingest.files.parsing.cells import first, mostly
from ingest.files.parsing.numbers import unit_in
from ingest.files.parsing.words import is_no_price, is_price, market_in, measure_in, plain
from ingest.files.series.places import is_city
from ingest.regions.districts import is_district
from ingest.regions.names import known_place, split_region

Header = tuple[str, ...]

# The prices of two places next to each other in rank differ by less than this factor.
LIKE_FIGURES = 4
# Figures that nothing calls prices pass for them only from this size.
_LEAST_UNNAMED_PRICE = 1000
# A column of 贷款利率 above this counts searches for the term.
_HIGHEST_RATE = 30

_BETWEEN_NAMES = re.compile(r"[:|()\[\]]|(?<=[^ -~])-|-(?=[^ -~])")
_PLACE_SUFFIX = re.compile(r"(?:(?<![学小])区|县|镇|街道|(?<![楼股上入房])市)$")
_OF_ALL = re.compile("全市|全部|整体|平均|all|citywide|average|mean")
_OF_HOMES = re.compile("[房楼宅]|hous|home|propert")
_NOT_NAMES = (words.NOT_PLACE, words.ECONOMIC, words.KEYWORD, words.NOT_PRICE)


@dataclass(eq=False)
class Candidate:
    label: Label
    # A known city or province, and the header's other names.
    city: str
    others: list[str]
    # Those of them that are known as places, and whether the columns beside it make a place of them all.
    known: list[str]
    is_vouched_for: bool = False

    @property
    def name(self) -> str:
        return " ".join(self.others if self.is_vouched_for else self.known)

    @property
    def unexplained(self) -> str:
        return "" if self.is_vouched_for else " ".join(name for name in self.others if name not in self.known)

    @cached_property
    def title(self) -> str:
        return plain(self.label.title)

    @property
    def is_large(self) -> bool:
        return self.label.size >= _LEAST_UNNAMED_PRICE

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


def read_candidates(figures: Figures, could_be_prices: set[Label], hints: Hints) -> list[Candidate]:
    labels = figures.labels
    pieces = {header: _names_in(header) for header in {label.header for label in labels}}
    shared = _shared_names(pieces)
    columns = [
        _candidate(label, [n for n in pieces[label.header] if n not in shared], hints) for label in labels
    ]
    siblings = {column.label.header: column for column in columns if column.label in could_be_prices}
    places = _listed_names(labels) | _sibling_names(list(siblings.values()), figures, hints)
    return [replace(column, is_vouched_for=" ".join(column.others) in places) for column in columns]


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


def _candidate(label: Label, names: list[str], hints: Hints) -> Candidate:
    city = ""
    for place, name in reversed(list(enumerate(names))):
        # In 北京:朝阳, the second name is no city.
        if (found := split_region(name)) and (place == 0 or not is_city(names[place - 1])):
            others = [*(other for other in names[:place] if not known_place(other)), *names[place + 1 :]]
            city, names = found[0] if found[1] else name, [*filter(None, [found[1], *others])]
            break
    return Candidate(label, city, names, [name for name in names if _is_known(name, city or hints.city)])


def _listed_names(labels: list[Label]) -> set[str]:
    names = {label.parts["name"] for label in labels if "name" in label.parts}
    plausible = (re.fullmatch(r"[A-Za-z]?\d*", name) or could_be_place(name) for name in names)
    return names if len(names) > 1 and mostly(plausible) and not any(map(is_price, names)) else set()


def _sibling_names(columns: list[Candidate], figures: Figures, hints: Hints) -> set[str]:
    any_priced = any(is_price(" ".join(column.label.header)) for column in columns)
    families = defaultdict(list)
    for column in columns:
        rest, title = " ".join(column.others), " ".join(column.label.header)
        name = rest or column.city
        # Beside a column that is called a price, only its like are prices. 房价走势 is one word.
        unlike = (any_priced and not is_price(title)) or re.search(f"[价格]{re.escape(name)}", title)
        # In flat_price or 铜价格, the word says what is priced, not where.
        priced_thing = (is_price(title) and words.HOME_TYPE.search(name)) or title == f"{rest}价格"
        if (
            name
            and column.label.size > 0
            and not (unlike or priced_thing)
            and (not rest or could_be_place(rest))
        ):
            shared = plain(title)
            for piece in plain(name).split():
                shared = shared.replace(piece, "", 1)
            families[" ".join(shared.split())].append(column)
    # Where a column already names the places, headers mostly name other things.
    placed = any(role in label.parts for label in figures.labels for role in PLACE_ROLES)
    local = [its for its in families.values() if not placed or any(c.known for c in its)]
    in_units = hints.unit or first(unit_in, figures.context)
    runs = [run for run in map(_alike, local) if hints.price or not _are_other_things(run, columns, in_units)]
    return {" ".join(column.others) for run in runs for column in run}


def _alike(family: list[Candidate]) -> list[Candidate]:
    """Those whose figures are of one order, if they are several and the majority."""
    ranked = sorted(family, key=lambda column: column.label.size)
    runs = [ranked[:1]]
    for lower, higher in pairwise(ranked):
        if higher.label.size > LIKE_FIGURES * lower.label.size:
            runs.append([])
        runs[-1].append(higher)
    return next((run for run in runs if 2 * len(run) > max(len(family), 2)), [])


def _are_other_things(run: list[Candidate], columns: list[Candidate], general_unit: object) -> bool:
    """Whether the table shows unknown siblings to be keywords, statistics or goods, and not places."""
    if not run or mostly(column.city or column.known for column in run):
        return False
    low, high, title = run[0].label.size, run[-1].label.size, run[0].title
    unnamed = [c for c in columns if not (c.city or c.others or measure_in(c.title))]
    if not is_price(title):  # 地铁 and 招聘 beside 指数, or among CPI and 销售面积
        statistics = [c for c in columns if c.others and not could_be_place(" ".join(c.others))]
        return 2 * len(statistics) > len(run) or any(not _OF_ALL.search(c.title) for c in unnamed)
    # A city's price lies among those of its parts, and no home costs what wheat does.
    apart = [not low / 2 < c.label.size < high * 2 for c in unnamed if c.is_large]
    explained = general_unit or run[0].label.unit or measure_in(title) or _OF_HOMES.search(title)
    return mostly(apart) or (not run[-1].is_large and not explained)
