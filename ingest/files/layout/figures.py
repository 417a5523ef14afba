"""Turns a table into one row for each figure, and one label for each series."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.layout.roles import DESCRIBING_ROLES, PLACE_ROLES, SERIES_ROLES, combine, promote_needed
from ingest.files.layout.table import Table
from ingest.files.parsing.cells import Cells, Ints, folded, some, text
from ingest.files.parsing.dates import NO_YEAR, Span, read_times
from ingest.files.parsing.numbers import MISSING, read_numbers
from ingest.files.parsing.words import DAY_NUMBER, TOTAL, VALUE, YEAR, matching, plain


@dataclass(frozen=True)
class Label:
    """All that a file says about one series: texts by role, and those that describe what is measured."""

    parts: dict[str, str]
    words: tuple[str, ...]
    # The words that may name a place.
    header: tuple[str, ...]

    @cached_property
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
    # The captions of columns that divide the figures in some way unknown.
    categories: list[str]

    def named(self, name: str) -> list[int]:
        return matching(name, [[label.title, *label.words] for label in self.labels])

    def sizes(self) -> list[float]:
        """The mean of each label's figures."""
        return self.rows.groupby("label")["value"].mean().reindex(range(len(self.labels))).fillna(0).tolist()

    def is_daily(self) -> bool:
        days = self.rows["day"].drop_duplicates()
        return len(days) > 2 * len(set(days.dt.to_period("M")))

    def part(self, numbers: set[int]) -> "Figures":
        """Some of the series. Notes on them still reach the whole."""
        part = replace(self)
        part.keep([number in numbers for number in range(len(self.labels))])
        return part

    def leave_out(self, wrong: pd.Series, why: str) -> None:
        if wrong.any():
            first = self.rows.loc[wrong, ["label", "day", "line"]].head(3).to_numpy()
            where = [f"{self.name(label)} {str(day)[:7]} (row {line})" for label, day, line in first]
            self.notes.append(f"Left out {wrong.sum():,} value(s) {why}, such as {'; '.join(where)}.")
            self.rows = self.rows[~wrong]

    def keep(self, wanted: list[bool], why: str = "") -> None:
        """Keep some of the series, and name the others if there is a reason to give."""
        if all(wanted):
            return
        if why:
            staying = {"", *(label.title for label in compress(self.labels, wanted))}
            gone = [(n, label.title) for n, label in enumerate(self.labels) if not wanted[n]]
            left = [self.name(number) if title in staying else title for number, title in gone]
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
        places = [label.parts[role] for role in (*PLACE_ROLES[:-2], "market") if role in label.parts]
        return " ".join([*places, *label.words])[:60]


def list_figures(table: Table, context: list[str], hints: Hints) -> Figures:
    promote_needed(table.by_date, pd.factorize(table.times.days)[0], unheaded="name")
    promote_needed(table.by_column, np.zeros(table.values.shape[1], dtype=int), unheaded="words")
    row, column = np.nonzero(table.values != "" if table.values.dtype == object else ~np.isnan(table.values))
    cells = table.values[row, column]
    values, units = read_numbers(cells, table.separator, hints.decimal)
    numbers, labels = _label(table, row, column)
    days = _days(table, row, column, context)
    rows = pd.DataFrame({"label": numbers, "day": days, "value": values, "line": table.lines[row, column]})
    if units is not None:
        rows["cell_unit"] = units
    for facet in table.by_date:
        if facet.role in _DETAILS:
            rows[facet.role] = _DETAILS[facet.role](np.array(facet.texts, dtype=object))[facet.codes[row]]

    bad = ~np.isfinite(values)
    unreadable = rows.loc[bad, ["label", "line"]].assign(text=[text(cell) for cell in cells[bad]])
    unreadable = unreadable.loc[[not MISSING.fullmatch(folded(words)) for words in unreadable["text"]]]
    notes = [*filter(None, [table.times.note]), *table.notes]
    facets = [*table.by_date, *table.by_column]
    span = "day" if any(facet.role == "day" for facet in facets) else table.times.span
    categories = [facet.caption for facet in facets if facet.role in ("category", "name") and facet.caption]
    figures = Figures(rows[~bad] if bad.any() else rows, labels, span, context, notes, unreadable, categories)
    figures.leave_out(figures.rows["day"].isna(), "with no year")
    figures.keep([not _is_total(label) for label in labels], "totals")
    return figures


# Columns that say more about each figure.
_DETAILS: dict[str | None, Callable[[Cells], NDArray[np.generic]]] = {
    "published": lambda texts: read_times(texts, None).days.astype("datetime64[s]"),
    "samples": lambda texts: read_numbers(texts, ",", "point")[0],
    "provisional": lambda texts: np.isin([folded(words) for words in texts], ["1", "true"]),
    "chain": lambda texts: read_times(texts, None).days.astype("datetime64[s]"),
}


def _is_total(label: Label) -> bool:
    places = [label.parts[role] for role in PLACE_ROLES[:-1] if role in label.parts]
    return any(TOTAL.fullmatch(plain(words)) for words in places)


def _label(table: Table, row: Ints, column: Ints) -> tuple[Ints, list[Label]]:
    by_date = [facet for facet in table.by_date if facet.role in SERIES_ROLES]
    by_column = [facet for facet in table.by_column if facet.role in SERIES_ROLES]
    height, width = table.values.shape
    rows, columns = combine(by_date, np.zeros(height, dtype=int)), combine(by_column, np.zeros(width, int))
    numbers, found = pd.factorize(rows[row] * width + columns[column])
    examples = np.empty(len(found), dtype=int)
    examples[numbers] = np.arange(len(numbers))
    labels = []
    for example in examples:
        said = [(f.role, f.texts[f.codes[row[example]]]) for f in by_date]
        said += [(f.role, f.texts[f.codes[column[example]]]) for f in by_column]
        parts = {role: words for role, words in reversed(said) if role and words}
        described = {w: role for wanted in DESCRIBING_ROLES for role, w in said if role == wanted and w}
        header = tuple(words for words, role in described.items() if role != "category")
        labels.append(Label(parts, tuple(described), header))
    return numbers, labels


def _days(table: Table, row: Ints, column: Ints, context: list[str]) -> NDArray[np.datetime64]:
    """Each figure's date. A month without a year takes it from a label or a title."""
    days = table.times.days[row]
    for facet in table.by_column:
        if facet.role == "day":  # each row holds the days from its date on
            numbers = [DAY_NUMBER.sub(r"\1\2", words) for words in facet.texts]
            days = days + (np.array(numbers, dtype=int) - 1)[facet.codes[column]]
    if not len(days) or days[0] >= np.datetime64(f"{NO_YEAR + 1:04}"):
        return days.astype("datetime64[s]")
    labelled = [(f, row) for f in table.by_date] + [(f, column) for f in table.by_column]
    for facet, places in labelled:
        if facet.role == "year":
            written = [found[1] if (found := YEAR.search(plain(w))) else "NaT" for w in facet.texts]
            years = np.array(written, dtype="datetime64[Y]")[facet.codes[places]]
            break
    else:
        stated = {year for words in context for year in YEAR.findall(plain(words))}
        if len(stated) != 1:
            raise InputError("Its months have no year. Add a year column, or write them as 2024-01.")
        years = np.array(list(stated), dtype="datetime64[Y]")
    months = days.astype("datetime64[M]") - np.datetime64(f"{NO_YEAR:04}-01")
    return np.asarray(years.astype("datetime64[M]") + months, dtype="datetime64[s]")
