"""Takes a grid apart into titles, dates, labels and values, whichever way its dates run."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ingest.errors import InputError
from ingest.files.axis import Axis
from ingest.files.cells import Cells, Ints, distinct, mostly, sample, some, text
from ingest.files.dates import Times, moment, read_times
from ingest.files.hints import DateOrder
from ingest.files.numbers import MISSING, is_number
from ingest.files.units import UNIT_ONLY
from ingest.files.words import market_in, measure_in, plain, role_of

# Roles of a header row. Any other caption there is just the caption of the first column.
_HEADER_ROLES = (
    "aside",
    "unit",
    "source",
    "indicator",
    "keyword",
    "name",
    "city",
    "district",
    "region",
    "country",
)


@dataclass
class Facet:
    """A row or column of labels. Its role is one of `words.role_of`, "header", or None if unknown."""

    role: str | None
    caption: str
    codes: Ints
    texts: list[str]

    def fill_down(self) -> None:
        """Repeat labels that are written once for a whole block, as a pivot table writes them."""
        if "" not in self.texts:
            return
        filled = self.codes != self.texts.index("")
        if (
            filled[0]
            and not (filled[1:] & (np.diff(self.codes) == 0)).any()
            and 2 * filled.sum() <= len(filled) + 1
        ):
            self.codes = self.codes[filled][filled.cumsum() - 1]


@dataclass
class Table:
    """`values` has a row for each date. `by_date` labels those rows and `by_column` its columns."""

    times: Times
    values: Cells
    # The file's row number of each value.
    lines: Ints
    by_date: list[Facet] = field(default_factory=list)
    by_column: list[Facet] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def take_apart(cells: Cells, axis: Axis, order: DateOrder | None) -> Table:
    return (_dates_across if axis.across else _dates_down)(cells, axis, order)


def _facet(role: str | None, caption: str, cells: Cells) -> Facet:
    return Facet(role, caption, *distinct(cells))


def _texts(cells: Cells) -> list[str]:
    return [text(cell) for cell in cells]


def _spread(header: Cells) -> Cells:
    """A header over several columns is written in the first of them."""
    spread: Cells = header[np.maximum.accumulate(np.where(header != "", np.arange(len(header)), 0))]
    return spread


def _title(row: Cells) -> str:
    return " ".join(dict.fromkeys(filter(None, _texts(row))))


def _dates_across(cells: Cells, axis: Axis, order: DateOrder | None) -> Table:
    header = cells[axis.line]
    beneath = _texts(cells[axis.line + 1, axis.start :]) if axis.line + 1 < len(cells) else []
    if mostly(market_in(words) or measure_in(words) for words in beneath):
        header = _spread(header)
    times = read_times(header[axis.start :], order)
    dated = np.flatnonzero(~np.isnat(times.days))
    columns = dated + axis.start
    below = np.arange(axis.line + 1, len(cells))
    rows = np.array(
        [row for row in below if any(cell != "" and is_number(cell) for cell in cells[row, columns])],
        dtype=int,
    )
    if again := [
        row for row in below if all(moment(w) and not is_number(w) for w in _texts(cells[row, columns[:3]]))
    ]:
        _check_repeated_headers(cells, again, [axis.line])
        rows = np.setdiff1d(rows, again)
    values = cells[np.ix_(rows, columns)].T
    table = Table(
        Times(times.days[dated], times.span, times.note), values, np.broadcast_to(rows + 1, values.shape)
    )

    # The rows that touch the dates may divide them by year, market or measure.
    for row in range(min(axis.line + 2, len(cells))):
        labels = set(_texts(cells[row, columns])) - {""}
        if row != axis.line and abs(row - axis.line) == 1 and row not in rows and len(labels) > 1:
            table.by_date.append(_facet(None, "", cells[row, columns]))
        elif row < axis.line:
            table.titles.append(_title(cells[row]))
    unread = []
    for column in np.setdiff1d(np.arange(len(header)), columns):
        caption, labels_below = text(header[column]), cells[rows, column]
        role = role_of(caption)
        if role in (None, "time") and mostly(is_number(w) and not _is_year(w) for w in sample(labels_below)):
            unread.append(caption)
        else:
            table.by_column.append(_facet(None if role == "time" else role, caption, labels_below))
    if any(unread):
        table.notes.append(f"Left out columns with no month: {some(filter(None, unread))}.")
    return table


def _is_year(words: str) -> bool:
    return bool((found := moment(words)) and found.span == "year")


def _dates_down(cells: Cells, axis: Axis, order: DateOrder | None) -> Table:
    times = read_times(cells[axis.start :, axis.line], order)
    undated = np.isnat(times.days)
    rows = np.flatnonzero(~undated) + axis.start
    body = cells[rows] if undated.any() else cells[axis.start :]
    samples = {column: sample(body[:, column]) for column in range(cells.shape[1]) if column != axis.line}
    samples = {
        column: [w for w in texts if not MISSING.fullmatch(w.casefold())] for column, texts in samples.items()
    }
    numeric = [
        column for column, texts in samples.items() if texts and 2 * sum(map(is_number, texts)) >= len(texts)
    ]
    above = [_texts(row) for row in cells[: axis.start]]
    main = _main_header(above, axis.line, numeric)
    captions = _captions(above, main, cells.shape[1])

    columns, facets = [], []
    for column, texts in samples.items():
        role = role_of(captions[column])
        if (
            role == "time"
            and captions[column] == captions[axis.line]
            and (body[:, column] != body[:, axis.line]).any()
        ):
            raise InputError(
                f"It has two columns named {captions[column]} that differ. Give each table its own sheet."
            )
        if column in numeric and (role is None or (role == "time" and not mostly(map(moment, texts)))):
            if column or not _counts_rows(captions[column], body[:, column]):
                columns.append(column)
        elif texts and role != "time":
            facets.append(_facet(role, captions[column], body[:, column]))
    _check_width(captions, columns, body, rows)
    values = body[:, columns]
    lines = np.broadcast_to(rows[:, None] + 1, values.shape)
    table = Table(Times(times.days[~undated], times.span, times.note), values, lines, facets)
    _read_headers(table, above, main, columns, axis.line)

    skipped = np.flatnonzero(undated) + axis.start
    again = [
        row for row in skipped if captions[axis.line] and text(cells[row, axis.line]) == captions[axis.line]
    ]
    _check_repeated_headers(cells, again, [] if main is None else [main])
    if lost := [row for row in skipped if (cells[row] != "").any()]:
        examples = some((f"row {row + 1} ({_title(cells[row])[:30]})" for row in lost[:3]), 3)
        table.notes.append(f"Left out {len(lost):,} row(s) with no date, such as {examples}.")
    return table


def _main_header(above: list[list[str]], line: int, numeric: list[int]) -> int | None:
    """The row that names the columns: the one that names the dates, or else the fullest and lowest."""

    def merit(row: int) -> tuple[bool, bool, bool, int, int]:
        texts, role = above[row], role_of(above[row][line])
        filled = sum(map(bool, texts))
        named = role in ("time", "indicator") and all(
            not moment(texts[c]) or _is_year(texts[c]) for c in numeric
        )
        return named, role not in ("aside", "unit", "source"), not _are_units(texts, numeric), filled, row

    return max(
        (row for row, texts in enumerate(above) if any(texts[c] for c in numeric)), key=merit, default=None
    )


def _captions(above: list[list[str]], main: int | None, width: int) -> list[str]:
    if main is None:
        return [""] * width
    # In a header of two rows, a label column is named in either.
    near = [above[row] for row in (main, main + 1, main - 1) if 0 <= row < len(above)]
    return [near[0][c] or next((texts[c] for texts in near if role_of(texts[c])), "") for c in range(width)]


def _are_units(texts: list[str], columns: list[int]) -> bool:
    filled = [plain(texts[column]) for column in columns if texts[column]]
    return bool(filled) and all(UNIT_ONLY.fullmatch(words) and words != "index" for words in filled)


def _read_headers(
    table: Table, above: list[list[str]], main: int | None, columns: list[int], line: int
) -> None:
    for row, texts in enumerate(above):
        labels = np.array([texts[column] for column in columns], dtype=object)
        caption = texts[line] or next(
            (words for c, words in enumerate(texts) if words and c not in columns), ""
        )
        role = role_of(caption)
        if row == main:
            divided = row + 1 < len(above) and all(above[row + 1][column] for column in columns)
            table.by_column.append(_facet("header", caption, _spread(labels) if divided else labels))
            table.titles += [caption] if role == "indicator" else []
        elif main is None or not any(labels):
            table.titles.append(_title(np.array(texts)))
        elif _are_units(texts, columns):
            table.by_column.append(_facet("unit", caption, labels))
        elif role in _HEADER_ROLES and all(labels):
            table.by_column.append(_facet("aside" if role == "source" else role, caption, labels))
        elif row > main or (row == main - 1 and len(set(labels) - {""}) > 1):
            table.by_column.append(_facet(None, caption, _spread(labels) if row < main else labels))
        else:
            table.titles.append(_title(np.array(texts)))


def _counts_rows(caption: str, cells: Cells) -> bool:
    """Whether a column is the index that pandas or R writes."""
    if plain(caption) not in ("", "index", "x"):
        return False
    numbers = pd.to_numeric(pd.Series(cells[:200]), errors="coerce")
    return bool(mostly(numbers.diff().iloc[1:].abs() == 1) or (len(cells) == 1 and numbers[0] in (0, 1)))


def _check_width(captions: list[str], columns: list[int], body: Cells, rows: Ints) -> None:
    last = max((column for column, caption in enumerate(captions) if caption), default=len(captions))
    if last + 1 in columns and not all(body[:, last + 1] == "") and last in columns:
        spilled = np.flatnonzero(body[:, last + 1] != "")
        if all(
            len(text(cell).partition(".")[0]) <= 3 and isinstance(cell, str)
            for cell in body[spilled[:50], last + 1]
        ):
            raise InputError(
                f"Row {rows[spilled[0]] + 1} has more cells than the header. "
                "A number with a comma in it, such as 12,345, needs quotation marks."
            )


def _check_repeated_headers(cells: Cells, again: list[int], first: list[int]) -> None:
    for row in again:
        if all(_texts(cells[row]) != _texts(cells[header]) for header in first):
            raise InputError(f"Row {row + 1} starts another table. Give each table its own sheet or file.")
