"""Reads dates as people write them, one axis at a time, so that its cells explain each other."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ingest.errors import InputError
from ingest.files.hints import DateOrder
from ingest.files.parsing.cells import Cells, Ints, distinct, folded

Span = Literal["day", "month", "quarter", "year"]
# Stands in where a cell names a month and the year is written elsewhere.
NO_YEAR = 4

_ENGLISH = "january february march april may june july august september october november december"
_CHINESE = "一 二 三 四 五 六 七 八 九 十 十一 十二"
_MONTHS = {
    **{name[:cut]: n for n, name in enumerate(_ENGLISH.split(), 1) for cut in (3, 4, 9)},
    **{name: n for n, name in enumerate(_CHINESE.split(), 1)},
}
_PARTS = {
    "Y": r"(?P<y>(?:19|20)\d\d)",
    "Z": r"(?P<y>\d\d)",
    "M": r"(?P<m>\d\d?|[一二三四五六七八九十]{1,2})",
    "N": r"(?P<m>[a-z]{3,9})\.?",
    "D": r"(?P<d>\d\d?)(?:st|nd|rd|th)?",
    "Q": r"(?P<q>[1-4一二三四])",
    "_": r" ?[-/._, ] ?",
}
# In these patterns, each key of `_PARTS` stands for its part of a date.
_FORMS = [
    re.compile("".join(_PARTS.get(letter, letter) for letter in form))
    for form in (
        r"Y_M(?:_D|月份?)?", r"Y ?年 ?M ?(?:月份?末? ?(?:D ?[日号]?)?)?",
        r"Z年M月份?", r"Y年1[-~—至]M月份?", r"Y-?mM", r"M_Y",
        r"Y(?=\d\d(?:\d\d)?$)M(?:D)?", r"N(?:_)?Y", r"N(?:_| ')?Z",
        r"Y_N(?:_D)?", r"Z_N", r"D_N_Y", r"D_N_Z", r"N_D_Y",
        r"Y(?:_)?qQ", r"qQ(?:_)?Y", r"Y年?第?Q季度?", r"Y(?:年度?)?", r"M ?月份?", r"N", r"qQ", r"第?Q季度",
    )
]  # fmt: skip
_THREE_NUMBERS = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d\d|\d{4})")
# A time of day, the end of a range, or a mark such as (p).
_TAIL = re.compile(
    r"[ t]\d\d?:\d\d.*|t\d{6}z?| ?(?:成交|发布|房价)|(?:~| - | to |至)\s*\d{4}.*|\s*\(.*\)|\*+$"
)
# Taiwan counts its years from 1912.
_MINGUO = re.compile(r"^(?:民国 ?(\d{2,3})|(1[0-3]\d))(?= ?年|/\d)")
_CLOCK = re.compile(r"(?<=\d)[ T]\d\d:\d\d.*")
_DECIMAL_MONTH = re.compile(r"\d{4}\.(\d\d?)")


class Moment(NamedTuple):
    start: date
    span: Span


class Times(NamedTuple):
    # The first day of each cell's period; NaT where the cell holds none.
    days: NDArray[np.datetime64]
    # The finest that occurs.
    span: Span
    # Whether they are months whose year is written elsewhere.
    lack_years: bool
    notes: list[str]


@lru_cache(maxsize=100_000)
def moment(words: str, order: DateOrder | None = None) -> Moment | None:
    """What one cell says. Without an order, 01/02/2024 takes the first that fits."""
    words = _MINGUO.sub(lambda year: str(int(year[1] or year[2]) + 1911), _TAIL.sub("", folded(words)))
    if numbers := _THREE_NUMBERS.fullmatch(words):
        orders = [order] if order else get_args(DateOrder)
        readings = (_build(**dict(zip(each, numbers.groups(), strict=True))) for each in orders)
        return next(filter(None, readings), None)
    if re.fullmatch(r"[2-5]\d{4}(?:\.\d+)?", words):
        return Moment(date(1899, 12, 30) + timedelta(days=int(words[:5])), "day")
    matches = (form.fullmatch(words.removesuffix(".0")) for form in _FORMS)
    return next(filter(None, (_build(**match.groupdict()) for match in matches if match)), None)


def _build(y: str = "", m: str | None = None, d: str | None = None, q: str = "") -> Moment | None:
    if len(y) == 1:
        return None
    year = NO_YEAR if not y else int(y) if len(y) == 4 else int(y) + (2000 if int(y) < 70 else 1900)
    named = q or m or "1"
    month = int(named) if named.isdecimal() else _MONTHS.get(named, 0)
    try:
        start = date(year, 3 * month - 2 if q else month, int(d or 1))
    except ValueError:
        return None
    return Moment(start, "day" if d else "quarter" if q else "month" if m else "year")


def is_year(words: str) -> bool:
    return bool((found := moment(words)) and found.span == "year")


def is_month_edge(day: date) -> bool:
    return 1 in (day.day, (day + timedelta(days=1)).day)


def numbered(words: str, caption: str) -> str:
    """A bare 3 is March or, under the caption of a quarter, the third quarter."""
    if not re.fullmatch(r"\d\d?", words):
        return words
    return f"Q{words}" if re.search("quarter|季", folded(caption)) else f"{words}月"


def read_times(cells: Cells, order: DateOrder | None, caption: str = "") -> Times:
    # Without their times of day, a million deals have only a few thousand dates.
    stamps, stamped = pd.factorize(cells)
    unstamped = [_CLOCK.sub("", cell) if isinstance(cell, str) else cell for cell in stamped]
    codes, texts = distinct(np.array(unstamped, dtype=object))
    codes = codes[stamps]
    if any(map(_MINGUO.match, texts)):
        texts = [re.sub(r"^(?=\d\d[年/])", "民国", words) for words in texts]
    decimals = {found[1] for words in texts if (found := _DECIMAL_MONTH.fullmatch(words))}
    if "1" in decimals and "10" not in decimals:
        codes, texts = distinct(_restore_octobers(codes, texts))
    order, notes = _date_order(texts, order)
    moments = [moment(numbered(words, caption), order) for words in texts]
    spans = {found.span for found in moments if found}
    span: Span = next((span for span in get_args(Span) if span in spans), "year")
    # Among months, a year or a quarter is a subtotal.
    kept = {"day", "month"} if span in ("day", "month") else {span}
    starts = [found.start if found and found.span in kept else None for found in moments]
    yearless = {start.year == NO_YEAR for start in starts if start}
    if len(yearless) == 2:
        starts, codes = list(_carry_years(starts[code] for code in codes)), np.arange(len(codes))
    return Times(np.array(starts, dtype="datetime64[D]")[codes], span, yearless == {True}, notes)


def _carry_years(starts: Iterable[date | None]) -> Iterator[date | None]:
    """In 2021年1月, 2月, 3月 the year is written once."""
    last = None
    for start in starts:
        if start and start.year == NO_YEAR:
            start = start.replace(year=last.year) if last and start.month >= last.month else None
        yield start
        last = start or last


def _date_order(texts: list[str], stated: DateOrder | None) -> tuple[DateOrder | None, list[str]]:
    unclear = [its for its in texts if _THREE_NUMBERS.fullmatch(_TAIL.sub("", folded(its))) and moment(its)]
    orders = [stated] if stated else get_args(DateOrder)
    readings = {order: [found.start for its in unclear if (found := moment(its, order))] for order in orders}
    fitting = {order: days for order, days in readings.items() if len(days) == len(unclear)}
    if not fitting:
        bad = next(words for words in unclear if not moment(words, orders[0]))
        raise InputError(
            f"Its dates follow no one order: {bad} does not fit. Mend it, or check --date-order."
        )
    if len({tuple(days) for days in fitting.values()}) == 1:
        return next(iter(fitting)), []
    # The other reading would be a few days of each January, year after year.
    edges = {
        order: pd.DatetimeIndex(days) for order, days in fitting.items() if all(map(is_month_edge, days))
    }
    monthly = [order for order, days in edges.items() if days.year.nunique() > 1 and days.month.nunique() > 1]
    if len(monthly) == 1:
        return monthly[0], [f"Dates are read as {monthly[0]}, which makes them monthly (--date-order)."]
    raise InputError(
        f"Dates such as {unclear[-1]} can be read in more than one order. "
        f"Choose with {' or '.join(f'--date-order {order}' for order in fitting)}."
    )


def _restore_octobers(codes: Ints, texts: list[str]) -> Cells:
    """A spreadsheet saves 2016.10 as 2016.1. Other months' spelling, or the neighbours, tell which it is."""
    if any(re.fullmatch(r"\d{4}\.0\d", words) for words in texts):
        return np.array([re.sub(r"^\d{4}\.1$", r"\g<0>0", words) for words in texts], dtype=object)[codes]
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    runs = [texts[code] for code in codes[starts]]
    restored = []
    for place, words in enumerate(runs):
        if re.fullmatch(r"\d{4}\.1", words):
            year, near = int(words[:4]), set(runs[max(0, place - 1) : place + 2])
            october = bool(near & {f"{year}.9", f"{year}.11"})
            if october == bool(near & {f"{year}.2", f"{year - 1}.12"}):
                raise InputError(f"{words} could be January or October. Write it as {year}-01 or {year}-10.")
            words += "0" * october
        restored.append(words)
    return np.repeat(np.array(restored, dtype=object), np.diff(starts, append=len(codes)))
