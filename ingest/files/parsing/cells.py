"""A cell as text, and the wording of what the reader tells the user."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Text, or a workbook's number or date. An empty cell is "".
Cells = NDArray[np.object_]
Ints = NDArray[np.int64]

Found = TypeVar("Found")

# So many cells of a long column show what it holds.
_ENOUGH = 20_000
_UNSEEN = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\ufeff]|&nbsp;"
    r"|</?(?:[abipu]|br|div|em|font|span|strong|td|th)(?:[ /][^<>]*)?>",
    re.IGNORECASE,
)
# Programs write the month 3 as 3.0, and 202401 as 2.02401e+05.
_AS_FLOAT = re.compile(r"(?:\d\d?|\d{4})\.0|\d\.\d+[eE]\+?\d\d?")
_KEPT_AS_TEXT = re.compile(r'^="(.*)"$|^\'(?=\d)')
# The traditional characters that occur in headers, units and dates.
_SIMPLIFIED = str.maketrans(
    "價數萬億區縣時間統計單積總號樓環幣長標稱額國場層齡類戶實",
    "价数万亿区县时间统计单积总号楼环币长标称额国场层龄类户实",
)


def text(cell: object) -> str:
    if isinstance(cell, date):
        return cell.isoformat()[:10]
    if isinstance(cell, float) or _AS_FLOAT.fullmatch(str(cell).strip()):
        return f"{float(str(cell)):.15g}"
    plain = " ".join(_UNSEEN.sub("", unicodedata.normalize("NFC", str(cell))).split())
    # Exports write ="2021-01" or '2021-01 to stop a spreadsheet from converting it.
    return _KEPT_AS_TEXT.sub(r"\1", plain)


def texts_of(cells: Cells) -> list[str]:
    return [text(cell) for cell in cells]


def simplified(cell: object) -> str:
    """Text with no full-width or traditional forms."""
    return unicodedata.normalize("NFKC", text(cell)).translate(_SIMPLIFIED)


def folded(cell: object) -> str:
    """Text to match against."""
    return simplified(cell).casefold()


def distinct(cells: Cells) -> tuple[Ints, list[str]]:
    """Each cell's place in a list of the different texts, so that each text is examined once."""
    codes, values = pd.factorize(cells)
    merged, texts = pd.factorize(np.array(texts_of(values), dtype=object))
    return merged[codes], texts.tolist()


def sample(cells: Cells, size: int = 40) -> list[str]:
    """Filled cells from all along a row or column."""
    spaced = cells[:: len(cells) // _ENOUGH | 1]
    filled = spaced[spaced != ""] if any(spaced) else cells[cells != ""]
    return [found for cell in filled[:: max(1, len(filled) // size)] if (found := text(cell))]


def spread(filled: NDArray[np.bool_]) -> Ints:
    """For each cell, the last filled one up to it: a label over several cells is written in the first."""
    return np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))


def first(find: Callable[[str], Found | None], texts: Iterable[str]) -> Found | None:
    return next(filter(None, map(find, texts)), None)


def mostly(answers: Iterable[object]) -> bool:
    votes = [bool(answer) for answer in answers]
    return 2 * sum(votes) > len(votes)


def some(names: Iterable[str], limit: int = 5) -> str:
    """The first few of any number of names."""
    unique = list(dict.fromkeys(names))
    shown = ", ".join(name if len(name) <= 60 else f"{name[:57]}..." for name in unique[:limit])
    return shown + (f" and {len(unique) - limit:,} more" if len(unique) > limit else "")
