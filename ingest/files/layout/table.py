"""Takes a grid apart into titles, dates, labels and values, whichever way its dates run."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ingest.errors import InputError
from ingest.files.hints import Hints, QuestionError
from ingest.files.layout import headers
from ingest.files.layout.axis import Axis
from ingest.files.layout.facets import Facet, assign_roles
from ingest.files.layout.grid import Grid
from ingest.files.parsing.cells import Cells, Ints, mostly, sample, some, spread, text, texts_of
from ingest.files.parsing.dates import NO_YEAR, Times, is_year, moment, read_times
from ingest.files.parsing.numbers import MISSING, is_number
from ingest.files.parsing.words import SOLD, is_named, market_in, measure_in, plain, role_of


@dataclass
class Table:
    """`values` has a row for each date. `by_date` labels those rows and `by_column` its columns."""

    times: Times
    values: np.ndarray
    # The file's row number of each value.
    lines: Ints
    by_date: list[Facet] = field(default_factory=list)
    by_column: list[Facet] = field(default_factory=list)
    # Titles, then the sheet's name, then the file's: what holds for every series unless it says otherwise.
    context: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Where the dates run down: the names of all the file's columns, and of those in `values`.
    captions: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)
    separator: str = ""

    @property
    def facets(self) -> list[Facet]:
        return [*self.by_date, *self.by_column]


def take_apart(grid: Grid, axis: Axis, file_stem: str, hints: Hints) -> Table:
    table = (_dates_across if axis.across else _dates_down)(grid.cells, axis, hints)
    table.separator, table.notes = grid.separator, [*table.times.notes, *table.notes]
    table.context = [*filter(None, [*table.context, grid.sheet]), text(file_stem)]
    assign_roles(table.facets)
    return table


def _column_roles(captions: dict[int, str], region: str | None) -> dict[int, str | None]:
    """What each column beside the dates holds, going by its caption and by --region."""
    roles = {column: role_of(caption) for column, caption in captions.items()}
    told = [column for column, caption in captions.items() if is_named(region, caption, column + 1)]
    if region and not told:
        names = some(filter(None, captions.values()), 40)
        raise InputError(f"It has no column {region}. --region takes one of: {names or 'none'}.")
    return roles | {column: "chosen" for column in told if roles[column] not in ("city", "province")}


def _dates_across(cells: Cells, axis: Axis, hints: Hints) -> Table:
    header = cells[axis.line]
    beneath = texts_of(cells[axis.line + 1, axis.start :]) if axis.line + 1 < len(cells) else []
    if mostly(market_in(words) or measure_in(words) for words in beneath):
        header = header[spread(header != "")]
    times = read_times(header[axis.start :], hints.date_order)
    dated = np.flatnonzero(~np.isnat(times.days))
    columns = dated + axis.start
    below, probe = range(axis.line + 1, len(cells)), columns[:3]
    rows = np.array([r for r in below if any(c != "" and is_number(c) for c in cells[r, columns])], dtype=int)
    again = [r for r in below if all(moment(its) and not is_number(its) for its in texts_of(cells[r, probe]))]
    _check_repeated_headers(cells, again, axis.line)
    rows = np.setdiff1d(rows, np.array(again, dtype=int))
    _check_width(header[None, :], cells[rows], rows)
    values = cells[np.ix_(rows, columns)].T
    table = Table(times._replace(days=times.days[dated]), values, np.broadcast_to(rows + 1, values.shape))

    # The rows that touch the dates may divide them by year, market or measure.
    for row in range(min(axis.line + 2, len(cells))):
        labels = set(texts_of(cells[row, columns])) - {""}
        if abs(row - axis.line) == 1 and row not in rows and len(labels) > 1:
            table.by_date.append(Facet(None, "", cells[row, columns]))
        elif row < axis.line:
            table.context.append(headers.title_of(texts_of(cells[row])))
    unread = []
    captions = {int(column): text(header[column]) for column in np.setdiff1d(np.arange(len(header)), columns)}
    for column, role in _column_roles(captions, hints.region).items():
        numeric = mostly(is_number(words) and not is_year(words) for words in sample(cells[rows, column]))
        if role in (None, "time") and numeric:
            unread.append(captions[column])
        else:
            # A caption such as 月份 in the corner belongs to the dates.
            its = (None, "") if role == "time" else (role, captions[column])
            table.by_column.append(Facet(*its, cells[rows, column], down=True))
    if any(unread):
        table.notes.append(f"Left out columns with no month: {some(filter(None, unread))}.")
    return table


def _dates_down(cells: Cells, axis: Axis, hints: Hints) -> Table:
    above = [texts_of(row) for row in cells[: axis.start]]
    heading = above[-1][axis.line] if above else ""
    times = read_times(cells[axis.start :, axis.line], hints.date_order, heading)
    undated = np.isnat(times.days)
    rows = np.flatnonzero(~undated) + axis.start
    body = cells[rows] if undated.any() else cells[axis.start :]
    samples = {
        column: [words for words in sample(body[:, column]) if not MISSING.fullmatch(words.casefold())]
        for column in range(cells.shape[1])
        if column != axis.line
    }
    year = next((c for c, texts in samples.items() if times.lack_years and mostly(map(is_year, texts))), None)
    numeric = [c for c, texts in samples.items() if texts and 2 * sum(map(is_number, texts)) >= len(texts)]
    main = headers.main_header(above, axis.line, [column for column in numeric if column != year])
    captions = headers.column_captions(above, main, cells.shape[1])

    columns, facets = [], []
    for column, role in _column_roles({column: captions[column] for column in samples}, hints.region).items():
        caption, texts = captions[column], samples[column]
        role = role or ("year" if column == year and not is_year(caption) else None)
        # "Time on market" heads figures, but "day" is a part of the date.
        is_duration = role == "time" and " " in plain(caption) and not mostly(map(moment, texts))
        if role == "time" and not hints.date:
            if times.span == "year" and column in numeric and not is_duration and not any(map(moment, texts)):
                raise InputError(f"In column {caption}, {texts[0]} is no date. Write months as 2024-01.")
            _check_one_date(body, captions, axis.line, column)
        # Codes of places recur, unlike the searches for 楼盘.
        is_figure = column in numeric and role in ("region", "district", "locality", "market")
        varies = is_figure and 2 * len(pd.unique(body[:, column])) > len(body)
        if is_duration or varies or (is_figure and plain(caption).startswith("area")):
            role = None
        if column in numeric and role is None:
            if column or not _counts_rows(caption, body[:, column]):
                columns.append(column)
        elif texts and role != "time":
            facets.append(Facet(role, caption, body[:, column], down=True))
    if main is not None:
        _check_width(cells[main : axis.start], body, rows)
    values = body[:, columns]
    lines = np.broadcast_to(rows[:, None] + 1, values.shape)
    table = Table(times._replace(days=times.days[~undated]), values, lines, facets)
    table.by_column, table.context = headers.read_headers(above, main, columns, axis.line)
    table.captions = [name or f"column {n + 1}" * (n in columns) for n, name in enumerate(captions)]
    table.headers = [table.captions[column] for column in columns]

    skipped = (np.flatnonzero(undated) + axis.start).tolist()
    again = [row for row in skipped if text(cells[row, axis.line]) == (captions[axis.line] or None)]
    _check_repeated_headers(cells, again, main)
    if lost := [row for row in skipped if (cells[row] != "").any()]:
        examples = some(f"row {row + 1} ({headers.title_of(texts_of(cells[row]))[:30]})" for row in lost[:3])
        table.notes.append(f"Left out {len(lost):,} row(s) with no date, such as {examples}.")
    return table


def _check_one_date(body: Cells, captions: list[str], axis: int, other: int) -> None:
    """Ask which of two columns of dates counts, unless they agree or one is the day of the deal."""
    names = captions[axis], captions[other]
    if names[0] == names[1] and (body[:, other] != body[:, axis]).any():
        raise InputError(f"It has two columns named {names[0]} that differ. Give each table its own sheet.")
    pairs = [(moment(text(row[axis])), moment(text(row[other]))) for row in body[:50]]
    dated = [(a.start, b.start) for a, b in pairs if a and b and b.span != "year" and b.start.year != NO_YEAR]
    differ = 5 * sum((a.year, a.month) != (b.year, b.month) for a, b in dated) > len(pairs)
    unread = not any(b or is_number(row[other]) for (_, b), row in zip(pairs, body, strict=False))
    if (differ or (unread and SOLD.search(plain(names[1])))) and not SOLD.search(plain(names[0])):
        raise QuestionError(f"It has two columns of dates: {some(names)}.", [{"date": n} for n in names])


def _counts_rows(caption: str, cells: Cells) -> bool:
    """Whether a column is the index that pandas or R writes."""
    if plain(caption) not in ("", "index", "x"):
        return False
    numbers = pd.to_numeric(pd.Series(cells[:200]), errors="coerce")
    return bool(mostly(numbers.diff().iloc[1:].abs() == 1) or (len(cells) == 1 and numbers[0] in (0, 1)))


def _check_width(header: Cells, body: Cells, rows: Ints) -> None:
    """An unquoted 12,345 makes two cells of one number, and pushes its row past the header."""
    width = np.flatnonzero((header != "").any(axis=0)).max(initial=-1) + 1
    if not 0 < width < body.shape[1]:
        return
    for place in np.flatnonzero(body[:, width] != "")[:50]:
        written = "\t".join(cell if isinstance(cell, str) else "" for cell in body[place])
        if re.search(r"(?:^|\t)\d+\t\d{1,3}(?:\.\d+)?(?:\t|$)", written):
            raise InputError(
                f"Row {rows[place] + 1} has more cells than the header. "
                "A number with a comma in it, such as 12,345, needs quotation marks."
            )


def _check_repeated_headers(cells: Cells, again: list[int], first: int | None) -> None:
    for row in again:
        if first is None or texts_of(cells[row]) != texts_of(cells[first]):
            raise InputError(f"Row {row + 1} starts another table. Give each table its own sheet or file.")
