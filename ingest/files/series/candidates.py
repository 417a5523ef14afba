"""Weighs each column's claim to be a house price, and keeps the best."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ingest.batch import INDEX
from ingest.files.hints import Hints, QuestionError
from ingest.files.layout.figures import Label
from ingest.files.parsing import words
from ingest.files.parsing.cells import some
from ingest.files.parsing.units import Unit
from ingest.files.parsing.words import is_no_price, is_price, market_in, measure_in, plain
from ingest.files.series.conversion import stated_unit
from ingest.files.series.headings import LIKE_FIGURES, Heading

# A column of 贷款利率 above this counts searches for the term.
_HIGHEST_RATE = 30
# Figures that nothing calls prices pass for them only from this size.
LEAST_UNNAMED_PRICE = 1000


@dataclass(frozen=True)
class Candidate:
    # Its place in the table's labels, and the mean of its figures.
    number: int
    size: float
    label: Label
    heading: Heading

    @cached_property
    def title(self) -> str:
        return plain(self.label.title)

    @cached_property
    def is_sure(self) -> bool:
        return words.is_sure_price(f"{self.title} {self.label.parts.get('unit', '')}")

    @cached_property
    def merit(self) -> int:
        """One point each for naming a price, for doing so beyond doubt, and for saying nothing else."""
        if is_no_price(f"{self.title} {self.label.parts.get('market', '')}"):
            return 0
        explained = not self.heading.unexplained and not words.TOTAL.fullmatch(self.title)
        return is_price(self.title) + self.is_sure + explained

    @property
    def has_price_unit(self) -> bool:
        unit = stated_unit(self.label, [])
        return bool(self.merit and unit) and (unit != Unit(INDEX) or "unit" in self.label.parts)

    @property
    def is_measured(self) -> bool:
        """Whether it is plainly a statistic, such as CPI or 销售面积."""
        is_rate = re.search(r"率(?![\u4e00-\u9fff])", self.title) and self.size < _HIGHEST_RATE
        return bool(is_rate or words.ECONOMIC.search(self.title) or words.SURE_PRICE.search(self.title))

    @property
    def prices_other_goods(self) -> bool:
        """Whether it may do so, as 铜价格 and copper_price do."""
        first_word = plain(self.heading.unexplained)
        return bool(first_word) and self.title.startswith(first_word) and not words.HOUSING.search(self.title)

    @property
    def is_keyword(self) -> bool:
        """Whether it reads like a search term about housing, such as 买房 or 房价走势."""
        topical = self.heading.unexplained and words.KEYWORD.search(self.title)
        return bool(topical) and not self.is_measured


def choose_prices(columns: list[Candidate], hints: Hints) -> set[int]:
    """The numbers of the best candidates, and of lesser ones that add a place, a market or a change."""
    best = max(column.merit for column in columns)
    titles = list(dict.fromkeys(column.label.title for column in columns))
    if not best:
        if hints.column or (len(titles) == 1 and not is_no_price(titles[0])):
            return {column.number for column in columns}
        raise QuestionError(f"It seems to hold no house prices: {some(titles)}.", price_answers(columns))
    leading = {column.title for column in columns if column.merit == best}
    leaders = [column for column in columns if column.merit and column.title in leading]
    if best == 1:
        leaders = [column for column in leaders if not column.heading.unexplained] or leaders
    among_keywords = any(column.is_keyword for column in columns)
    # 二手房 beside 房价 is as likely another keyword as another price.
    bare_market = best > 1 and any(market_in(c.title) and c.merit == 1 and not c.is_measured for c in columns)
    if (among_keywords or bare_market) and not any(column.is_sure for column in leaders):
        raise QuestionError(
            f"{leaders[0].label.title} could be a price, or a keyword like those beside it.",
            [*price_answers([c for c in columns if c.merit]), {"kind": "search"}],
        )
    lesser = [
        column
        for column in columns
        if column.title not in leading and _adds_to(leaders, column, among_keywords)
    ]
    return {column.number for column in (*leaders, *lesser)}


def price_answers(columns: list[Candidate]) -> list[dict[str, list[str]]]:
    """--price with each column that might be one, and its siblings of other places; the likeliest first."""
    ranked = sorted(columns, key=lambda column: (-bool(column.merit), -column.size))
    fit = [c for c in ranked if (c.merit or (c.size >= LEAST_UNNAMED_PRICE and not c.is_measured))]
    families: dict[str, dict[str, None]] = defaultdict(dict)
    for c in fit or [c for c in ranked if not c.is_measured]:
        if not (c.is_keyword or is_no_price(c.title)):
            families[c.title.replace(plain("".join(c.heading.place)), "")][c.label.title] = None
    return [{"price": list(titles)} for titles in families.values()] or [{"price": ["COLUMN"]}]


def _adds_to(leaders: list[Candidate], column: Candidate, among_keywords: bool) -> bool:
    if not column.merit or column.heading.unexplained:
        return False
    placed, market = any(column.heading.place), market_in(column.title)
    if measure_in(column.title):
        return placed or not any(leaders[0].heading.place)
    distinct = (placed or market) and not among_keywords if is_price(column.title) else placed and not market
    return bool(distinct) and any(
        1 / LIKE_FIGURES <= column.size / (c.size or 1) <= LIKE_FIGURES for c in leaders
    )
