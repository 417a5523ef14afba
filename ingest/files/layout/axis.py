"""Finds the row or column of a grid that holds the dates."""

import re
from itertools import pairwise
from typing import NamedTuple

from ingest.files.parsing.cells import Cells, mostly, texts_of
from ingest.files.parsing.dates import NO_YEAR, is_month_edge, moment, numbered
from ingest.files.parsing.numbers import is_number
from ingest.files.parsing.words import SOLD, is_named, plain, role_of

# The dates must begin this near the top left corner.
_LINES, _DEPTH = 100, 150
_FREQUENCY = {"频率", "频度", "Frequency"}


class Axis(NamedTuple):
    # How much it looks like a time axis.
    merit: tuple[int, ...]
    across: bool
    # The number of the row or column, and the place along it of the first date.
    line: int
    start: int


def find_axis(cells: Cells, told: str | None) -> Axis | None:
    """The likeliest line of dates, or the column that --date names."""
    corners = {False: cells[:_DEPTH], True: cells[:_LINES].T}
    lines = [(across, line) for across, corner in corners.items() for line in range(corner.shape[1])[:_LINES]]
    found = (_as_axis(corners[across], across, line, told) for across, line in lines)
    return max(filter(None, found), key=lambda axis: axis.merit, default=None)


def _as_axis(corner: Cells, across: bool, line: int, told: str | None) -> Axis | None:
    texts = texts_of(corner[:_DEPTH, line])
    chosen = any(is_named(told, words, 0 if across else line + 1) for words in texts)
    if told and not chosen:
        return None
    roles = [None if is_number(words) else role_of(words) for words in texts]
    captions = (place for place, role in enumerate(roles) if role in ("time", "year"))
    # In a row of frequencies, 月 is no caption.
    place = next((place for place in captions if not _FREQUENCY & set(corner[place, :3])), None)
    caption, named = "" if place is None else plain(texts[place]), chosen or place is not None
    if _are_month_numbers(texts[0 if place is None else place + 1 :], caption, chosen):
        texts = [numbered(words, caption) for words in texts]
    dates = {place: found for place, words in enumerate(texts) if (found := moment(words))}
    bare = [place for place, words in enumerate(texts) if is_number(words)]
    if not _numbers_are_dates([texts[place] for place in bare], named):
        dates = {place: found for place, found in dates.items() if place not in bare}
    # A date with no figure beside it, such as the day of the export, starts no table. A year of them does.
    starts = (p for p in dates if _has_figure(corner[p], line) or all(p + n in dates for n in range(12)))
    if (start := next(starts, None)) is None:
        return None
    while start - 1 in dates:
        start -= 1
    above = [role for words, role in zip(texts[:start], roles[:start], strict=True) if words]
    # Such a caption heads dates of another kind, unless it ends a terminal's rows of metadata.
    if above and above[-1] in ("aside", "published") and not named and not {"indicator", "unit"} & set(above):
        return None
    moments = {found for place, found in dates.items() if place >= start}
    if not mostly(place in dates for place in range(start, len(texts)) if texts[place]) and len(moments) < 2:
        return None
    finer_than_years = any(found.span != "year" for found in moments)
    # 起始时间 heads dates only where nothing else does: terminals list it among a series' metadata.
    named_down = named and not across and not re.match("起始|开始|start", caption)
    is_deal_date = bool(SOLD.search(caption)) and dates[start].start.year != NO_YEAR
    merit = finer_than_years, len(moments) > 1 or named_down, named_down, is_deal_date, len(moments)
    return Axis(merit, across, line, start)


def _has_figure(row: Cells, line: int) -> bool:
    return any(place != line and cell != "" and is_number(cell) for place, cell in enumerate(row))


def _are_month_numbers(texts: list[str], caption: str, chosen: bool) -> bool:
    """Numbers to 12 are months or quarters if they are so named, or if they run on from 12 to 1."""
    filled = [words for words in texts if words]
    if not mostly(words.isdecimal() and 1 <= int(words) <= 12 for words in filled):
        return False
    steps = [(int(b) - int(a)) for a, b in pairwise(filter(str.isdecimal, filled))]
    return chosen or bool(re.search("month|月|quarter|季", caption)) or set(steps) == {1, -11}


def _numbers_are_dates(numbers: list[str], named: bool) -> bool:
    """202101, 2021.01 and 44197 might as well be prices, unless they are so named or march like dates."""
    moments = [found for words in numbers if (found := moment(words))]
    if named:
        return 2 * len(moments) > len(numbers)
    if len(moments) < max(2, len(numbers) - 2):
        return False
    # 2016.1 may be October, so it says nothing about the steps.
    days = sorted({found.start for words in numbers if not words.endswith(".1") and (found := moment(words))})
    if any(len(words.partition(".")[0]) == 5 and moment(words) for words in numbers):
        return len(days) > 2 and all(map(is_month_edge, days))
    step = 366 if all(found.span == "year" for found in moments) else 92
    return len(days) == 1 < len(set(numbers)) or mostly((b - a).days <= step for a, b in pairwise(days))
