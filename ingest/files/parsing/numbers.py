"""Reads numbers and their units as people write them: 1,234.5, 1.234,5, 66575元/㎡, 1.2万, (3.5), <1."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ingest.batch import INDEX
from ingest.files.hints import Decimal, QuestionError
from ingest.files.parsing.cells import Cells, folded
from ingest.files.parsing.words import plain

MISSING = re.compile(r"[-—–./*…\s]*|#?n/?a|n\.a\.|nan|null|none|无|暂无(?:数据)?|缺失")
_MULTIPLES = {"千": 1e3, "k": 1e3, "万": 1e4, "亿": 1e8, "万亿": 1e12, "10k ": 1e4, "thousand ": 1e3}

_AREA = (
    r"(?: ?[/每] ?| per | )"
    r"(?:(?P<metre>平方?米?|m\^?2|sq\.? ?m|square met(?:er|re))"
    r"|(?P<foot>平方?[英]?[尺呎]|呎|sq\.? ?ft|ft2|square foot))"
)
_MONEY = {
    "HKD": r"港[元币]|hk\$|hkd",
    "USD": r"美元|(?:us)?\$|usd|dollars?|zhvi",
    "EUR": r"欧元|€|eur",
    "GBP": r"英镑|£|gbp",
    "yuan": r"元|人民币|¥|yuan|rmb|cny|(?<=万)(?=/|\)|$)",
}
_CURRENCY = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _MONEY.items())
# A lone 元 inside a name such as 广元 or 三元区 is no unit.
_UNIT = re.compile(
    r"(?:(?P<multiple>千|万|10k |thousand )|(?<![a-z\u4e00-\u9fff])"
    rf"|(?<=[价格位])|(?=元/))(?:{_CURRENCY})(?:{_AREA})?(?![a-z\u4e00-\u9fff])"
)
_INDEX = re.compile(r"指数|index|idx|= ?100|定基|hpi")
# All that may stand beside a number in its cell, or alone in a row of units.
UNIT_ONLY = re.compile(
    rf"\(?(?P<multiple>万亿|[千万亿k])? ?(?:(?:{'|'.join(_MONEY.values())})"
    rf"(?:{_AREA})?|%|点|套|次|平方?米?|m2|sq ?m|sq ?ft|平?方?[尺呎]|坪|index|pct)?\)?"
)

_NUMBER = re.compile(
    r"(?:[单均总]价:? ?)?(?P<sign>[-+]?) ?(?P<before>[¥$€£]|(?:us|hk)\$|rmb|cny|usd|)? ?"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|\.\d+)(?P<exponent>e[-+]?\d+)? ?(?P<after>.*?)\*?"
)
_SIMPLE = re.compile(r"([0-9]+(\.[0-9][0-9]?)?)([^\d.,]*)")
_FORMS: dict[Decimal, re.Pattern[str]] = {
    "point": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.\d*)?"),
    "comma": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}


class Unit(NamedTuple):
    name: str
    scale: float = 1


@lru_cache(maxsize=10_000)
def unit_in(words: str) -> Unit | None:
    """The unit of price that a text states, if any."""
    if found := _UNIT.search(plain(words)):
        currency = next(name for name in _MONEY if found[name] is not None)
        name = currency + ("/m²" if found["metre"] else "/ft²" if found["foot"] else "")
        return Unit(name, _MULTIPLES.get(found["multiple"], 1))
    return Unit(INDEX) if _INDEX.search(plain(words)) else None


class _Written(NamedTuple):
    # The value under each decimal mark that the digits allow.
    values: dict[Decimal, float]
    unit: str = ""


@lru_cache(maxsize=100_000, typed=True)
def is_number(cell: object) -> bool:
    return bool(_read(cell).values)


def read_numbers(cells: Cells, separator: str, mark: Decimal | None) -> tuple[np.ndarray, ExtensionArray]:
    """Values, NaN where a cell holds none, and the units written beside them."""
    # Semicolons, and numbers kept as text in a workbook, are signs of a locale that writes 1.234 for 1234.
    doubtful = {";": ".,", "": "."}.get(separator, "")
    if cells.dtype != object or (mark != "comma" and not doubtful):
        with suppress(ValueError):
            return cells.astype(float), pd.Categorical([""]).repeat(len(cells))
    codes, different = pd.factorize(cells)
    written = [_read(cell) for cell in different]
    mark = mark or _decimal_mark(different, written, doubtful)
    values = np.array([cell.values.get(mark, next(iter(cell.values.values()), np.nan)) for cell in written])
    return values[codes], pd.Categorical([cell.unit for cell in written])[codes]


def _read(cell: object) -> _Written:
    if isinstance(cell, float):
        return _Written(dict.fromkeys(_FORMS, cell))
    # A million deals hold many numbers and few units, so each unit is worked out once.
    if (simple := _SIMPLE.fullmatch(str(cell))) and simple[1] != "1":
        one = _read_one(simple[3])
        marks = [mark for mark in one.values if mark == "point" or not simple[2]]
        return _Written({mark: round(float(simple[1]) * one.values[mark], 6) for mark in marks}, one.unit)
    words = re.sub(r"^\((.*)\)$|^[−–](.*)", r"-\1\2", folded(cell).replace("’", "'"))
    if words == "<1":  # Google Trends: above nothing, below one
        return _Written(dict.fromkeys(_FORMS, 0.5))
    number = _NUMBER.fullmatch(words)
    if not number or not (unit := UNIT_ONLY.fullmatch(number["after"])):
        return _Written({})
    values = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(digits := number["digits"]):
            bare = re.sub("[,' ]" if mark == "point" else "[.' ]", "", digits).replace(",", ".")
            value = float(number["sign"] + bare + (number["exponent"] or ""))
            values[mark] = round(value * _MULTIPLES[unit["multiple"]], 6) if unit["multiple"] else value
    return _Written(values, (number["before"] or "") + number["after"])


@lru_cache(maxsize=1000)
def _read_one(unit: str) -> _Written:
    return _read(f"1{unit}")


def _decimal_mark(cells: Cells, written: list[_Written], doubtful: str) -> Decimal:
    """The mark that the unambiguous cells show."""
    shown = {mark for cell in written if len(cell.values) == 1 for mark in cell.values}
    if len(shown) == 1:
        return shown.pop()
    for cell, reading in zip(cells, written, strict=True):
        if len(set(reading.values.values())) == 2 and (shown or set(doubtful) & set(folded(cell))):
            message = f"{cell} could be {reading.values['point']:g} or {reading.values['comma']:g}."
            raise QuestionError(message, [{"decimal": mark} for mark in _FORMS])
    return "point"
