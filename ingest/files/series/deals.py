"""Lists of single deals or listings, which give a month's price as the median per square metre."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ingest.errors import InputError
from ingest.files.hints import Hints, QuestionError
from ingest.files.layout.facets import PLACE_ROLES, Facet, combine
from ingest.files.layout.figures import Figures
from ingest.files.layout.table import Table
from ingest.files.parsing import words
from ingest.files.parsing.cells import first, some
from ingest.files.parsing.numbers import Unit, read_numbers, unit_in

_AREA = re.compile(
    r"(?:建筑|房屋|房源|成交|产权|实用|套内|总)?面积[^万]{0,4}|建面|平米数?"
    r"|square(?: (?:met|f).*)?|sq ?m|sq ?ft(?: living)?"
    r"|(?:(?:total |gross )?(?:floor|living|building|usable) ?)?(?:area|size)(?: ?sq ?m| m2| ?sq ?ft)?"
)
_FEATURE = re.compile(
    r"户型|楼层|朝向|装修|建成|房龄|年限|电梯|标题|地址|bed|bath|room|floor|address|title|storey"
)
_COUNT = re.compile(r"套数|[交售]量|宗数|volume|homes sold|(?:sales|transactions?|deals?) count")
_PER_AREA = re.compile(r"单价|均价|unit price|price ?(?:per|/)|(?<![a-z])p?ps[mf]$")
_TOTAL = re.compile(r"总价|总额|金额|total")
_NOT_PAID = re.compile(r"挂牌|参考|小区|评估|list|ask|community")
_SQUARE_METRES = {r"[尺呎]|ft|feet|foot": 0.09290304, "坪": 3.305785}
_KEPT_ROLES = {*PLACE_ROLES, "market", "year"} - {"locality"}

_ROWS_EXAMINED = 5000
# A larger area is a month's sales, not a home.
_LARGEST_HOME = 5000
# The median move between one row and the next, in logs, that no series of averages shows.
_JUMPY = 0.08
# A price with no unit is per m² in this range, a total in 万 below it and a total in yuan above it.
_UNIT_PRICES = (2000, 200_000)
# Below this, it might as well be 万 per m².
_LEAST_TOTAL = 20


@dataclass(frozen=True)
class _Column:
    number: int
    header: str
    # The first figures, and the unit that is written in the cells.
    head: pd.Series
    cell_unit: str
    unit: Unit

    def square_metres(self) -> float:
        written = words.plain(f"{self.header} {self.cell_unit}")
        return next((size for unit, size in _SQUARE_METRES.items() if re.search(unit, written)), 1)

    def holds_totals(self, area: "_Column | None") -> bool:
        if "/" in self.unit.name or _PER_AREA.search(words.plain(self.header)):
            return False
        foreign = self.unit not in (Unit(""), Unit("yuan")) or (area and area.square_metres() != 1)
        per_area = _UNIT_PRICES[0] < self.head.median() < _UNIT_PRICES[1]
        return bool(_TOTAL.search(words.plain(self.header)) or foreign or not per_area)


def lists_deals(table: Table, hints: Hints) -> bool:
    """Whether the rows describe single homes, and not a place's average."""
    captions = [words.plain(name) for name in (*table.headers, *(f.caption for f in table.by_date))]
    if hints.frequency or hints.kind in ("search", "indicator") or any(map(_COUNT.search, captions)):
        return False
    prices, area = _find_columns(table, [], hints)
    if not prices:
        return False
    features = sum(bool(_FEATURE.search(caption)) for caption in captions)
    features += bool(area and any(column.holds_totals(area) for column in prices))
    # An estate's name tells series apart, unless other columns describe its single homes.
    roles = _KEPT_ROLES if features else {*_KEPT_ROLES, "locality", "name"}
    places = [Facet(None, "", facet.cells[:_ROWS_EXAMINED]) for facet in table.by_date if facet.role in roles]
    days = table.times.days[:_ROWS_EXAMINED]
    months = pd.factorize(days.astype("datetime64[M]"))[0]
    if area and (features >= 2 or len(days) > 1.5 * len(set(combine(places, months)))):
        return True
    if len(set(days)) <= 1.5 * len(set(months)) or prices[0].header.endswith("房价"):
        return False
    moves = prices[0].head.clip(lower=1).map(np.log).groupby(combine(places, 0 * months)).diff().abs()
    of_homes = features or re.search("单价|总价|小区|楼盘|unit price", " ".join(captions))
    return bool(of_homes or moves.median() > _JUMPY)


