"""Turns a table into one row for each figure, and one label for each series."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.layout.roles import PLACE_ROLES, SERIES_ROLES, assign_roles, combine
from ingest.files.layout.table import Table
from ingest.files.parsing.cells import Cells, Ints, folded, some, text
from ingest.files.parsing.dates import NO_YEAR, Span, read_times
from ingest.files.parsing.numbers import MISSING, read_numbers
from ingest.files.parsing.words import TOTAL, VALUE, YEAR, plain

_DESCRIBING = ("keyword", "indicator", "name", "words", "header")


@dataclass(frozen=True)
class Label:
    """All that a file says about one series: texts by role, and those that describe what is measured."""

    parts: dict[str, str]
    words: tuple[str, ...]

    @property
    def title(self) -> str:
        """The words, without a header that only says `value`."""
        return " ".join([part for part in self.words if not VALUE.fullmatch(plain(part))] or self.words)


@dataclass
class Figures:
    # label (a place in `labels`), day, value and line; cell_unit and `_DETAILS` where the file has them.
    rows: pd.DataFrame
    labels: list[Label]
    span: Span
    # Titles, then the sheet's name, then the file's: what holds for every series unless it says otherwise.
    context: list[str]
    notes: list[str]
    # Cells that hold something other than a number, with the columns label, line and text.
    unreadable: pd.DataFrame

    def leave_out(self, wrong: pd.Series | NDArray[np.bool_], why: str) -> None:
        if wrong.any():
            first = self.rows[wrong].head(3)
            where = [
                f"{self.name(row['label'])} {row['day']:%Y-%m} (row {row['line']})"
                for _, row in first.iterrows()
            ]
            self.notes.append(f"Left out {wrong.sum():,} value(s) {why}, such as {'; '.join(where)}.")
            self.rows = self.rows[~wrong]

    def keep(self, wanted: list[bool], why: str = "") -> None:
        """Keep some of the series, and name the others if there is a reason to give."""
        if all(wanted):
            return
        if why:
            staying = {"", *(label.title for label in compress(self.labels, wanted))}
            left = [
                self.name(number) if label.title in staying else label.title
                for number, label in enumerate(self.labels)
                if not wanted[number]
            ]
            self.notes.append(f"Left out {why}: {some(left)}.")
        kept = np.array(wanted)
        numbers = kept.cumsum() - 1
        self.rows, self.unreadable = (
            frame[kept[frame["label"]]].assign(label=lambda rest: numbers[rest["label"]])
            for frame in (self.rows, self.unreadable)
        )
        self.labels = list(compress(self.labels, wanted))

    def name(self, number: int) -> str:
        label = self.labels[number]
        places = [label.parts[role] for role in (*PLACE_ROLES[:3], "market") if role in label.parts]
        return " ".join([*places, *label.words])[:60]


def list_figures(table: Table, context: list[str], separator: str, hints: Hints) -> Figures:
    context = [*filter(None, table.titles), *context]
    assign_roles(table)
    row, column = np.nonzero(table.values != "")
    cells = table.values[row, column]
    values, units = read_numbers(cells, separator, hints.decimal)
    numbers, labels = _label(table, row, column)
    rows = pd.DataFrame(
        {
            "label": numbers,
            "day": _days(table, row, column, context),
            "value": values,
            "line": table.lines[row, column],
        }
    )
    if units is not None:
        rows["cell_unit"] = units
    for facet in table.by_date:
        if facet.role in _DETAILS:
            rows[facet.role] = _DETAILS[facet.role](np.array(facet.texts, dtype=object))[facet.codes[row]]

    bad = ~np.isfinite(values)
    unreadable = rows.loc[bad, ["label", "line"]].assign(text=[text(cell) for cell in cells[bad]])
    unreadable = unreadable.loc[[not MISSING.fullmatch(folded(words)) for words in unreadable["text"]]]
    notes = [*filter(None, [table.times.note]), *table.notes]
    figures = Figures(rows[~bad] if bad.any() else rows, labels, table.times.span, context, notes, unreadable)
    figures.leave_out(figures.rows["day"].isna(), "with no year")
    figures.keep([not _is_total(label) for label in labels], "totals")
    return figures


def _numbers(texts: Cells) -> NDArray[np.float64]:
    return read_numbers(texts, ",", "point")[0]


# Columns that say more about each figure.
_DETAILS: dict[str | None, Callable[[Cells], NDArray[np.generic]]] = {
    "published": lambda texts: read_times(texts, None).days.astype("datetime64[s]"),
    "samples": _numbers,
    "provisional": lambda texts: np.isin([folded(words) for words in texts], ["1", "true"]),
    "chain": lambda texts: np.argsort(np.argsort(texts)),
}


def _is_total(label: Label) -> bool:
    places = [label.parts[role] for role in PLACE_ROLES[:4] if role in label.parts]
    return any(TOTAL.fullmatch(plain(words)) for words in places)


def _label(table: Table, row: Ints, column: Ints) -> tuple[Ints, list[Label]]:
    by_date, by_column = (
        [f for f in facets if f.role in SERIES_ROLES] for facets in (table.by_date, table.by_column)
    )
    height, width = table.values.shape
    numbers, found = pd.factorize(combine(by_date, np.zeros(height, dtype=int))[row] * width + column)
    examples = np.empty(len(found), dtype=int)
    examples[numbers] = np.arange(len(numbers))
    labels = []
    for example in examples:
        said = [(f.role, f.texts[f.codes[row[example]]]) for f in by_date]
        said += [(f.role, f.texts[f.codes[column[example]]]) for f in by_column]
        parts = {role: words for role, words in reversed(said) if role and words}
        described = [words for wanted in _DESCRIBING for role, words in said if role == wanted and words]
        labels.append(Label(parts, tuple(dict.fromkeys(described))))
    return numbers, labels


def _days(table: Table, row: Ints, column: Ints, context: list[str]) -> NDArray[np.datetime64]:
    """Each figure's date. A month without a year takes it from a label or a title."""
    days = table.times.days[row]
    if not len(days) or days[0] >= np.datetime64(f"{NO_YEAR + 1:04}"):
        return days.astype("datetime64[s]")
    labelled = [(f, row) for f in table.by_date] + [(f, column) for f in table.by_column]
    for facet, places in labelled:
        if facet.role == "year":
            years = np.array(
                [found[1] if (found := YEAR.search(w)) else "NaT" for w in facet.texts], dtype="datetime64[Y]"
            )
            years = years[facet.codes[places]]
            break
    else:
        stated = {year for words in context for year in YEAR.findall(plain(words))}
        if len(stated) != 1:
            raise InputError("Its months have no year. Add a year column, or write them as 2024-01.")
        years = np.array(list(stated), dtype="datetime64[Y]")
    months = days.astype("datetime64[M]") - np.datetime64(f"{NO_YEAR:04}-01")
    return np.asarray(years.astype("datetime64[M]") + months, dtype="datetime64[s]")
