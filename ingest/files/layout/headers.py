"""Reads the rows above a table's figures: its column names, units, groups and titles."""

import re
from collections.abc import Iterable

import numpy as np

from ingest.files.layout.facets import Facet
from ingest.files.parsing.cells import mostly, spread
from ingest.files.parsing.dates import is_year, moment
from ingest.files.parsing.numbers import UNIT_ONLY
from ingest.files.parsing.words import plain, role_of

# Roles of a header row. Any other caption there is just the caption of the first column.
_HEADER_ROLES = "aside unit source indicator keyword name city district region country".split()  # noqa: SIM905
_CODE = re.compile(r"[A-Z]{1,4}\d{5,}")


def title_of(texts: list[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, texts)))


def main_header(above: list[list[str]], line: int, numeric: list[int]) -> int | None:
    """The row that names the columns: the one that names the dates, or else the fullest and lowest."""

    def merit(row: int) -> tuple[bool, bool, bool, int, int]:
        texts, role = above[row], role_of(above[row][line])
        labels = [texts[column] for column in numeric]
        named = role in ("time", "indicator") and all(not moment(its) or is_year(its) for its in labels)
        about_columns = _are_units(labels) or mostly(map(_CODE.fullmatch, labels))
        return named, role not in ("aside", "unit", "source"), not about_columns, sum(map(bool, texts)), row

    over_figures = [row for row, texts in enumerate(above) if any(texts[column] for column in numeric)]
    return max(over_figures, key=merit, default=None)


def column_captions(above: list[list[str]], main: int | None, width: int) -> list[str]:
    if main is None:
        return [""] * width
    # In a header of two rows, a label column is named in either.
    near = [above[row] for row in (main, main + 1, main - 1) if 0 <= row < len(above)]
    return [near[0][c] or next((texts[c] for texts in near if role_of(texts[c])), "") for c in range(width)]


def _are_units(labels: Iterable[str]) -> bool:
    filled = [plain(label) for label in labels if label]
    return bool(filled) and all(UNIT_ONLY.fullmatch(words) and words != "index" for words in filled)


def read_headers(
    above: list[list[str]], main: int | None, columns: list[int], line: int
) -> tuple[list[Facet], list[str]]:
    """Sort the rows above the figures into labels of their columns, and titles."""
    facets, titles = [], []
    for row, texts in enumerate(above):
        labels = np.array([texts[column] for column in columns], dtype=object)
        corner = [words for column, words in enumerate(texts) if column not in columns]
        caption = next(filter(None, [texts[line], *corner]), "")
        role, spanning = role_of(caption), labels[spread(labels != "")]
        if row == main:
            divided = row + 1 < len(above) and all(above[row + 1][column] for column in columns)
            facets.append(Facet("header", caption, spanning if divided else labels))
            titles += [caption] if role == "indicator" else []
        elif main is None or not any(labels):
            titles.append(title_of(texts))
        elif _are_units(labels):
            facets.append(Facet("unit", caption, labels))
        elif role in _HEADER_ROLES and all(labels):
            facets.append(Facet("aside" if role == "source" else role, caption, labels))
        elif row > main or (row >= main - 2 and len(set(labels) - {""}) > 1):
            facets.append(Facet(None, caption, spanning if row < main else labels))
        else:
            titles.append(title_of(texts))
    unnamed = [not any(facet.cells[place] for facet in facets) for place in range(len(columns))]
    if len(columns) > 1 and any(unnamed):
        names = [f"column {column + 1}" * lacks for column, lacks in zip(columns, unnamed, strict=True)]
        facets.append(Facet("header", "", np.array(names, dtype=object)))
    return facets, titles
