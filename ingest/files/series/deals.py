"""Lists of single deals or listings, which give a month's price as the median per square metre."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.layout.headers import Facet
from ingest.files.layout.roles import PLACE_ROLES, combine
from ingest.files.layout.table import Table
from ingest.files.parsing import words
from ingest.files.parsing.cells import Floats, first, sample, some
from ingest.files.parsing.numbers import read_numbers, unit_beside
from ingest.files.parsing.units import Unit, unit_in
from ingest.files.parsing.words import market_in, plain, without_brackets
from ingest.files.questions import QuestionError

_AREA = re.compile(
    r"(?:建筑|房屋|房源|成交|产权|实用|套内|总)?面积.{0,4}|建面|平米数?"
    r"|(?:(?:total |gross )?(?:floor|living|building|built up|saleable|usable) ?)?(?:area|size)"
    r"(?: ?sq ?m| m2| ?sq ?ft)?"
    r"|square(?: (?:met|f).*)?|sq ?m|sq ?ft(?: living)?"
)
_FEATURE = re.compile(
    r"户型|楼层|朝向|装修|建成|房龄|年限|电梯|标题|地址|bed|bath|room|floor|address|title|storey|street"
)
_COUNT = re.compile(r"套数|[交售]量|宗数|volume|homes sold|(?:sales|transactions?|deals?) count")
_UNIT_PRICE = re.compile(r"单价|均价|unit price|price ?(?:per|/)|(?<![a-z])p?ps[mf]$")
_TOTAL_PRICE = re.compile(r"总价|总额|金额|total")
_SQUARE_METRES = {r"[尺呎]|ft|feet|foot": 0.09290304, "坪": 3.305785}

_ROWS_EXAMINED = 5000
# A larger area is a month's sales, not a home.
_LARGEST_HOME = 5000
# The median move between one row and the next, in logs, that no series of averages shows.
_JUMPY = 0.08
# A price with no unit is per m² within this range. Below it is a total in 万, above it a total in yuan.
_UNIT_PRICES = (2000, 200_000)
# Below this, it might as well be 万 per m².
_LEAST_TOTAL = 20


def lists_deals(table: Table, hints: Hints) -> bool:
    """Whether the rows describe single homes, and not a place's average."""
    captions = [plain(name) for name in (*table.headers, *(f.caption for f in table.by_date if not f.told))]
    prices = [column for column in _price_columns(table) if "指数" not in captions[column]]
    if (
        not prices
        or hints.frequency
        or hints.kind in ("search", "indicator")
        or any(map(_COUNT.search, captions))
    ):
        return False
    area = _area_column(table, hints)
    features = sum(bool(_FEATURE.search(caption)) for caption in captions)
    totals = area is not None and any(_holds_totals(table, column, area, hints) for column in prices)
    days = table.times.days[:_ROWS_EXAMINED]
    months = pd.factorize(days.astype("datetime64[M]"))[0]
    places = [
        Facet(facet.role, "", facet.cells[:_ROWS_EXAMINED])
        for facet in table.by_date
        if _divides_deals(facet) or (facet.role in ("locality", "name") and not (features or totals))
    ]
    crowded = len(days) > 1.5 * len(set(combine(places, months)))
    if area is not None and (crowded or features + totals >= 2):
        return True
    if len(set(days)) <= 1.5 * len(set(months)) or captions[prices[0]].endswith("房价"):
        return False
    # Several dates a month: deals, unless each place's figures move as gently as averages do.
    logs = pd.Series(np.log(_figures(table, prices[0], hints, _ROWS_EXAMINED).clip(min=1e-9)))
    jumpy = logs.groupby(combine(places, 0 * months)).diff().abs().median() > _JUMPY
    return bool(
        jumpy
        or any(
            re.search("单价|总价|小区|楼盘|unit price|total", name) or _FEATURE.search(name)
            for name in captions
        )
    )


def per_square_metre(table: Table, context: list[str], hints: Hints) -> Table:
    """The table with each deal's price per square metre as its only figure, and only its place and market."""
    if any(words.RENT.search(plain(line)) for line in context) and not hints.price:
        raise InputError("It seems to list rents, going by its title or name. If not, add --price COLUMN.")
    area = _area_column(table, hints)
    column, is_total = _price_column(table, area, hints)
    header = table.headers[column]
    prices, in_cells = _figures(table, column, hints), unit_beside(sample(table.values[:, column]))
    unit = first(unit_in, [hints.unit or "", in_cells, header]) or Unit("")
    if not unit.name and not is_total:
        unit = first(unit_in, table.titles) or unit
    # A cell that carries its own unit is already scaled.
    prices = prices * (1 if unit_in(in_cells) else unit.scale)
    name, notes = unit.name, []
    if not name and np.nanmedian(prices) < _LEAST_TOTAL:
        raise InputError(f"{header} could be in 万元 or 万元/㎡. Say which with --unit.")
    if is_total and area is not None:
        if not name and np.nanmedian(prices) < _UNIT_PRICES[1] / 10:
            prices, notes = prices * 1e4, [f"{header} is taken to be in 万 (--unit)."]
        areas = _figures(table, area, hints) * _square_metres(table, area)
        prices = (prices / np.where(areas > 0, areas, np.nan)).round(2)
        header = f"{header} / {table.headers[area]}"
    if name and "/" not in name:
        name += "/m²"
    if lacking := int(np.isnan(prices).sum()):
        notes.append(f"Left out {lacking:,} deal(s) with no usable {header}.")
    heading = np.array([f"price {market_in(header) or ''}".strip()], dtype=object)
    return replace(
        table,
        values=prices[:, None],
        lines=table.lines[:, :1],
        by_date=[facet for facet in table.by_date if _divides_deals(facet)],
        by_column=[Facet("header", "", heading), Facet("unit", "", np.array([name], dtype=object))],
        notes=[*table.notes, f"Each month's price is the {_average(hints)} of {header}.", *notes],
    )