def per_square_metre(table: Table, hints: Hints) -> tuple[Table, Hints]:
    """Only each deal's place, market and price per square metre, and the hints that hold for such a table."""
    if not hints.deals and hints.duplicates != "mean":
        raise QuestionError("Its rows are single deals or listings, not a series.", [{"deals": True}])
    if any(words.RENT.search(words.plain(line)) for line in table.context) and not hints.price:
        raise InputError("It seems to list rents, going by its title or name. If not, add --price COLUMN.")
    candidates, area = _find_columns(table, [*hints.price, *hints.column], hints)
    column = _best_price(candidates, area)
    what, unit, notes = column.header, column.unit, table.notes
    if not unit.name and column.head.median() < _LEAST_TOTAL:
        raise InputError(f"{what} could be in 万元 or 万元/㎡. Say which with --unit.")
    # A cell that carries its own unit is already scaled.
    prices = read_numbers(table.values[:, column.number], table.separator, hints.decimal)[0]
    prices = prices * (1 if unit_in(column.cell_unit) else unit.scale)
    if area and column.holds_totals(area):
        if not unit.name and column.head.median() < _UNIT_PRICES[1] / 10:
            prices, notes = prices * 1e4, [*notes, f"{what} is taken to be in 万 (--unit)."]
        areas = read_numbers(table.values[:, area.number], table.separator, hints.decimal)[0]
        prices = (prices / np.where(areas > 0, areas * area.square_metres(), np.nan)).round(2)
        what = f"{what} / {area.header}"
    notes.append(f"Each month's price is the {hints.average} of {what}.")
    if lacking := int(np.isnan(prices).sum()):
        notes.append(f"Left out {lacking:,} deal(s) with no usable {what}.")
    per_area = f"{unit.name}/m²" if unit.name and "/" not in unit.name else unit.name
    labels = {"header": "price", "market": words.market_in(what) or "", "unit": per_area}
    by_column = [Facet(role, "", np.array([label], dtype=object)) for role, label in labels.items()]
    by_date = [facet for facet in table.by_date if facet.role in _KEPT_ROLES]
    table = replace(table, values=prices[:, None], by_date=by_date, by_column=by_column, notes=notes)
    kept = {name: getattr(hints, name) for name in ("source", "city", "market", "duplicates", "lag_days")}
    return table, Hints(**kept, deals=True, price="price", measure="price")


def average_deals(figures: Figures, hints: Hints) -> Figures:
    """Each district's and each whole city's prices, with the count of deals as `samples`."""
    deals, months = figures.rows, figures.rows["month"]
    both = pd.concat([figures.series, figures.series.assign(district="")], ignore_index=True)
    groups = both.groupby(["city", "district", "market"], sort=False)
    averages = [
        deals["value"].groupby([numbers[deals["label"]], months]).agg(value=hints.average, samples="size")
        for numbers in np.split(groups.ngroup().to_numpy(), 2)
    ]
    rows = pd.concat(averages).rename_axis(["label", "month"]).reset_index()
    return replace(figures, rows=rows.drop_duplicates(["label", "month"], keep="last"), series=groups.head(1))


def _find_columns(table: Table, told: list[str], hints: Hints) -> tuple[list[_Column], _Column | None]:
    """The columns of prices, and that of gross floor areas, on which Chinese prices are quoted."""

    def examine(number: int) -> _Column:
        head, units = read_numbers(table.values[:_ROWS_EXAMINED, number], table.separator, hints.decimal)
        header, cell_unit = table.headers[number], next(filter(None, units.unique()), "")
        unit = first(unit_in, [hints.unit or "", cell_unit, header]) or Unit("")
        return _Column(number, header, pd.Series(head), cell_unit, unit)

    prices = list(words.matching(told, [[header] for header in table.headers]))
    prices = prices or [n for n, header in enumerate(table.headers) if words.is_home_price(header)]
    sizes = [examine(n) for n, h in enumerate(table.headers) if _AREA.fullmatch(words.without_brackets(h))]
    areas = [area for area in sizes if area.head.median() < _LARGEST_HOME and "万" not in area.header]
    return list(map(examine, prices)), min(areas, key=lambda area: "套内" in area.header, default=None)


def _best_price(columns: list[_Column], area: _Column | None) -> _Column:
    """A price paid beats one asked, and a unit price beats a total."""
    merits = {
        column.header: (not _NOT_PAID.search(words.plain(column.header)), not total, "单价" in column.header)
        for column in columns
        if not (total := column.holds_totals(area)) or area
    }
    best = [column for column in columns if merits and merits.get(column.header) == max(merits.values())]
    if not best:
        raise InputError(
            "Deals need a price per square metre, or a total price and an area (面积), in each row."
        )
    if len(names := [column.header for column in best]) > 1:
        answers = [{"price": [name], "column": ()} for name in names]
        raise QuestionError(f"Several columns could be the price: {some(names)}.", answers)
    return best[0]
