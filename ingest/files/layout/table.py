"""Takes a grid apart into titles, dates, labels and values, whichever way its dates run."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ingest.errors import InputError
from ingest.files.hints import DateOrder
from ingest.files.layout.axis import Axis
from ingest.files.layout.headers import (
    Facet,
    column_captions,
    is_year,
    main_header,
    make_facet,
    read_headers,
    spread_right,
    texts_of,
    title_of,
)
from ingest.files.parsing.cells import Cells, Ints, mostly, sample, some, text
from ingest.files.parsing.dates import Times, moment, read_times
from ingest.files.parsing.numbers import MISSING, is_number
from ingest.files.parsing.words import market_in, measure_in, plain, role_of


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


def _dates_across(cells: Cells, axis: Axis, order: DateOrder | None) -> Table:
    header = cells[axis.line]
    beneath = texts_of(cells[axis.line + 1, axis.start :]) if axis.line + 1 < len(cells) else []
    if mostly(market_in(words) or measure_in(words) for words in beneath):
        header = spread_right(header)
    times = read_times(header[axis.start :], order)
    dated = np.flatnonzero(~np.isnat(times.days))
    columns = dated + axis.start
    below = range(axis.line + 1, len(cells))
    rows = np.array(
        [row for row in below if any(cell != "" and is_number(cell) for cell in cells[row, columns])],
        dtype=int,
    )
    if again := [
        row for row in below if all(moment(w) and not is_number(w) for w in texts_of(cells[row, columns[:3]]))
    ]:
        _check_repeated_headers(cells, again, [axis.line])
        rows = np.setdiff1d(rows, again)
    _check_width(header[None, :], cells[rows], rows)
    values = cells[np.ix_(rows, columns)].T
    table = Table(
        Times(times.days[dated], times.span, times.note), values, np.broadcast_to(rows + 1, values.shape)
    )

    # The rows that touch the dates may divide them by year, market or measure.
    for row in range(min(axis.line + 2, len(cells))):
        labels = set(texts_of(cells[row, columns])) - {""}
        if row != axis.line and abs(row - axis.line) == 1 and row not in rows and len(labels) > 1:
            table.by_date.append(make_facet(None, "", cells[row, columns]))
        elif row < axis.line:
            table.titles.append(title_of(cells[row]))
    unread = []
    for column in np.setdiff1d(np.arange(len(header)), columns):
        caption, labels_below = text(header[column]), cells[rows, column]
        role = role_of(caption)
        if role in (None, "time") and mostly(is_number(w) and not is_year(w) for w in sample(labels_below)):
            unread.append(caption)
        else:
            table.by_column.append(make_facet(None if role == "time" else role, caption, labels_below))
    if any(unread):
        table.notes.append(f"Left out columns with no month: {some(filter(None, unread))}.")
    return table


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
    above = [texts_of(row) for row in cells[: axis.start]]
    main = main_header(above, axis.line, numeric)
    captions = column_captions(above, main, cells.shape[1])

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
        # "Time on market" heads figures, "day" a part of the date.
        if role == "time" and " " in plain(captions[column]) and not mostly(map(moment, texts)):
            role = None
        if column in numeric and role is None:
            if column or not _counts_rows(captions[column], body[:, column]):
                columns.append(column)
        elif texts and role != "time":
            facets.append(make_facet(role, captions[column], body[:, column]))
    if main is not None:
        _check_width(cells[main : axis.start], body, rows)
    values = body[:, columns]
    lines = np.broadcast_to(rows[:, None] + 1, values.shape)
    table = Table(Times(times.days[~undated], times.span, times.note), values, lines, facets)
    table.by_column, table.titles = read_headers(above, main, columns, axis.line)

    skipped = (np.flatnonzero(undated) + axis.start).tolist()
    again = [
        row for row in skipped if captions[axis.line] and text(cells[row, axis.line]) == captions[axis.line]
    ]
    _check_repeated_headers(cells, again, [] if main is None else [main])
    if lost := [row for row in skipped if (cells[row] != "").any()]:
        examples = some((f"row {row + 1} ({title_of(cells[row])[:30]})" for row in lost[:3]), 3)
        table.notes.append(f"Left out {len(lost):,} row(s) with no date, such as {examples}.")
    return table


def _counts_rows(caption: str, cells: Cells) -> bool:
    """Whether a column is the index that pandas or R writes."""
    if plain(caption) not in ("", "index", "x"):
        return False
    numbers = pd.to_numeric(pd.Series(cells[:200]), errors="coerce")
    return bool(mostly(numbers.diff().iloc[1:].abs() == 1) or (len(cells) == 1 and numbers[0] in (0, 1)))


def _check_width(headers: Cells, body: Cells, rows: Ints) -> None:
    """An unquoted 12,345 makes two cells of one number, and pushes its row past the header."""
    width = np.flatnonzero((headers != "").any(axis=0)).max(initial=-1) + 1
    if not 0 < width < body.shape[1]:
        return
    for place in np.flatnonzero(body[:, width] != "")[:50]:
        written = "\t".join(cell if isinstance(cell, str) else "" for cell in body[place])
        if re.search(r"(?:^|\t)\d+\t\d{1,3}(?:\.\d+)?(?:\t|$)", written):
            raise InputError(
                f"Row {rows[place] + 1} has more cells than the header. "
                "A number with a comma in it, such as 12,345, needs quotation marks."
            )


def _check_repeated_headers(cells: Cells, again: list[int], first: list[int]) -> None:
    for row in again:
        if all(texts_of(cells[row]) != texts_of(cells[header]) for header in first):
            raise InputError(f"Row {row + 1} starts another table. Give each table its own sheet or file.")
