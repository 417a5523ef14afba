"""Finds the row or column of a grid that holds the dates."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ingest.files.parsing.cells import Cells, mostly, text
from ingest.files.parsing.dates import is_month_edge, moment
from ingest.files.parsing.numbers import is_number
from ingest.files.parsing.words import plain, role_of

# The dates must begin this near the top left corner.
_LINES, _DEPTH = 100, 150


@dataclass(frozen=True)
class Axis:
    across: bool
    # The number of the row or column, and the place along it of the first date.
    line: int
    start: int


def find_axis(cells: Cells) -> Axis | None:
    found = []
    for across, corner in ((False, cells[:_DEPTH]), (True, cells[:_LINES].T)):
        for line in range(min(_LINES, corner.shape[1])):
            if rated := _rate(corner, line, across):
                found.append((rated[0], Axis(across, line, rated[1])))
    return max(found, key=lambda candidate: candidate[0])[1] if found else None


def _rate(corner: Cells, line: int, across: bool) -> tuple[tuple[bool, bool, bool, int], int] | None:
    """How much a column looks like a time axis, and where its dates start."""
    texts = [text(cell) for cell in corner[:_DEPTH, line]]
    roles = [None if is_number(words) else role_of(words) for words in texts]
    captions = (place for place, role in enumerate(roles) if role in ("time", "year"))
    # In a row of frequencies, 月 is no caption.
    caption = next((place for place in captions if not {"频率", "Frequency"} & set(corner[place, :3])), None)
    named = caption is not None
    if (
        caption is not None
        and re.search("month|月", plain(texts[caption]))
        and _are_month_numbers(texts[caption + 1 :])
    ):
        texts = [f"{words}月" if words.isdecimal() else words for words in texts]
    dates = {place: found for place, words in enumerate(texts) if (found := moment(words))}
    bare = [place for place, words in enumerate(texts) if is_number(words)]
    if not _numbers_are_dates([texts[place] for place in bare], named):
        dates = {place: found for place, found in dates.items() if place not in bare}
    # A date with no figure beside it, such as the day of the export, starts no table.
    start = next((place for place in dates if _has_figure(corner[place], line)), None)
    if start is None:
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
    return (finer_than_years, len(moments) > 1 or named, named and not across, len(moments)), start


def _has_figure(row: Cells, line: int) -> bool:
    return any(place != line and cell != "" and is_number(cell) for place, cell in enumerate(row))


def _are_month_numbers(texts: list[str]) -> bool:
    return mostly(words.isdecimal() and 1 <= int(words) <= 12 for words in texts if words)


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
