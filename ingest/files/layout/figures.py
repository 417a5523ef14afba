"""Turns a table into one row for each figure, and one label for each series."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.layout.facets import DESCRIBING_ROLES, PLACE_ROLES, SERIES_ROLES, combine, promote_needed
from ingest.files.layout.table import Table
from ingest.files.parsing.cells import Cells, Ints, first, folded, some, text
from ingest.files.parsing.dates import Span, read_times
from ingest.files.parsing.numbers import MISSING, Unit, read_numbers, unit_in
from ingest.files.parsing.words import DAY_NUMBER, TOTAL, VALUE, YEAR, plain

# Columns that say more about each figure.
_DETAILS: dict[str | None, Callable[[Cells], NDArray[np.generic]]] = {
    "published": lambda texts: read_times(texts, None).days,
    "samples": lambda texts: read_numbers(texts, ",", "point")[0],
    "provisional": lambda texts: np.isin([folded(words) for words in texts], ["1", "true"]),
    "chain": lambda texts: read_times(texts, None).days,
}


@dataclass(eq=False)
class Label:
    """All that a file says about one series: texts by role, and those that describe what is measured."""

    parts: dict[str, str]
    words: tuple[str, ...]
    # The words that may name a place.
    header: tuple[str, ...]
    # The mean of its figures, and its cells that hold something other than a number.
    size: float = 0
    unreadable: list[str] = field(default_factory=list)

    @cached_property
    def title(self) -> str:
        """The words, without a header that only says `value`."""
        return " ".join([part for part in self.words if not VALUE.fullmatch(plain(part))] or self.words)

    @cached_property
    def unit(self) -> Unit | None:
        return first(unit_in, (self.parts.get("unit", ""), *self.words))

    def __str__(self) -> str:
        places = [self.parts[role] for role in (*PLACE_ROLES[:-2], "market") if role in self.parts]
        return " ".join([*places, *self.words])[:60]


@dataclass
class Figures:
    # label (a row number of `series`), day, value, cell_unit and line; `_DETAILS` where the file has them.
    rows: pd.DataFrame
    # A row for each label. Each later stage adds what it finds out: kind, city, market, unit and so on.
    series: pd.DataFrame
    span: Span
    context: list[str]
    notes: list[str]
    # The captions of columns that divide the figures in some way unknown.
    categories: list[str]

    @property
    def labels(self) -> list[Label]:
        return self.series["label"].tolist()

    def leave_out(self, wrong: pd.Series, why: str) -> None:
        if wrong.any():
            examples = self.rows.loc[wrong, ["label", "day", "line"]].head(3).to_numpy()
            where = [f"{self.labels[label]} {str(day)[:7]} (row {line})" for label, day, line in examples]
            self.notes.append(f"Left out {wrong.sum():,} value(s) {why}, such as {'; '.join(where)}.")
            self.rows = self.rows[~wrong]

    def only(self, wanted: ArrayLike, why: str = "") -> "Figures":
        """Some of the series, with a note on the others if there is a reason to give. Notes are shared."""
        kept = np.asarray(wanted, dtype=bool)
        if kept.all():
            return self
        if why:
            staying = {"", *(label.title for label in compress(self.labels, kept))}
            left = (str(its) if its.title in staying else its.title for its in compress(self.labels, ~kept))
            self.notes.append(f"Left out {why}: {some(left)}.")
        rows = self.rows[kept[self.rows["label"]]]
        rows = rows.assign(label=(kept.cumsum() - 1)[rows["label"]])
        return replace(self, rows=rows, series=self.series[kept].reset_index(drop=True))


def list_figures(table: Table, hints: Hints) -> Figures:
    promote_needed(table.by_date, pd.factorize(table.times.days)[0], unheaded="name")
    promote_needed(table.by_column, np.zeros(table.values.shape[1], dtype=int), unheaded="words")
    row, column = np.nonzero(table.values != "" if table.values.dtype == object else ~np.isnan(table.values))
    cells, lines = table.values[row, column], table.lines[row, column]
    values, units = read_numbers(cells, table.separator, hints.decimal)
    numbers, labels = _label(table, row, column)
    days = _days(table, row, column)
    rows = pd.DataFrame({"label": numbers, "day": days, "value": values, "cell_unit": units, "line": lines})
    for facet in table.by_date:
        if facet.role in _DETAILS:
            rows[facet.role] = facet.read(_DETAILS[facet.role])[row]

    bad = ~np.isfinite(values)
    for number, cell, line in zip(numbers[bad], cells[bad], lines[bad], strict=True):
        if not MISSING.fullmatch(folded(cell)):
            labels[number].unreadable.append(f"{text(cell)[:30]} (row {line})")
    rows = rows[~bad] if bad.any() else rows
    sizes = rows.groupby("label")["value"].mean()
    for number, size in zip(sizes.index, sizes, strict=True):
        labels[number].size = size

    span = "day" if any(facet.role == "day" for facet in table.facets) else table.times.span
    categories = [f.caption for f in table.facets if f.role in ("category", "name") and f.caption]
    figures = Figures(rows, pd.DataFrame({"label": labels}), span, table.context, table.notes, categories)
    figures.leave_out(rows["day"].isna(), "with no year")
    places = ([label.parts[role] for role in PLACE_ROLES[:-1] if role in label.parts] for label in labels)
    return figures.only([not any(TOTAL.fullmatch(plain(name)) for name in its) for its in places], "totals")


def _label(table: Table, row: Ints, column: Ints) -> tuple[Ints, list[Label]]:
    by_date = [facet for facet in table.by_date if facet.role in SERIES_ROLES]
    by_column = [facet for facet in table.by_column if facet.role in SERIES_ROLES]
    height, width = table.values.shape
    rows, columns = combine(by_date, np.zeros(height, dtype=int)), combine(by_column, np.zeros(width, int))
    numbers, found = pd.factorize(rows[row] * width + columns[column])
    examples = np.empty(len(found), dtype=int)
    examples[numbers] = np.arange(len(numbers))
    texts = [(facet.role, facet.labels[row[examples]].tolist()) for facet in by_date]
    texts += [(facet.role, facet.labels[column[examples]].tolist()) for facet in by_column]
    labels = []
    for number in range(len(found)):
        said = [(role, its[number]) for role, its in texts]
        parts = {role: words for role, words in reversed(said) if role and words}
        described = {w: role for wanted in DESCRIBING_ROLES for role, w in said if role == wanted and w}
        header = tuple(words for words, role in described.items() if role != "category")
        labels.append(Label(parts, tuple(described), header))
    return numbers, labels


def _days(table: Table, row: Ints, column: Ints) -> NDArray[np.datetime64]:
    """Each figure's date. A month without a year takes it from a label or a title."""
    days = table.times.days[row]
    for facet in table.by_column:
        if facet.role == "day":  # each row holds the days from its date on
            days = (
                days + facet.read(lambda names: [int(DAY_NUMBER.sub(r"\1\2", n)) - 1 for n in names])[column]
            )
    if not table.times.lack_years:
        return days
    if dating := next((facet for facet in table.facets if facet.role == "year"), None):
        written = dating.read(lambda names: [(YEAR.findall(plain(name)) or ["NaT"])[0] for name in names])
        years = written.astype("datetime64[Y]")[row if dating in table.by_date else column]
    elif len(stated := {year for words in table.context for year in YEAR.findall(plain(words))}) == 1:
        years = np.array(list(stated), dtype="datetime64[Y]")
    else:
        raise InputError("Its months have no year. Add a year column, or write them as 2024-01.")
    return np.asarray(years + (days.astype("datetime64[M]") - days.astype("datetime64[Y]")), "datetime64[D]")
