"""Reads numbers as people write them: 1,234.5, 1.234,5, 66575元/㎡, 1.2万, (3.5), <1."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ingest.errors import InputError
from ingest.files.hints import Decimal
from ingest.files.parsing.cells import Cells, Floats, first, folded
from ingest.files.parsing.units import MULTIPLES, UNIT_ONLY

MISSING = re.compile(r"[-—–./*…\s]*|#?n/?a|n\.a\.|nan|null|none|无|暂无(?:数据)?|缺失")

_NUMBER = re.compile(
    r"(?:[单均总]价:? ?)?(?P<sign>[-+]?) ?(?P<before>[¥$€£]|(?:us|hk)\$|rmb|cny|usd|)? ?"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|\.\d+)(?P<exponent>e[-+]?\d+)? ?(?P<after>.*?)\*?"
)
_SIMPLE = re.compile(r"([0-9]+(\.[0-9][0-9]?)?)([^\d.,]*)")
_FORMS: dict[Decimal, re.Pattern[str]] = {
    "point": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.\d*)?"),
    "comma": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}


class _Written(NamedTuple):
    # The value under each decimal mark that the digits allow.
    values: dict[Decimal, float]
    unit: str = ""


@lru_cache(maxsize=100_000, typed=True)
def is_number(cell: object) -> bool:
    return bool(_read(cell).values)


def unit_beside(texts: list[str]) -> str:
    """The unit that the first of these numbers to carry one has."""
    return first(lambda words: _read(words).unit, texts) or ""


def read_numbers(cells: Cells, separator: str, mark: Decimal | None) -> tuple[Floats, Cells | None]:
    """Values, NaN where a cell holds none, and the units written beside them, if any are."""
    # Semicolons, and numbers kept as text in a workbook, are signs of a locale that writes 1.234 for 1234.
    doubtful = {";": ".,", "": "."}.get(separator, "")
    if cells.dtype != object or (mark != "comma" and not doubtful):
        with suppress(ValueError):
            return cells.astype(float), None
    codes, different = pd.factorize(cells)
    written = [_read(cell) for cell in different]
    mark = mark or _decimal_mark(different, written, doubtful)
    values = np.array([cell.values.get(mark, next(iter(cell.values.values()), np.nan)) for cell in written])
    units = np.array([cell.unit for cell in written], dtype=object)
    return values[codes], units[codes] if any(units) else None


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
            bare = re.sub(
                r"[^\d.]", "", digits if mark == "point" else digits.replace(".", "").replace(",", ".")
            )
            value = float(number["sign"] + bare + (number["exponent"] or ""))
            values[mark] = round(value * MULTIPLES[unit["multiple"]], 6) if unit["multiple"] else value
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
            raise InputError(
                f"{cell} could be {reading.values['point']:g} or {reading.values['comma']:g}. "
                "Name the decimal mark with --decimal point or --decimal comma."
            )
    return "point"