def monthly_averages(
    series: pd.DataFrame, rows: pd.DataFrame, hints: Hints
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each district's and each whole city's series, and their rows with the count of deals as `samples`."""
    both = pd.concat([series, series.assign(district="")], ignore_index=True)
    own, whole = np.split(both.groupby(list(both), sort=False).ngroup().to_numpy(), 2)
    deals = rows[["series", "month", "value"]]
    in_districts = deals[(own != whole)[deals["series"]]]
    deals = pd.concat(
        [in_districts.assign(series=own[in_districts["series"]]), deals.assign(series=whole[deals["series"]])]
    )
    averages = deals.groupby(["series", "month"])["value"].agg(value=_average(hints), samples="size")
    return both.drop_duplicates(ignore_index=True), averages.reset_index()


def _average(hints: Hints) -> str:
    return "mean" if hints.duplicates == "mean" else "median"


def _divides_deals(facet: Facet) -> bool:
    return facet.role in (*PLACE_ROLES, "market", "year") and facet.role != "locality"


def _price_columns(table: Table) -> list[int]:
    priced = re.compile(r"价|金额|price|amount|元")
    return [
        n
        for n, header in enumerate(map(plain, table.headers))
        if priced.search(header) and not _is_other(header)
    ]


def _is_other(header: str) -> bool:
    return bool(words.NOT_PRICE.search(re.sub("总价|金额|面积", "价", header)) or words.measure_in(header))


def _area_column(table: Table, hints: Hints) -> int | None:
    """Of several, the gross floor area, on which Chinese prices are quoted."""
    found = [
        number
        for number, header in enumerate(table.headers)
        if _AREA.fullmatch(without_brackets(header))
        and "万" not in header
        and pd.Series(_figures(table, number, hints, _ROWS_EXAMINED)).median() < _LARGEST_HOME
    ]
    return min(found, key=lambda number: "套内" in table.headers[number], default=None)


def _price_column(table: Table, area: int | None, hints: Hints) -> tuple[int, bool]:
    """The column to use, and whether it holds totals. A price paid beats one asked, a unit price a total."""
    columns = _price_columns(table)
    if told := [*hints.price, *hints.column]:
        columns = [n for name in told for n in words.matching(name, [[header] for header in table.headers])]
    totals = {column: _holds_totals(table, column, area, hints) for column in columns}
    usable = [column for column in columns if not totals[column] or area is not None]
    if not usable:
        raise InputError(
            "Its deals need a column of prices per square metre, or of total prices and one of areas (面积). "
            f"Its figures are {some(table.headers, 20)}; --price names the prices."
        )

    def merit(column: int) -> tuple[bool, bool, bool]:
        header = plain(table.headers[column])
        asked = re.search("挂牌|参考|小区|评估|list|ask|community", header)
        return not asked, not totals[column], bool(re.search("单价|unit", header))

    best = [column for column in usable if merit(column) == max(map(merit, usable))]
    if len(best) > 1:
        names = [table.headers[column] for column in best]
        answers = [{"price": [name], "column": ()} for name in names]
        raise QuestionError(f"Several columns could be the price: {some(names)}.", answers)
    return best[0], totals[best[0]]


def _holds_totals(table: Table, column: int, area: int | None, hints: Hints) -> bool:
    header = plain(table.headers[column])
    unit = first(unit_in, [hints.unit or "", unit_beside(sample(table.values[:, column])), header])
    if (unit and "/" in unit.name) or _UNIT_PRICE.search(header):
        return False
    if _TOTAL_PRICE.search(header) or (area is not None and _square_metres(table, area) != 1):
        return True
    size = pd.Series(_figures(table, column, hints, _ROWS_EXAMINED)).median()
    return (
        bool(unit and (unit.name != "yuan" or unit.scale > 1)) or not _UNIT_PRICES[0] < size < _UNIT_PRICES[1]
    )


def _square_metres(table: Table, area: int) -> float:
    written = plain(f"{table.headers[area]} {unit_beside(sample(table.values[:, area]))}")
    return next((size for unit, size in _SQUARE_METRES.items() if re.search(unit, written)), 1)


def _figures(table: Table, column: int, hints: Hints, rows: int | None = None) -> Floats:
    return read_numbers(table.values[:rows, column], table.separator, hints.decimal)[0]
