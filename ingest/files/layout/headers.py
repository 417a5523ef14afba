"""Reads the rows above a table's figures: its column names, units, groups and titles."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ingest.files.parsing.cells import Cells, Ints, distinct, mostly, text
from ingest.files.parsing.dates import moment
from ingest.files.parsing.units import UNIT_ONLY
from ingest.files.parsing.words import plain, role_of

# Roles of a header row. Any other caption there is just the caption of the first column.
_HEADER_ROLES = "aside unit source indicator keyword name city district region country".split()  # noqa: SIM905
_CODE = re.compile(r"[A-Z]{1,4}\d{5,}")


@dataclass
class Facet:
    """A row or column of labels. Its role is one of `words.role_of` or `roles`, or None if unknown."""

    role: str | None
    caption: str
    cells: Cells
    # Whether it is a column of the file, and not a row of headers.
    down: bool = False
    # Whether --region names it.
    told: bool = False

    @cached_property
    def _distinct(self) -> tuple[Ints, list[str]]:
        return distinct(self.cells)

    @property
    def codes(self) -> Ints:
        return self._distinct[0]

    @property
    def texts(self) -> list[str]:
        return self._distinct[1]

    def fill_down(self) -> None:
        """Repeat labels that are written once for a whole block, as a pivot table writes them."""
        if "" not in self.texts:
            return
        filled = self.codes != self.texts.index("")
        repeated = (filled[1:] & (np.diff(self.codes) == 0)).any()
        if filled[0] and not repeated and 2 * filled.sum() <= len(filled) + 1:
            self.codes[:] = self.codes[filled][filled.cumsum() - 1]


def texts_of(cells: Cells) -> list[str]:
    return [text(cell) for cell in cells]


def spread_right(header: Cells) -> Cells:
    """A header over several columns is written in the first of them."""
    spread: Cells = header[np.maximum.accumulate(np.where(header != "", np.arange(len(header)), 0))]
    return spread


def title_of(row: Cells) -> str:
    return " ".join(dict.fromkeys(filter(None, texts_of(row))))


def is_year(words: str) -> bool:
    return bool((found := moment(words)) and found.span == "year")


def main_header(above: list[list[str]], line: int, numeric: list[int]) -> int | None:
    """The row that names the columns: the one that names the dates, or else the fullest and lowest."""

    def merit(row: int) -> tuple[bool, bool, bool, int, int]:
        texts, role = above[row], role_of(above[row][line])
        filled = sum(map(bool, texts))
        named = role in ("time", "indicator") and all(
            not moment(texts[c]) or is_year(texts[c]) for c in numeric
        )
        about_columns = _are_units(texts, numeric) or _are_codes(texts, numeric)
        return named, role not in ("aside", "unit", "source"), not about_columns, filled, row

    return max(
        (row for row, texts in enumerate(above) if any(texts[c] for c in numeric)), key=merit, default=None
    )


def column_captions(above: list[list[str]], main: int | None, width: int) -> list[str]:
    if main is None:
        return [""] * width
    # In a header of two rows, a label column is named in either.
    near = [above[row] for row in (main, main + 1, main - 1) if 0 <= row < len(above)]
    return [near[0][c] or next((texts[c] for texts in near if role_of(texts[c])), "") for c in range(width)]


def _are_units(texts: list[str], columns: list[int]) -> bool:
    filled = [plain(texts[column]) for column in columns if texts[column]]
    return bool(filled) and all(UNIT_ONLY.fullmatch(words) and words != "index" for words in filled)


def _are_codes(texts: list[str], columns: list[int]) -> bool:
    return mostly(_CODE.fullmatch(texts[column]) for column in columns)


def read_headers(
    above: list[list[str]], main: int | None, columns: list[int], line: int
) -> tuple[list[Facet], list[str]]:
    """Sort the rows above the figures into labels of their columns, and titles."""
    facets, titles = [], []
    for row, texts in enumerate(above):
        labels = np.array([texts[column] for column in columns], dtype=object)
        caption = texts[line] or next(
            (words for c, words in enumerate(texts) if words and c not in columns), ""
        )
        role = role_of(caption)
        if row == main:
            divided = row + 1 < len(above) and all(above[row + 1][column] for column in columns)
            facets.append(Facet("header", caption, spread_right(labels) if divided else labels))
            titles += [caption] if role == "indicator" else []
        elif main is None or not any(labels):
            titles.append(title_of(np.array(texts)))
        elif _are_units(texts, columns):
            facets.append(Facet("unit", caption, labels))
        elif role in _HEADER_ROLES and all(labels):
            facets.append(Facet("aside" if role == "source" else role, caption, labels))
        elif row > main or (row >= main - 2 and len(set(labels) - {""}) > 1):
            facets.append(Facet(None, caption, spread_right(labels) if row < main else labels))
        else:
            titles.append(title_of(np.array(texts)))
    unnamed = [not any(facet.cells[place] for facet in facets) for place in range(len(columns))]
    if len(columns) > 1 and any(unnamed):
        names = [f"column {column + 1}" * lacks for column, lacks in zip(columns, unnamed, strict=True)]
        facets.append(Facet("header", "", np.array(names, dtype=object)))
    return facets, titles
