"""Writes a view to a file for spreadsheets. Names come from outside, so none may become a formula."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TextIO

from sqlalchemy import Engine

from flows.progress import log
from flows.steps.output import whole_file
from ingest.errors import InputError
from storage.database import reading
from storage.queries import count_rows, view_names, whole_view

Lines = Iterable[Iterable[object]]

EXCEL_ROWS = 1_048_576
NARROWEST_COLUMN, WIDEST_COLUMN = 12, 60
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def export(engine: Engine, output: Path, view: str = "latest_forecasts") -> int:
    """Write CSV or xlsx, by the suffix, and return the number of rows."""
    suffix = table_suffix(output)
    with reading(engine) as connection:
        if view not in (views := view_names(connection)):
            nearest = get_close_matches(view, views) or views
            raise InputError(f"There is no view {view}. Nearest: {', '.join(nearest)}.")
        count = count_rows(connection, view)
        if not count:
            raise InputError(
                f"{view} is empty, so nothing was written. `fangjia status` shows what is stored."
            )
        if count >= EXCEL_ROWS:
            excess = (
                f"{view} has {count:,} rows, and an Excel sheet holds {EXCEL_ROWS - 1:,} below its header."
            )
            if suffix == ".xlsx":
                raise InputError(f"{excess} Export it to .csv, or query the database for a part of it.")
            log.warning(f"{excess} Open this file with another program.")
        with whole_view(connection, view) as rows:
            write_table(output, view, list(rows.keys()), rows, engine)
    return count


def table_suffix(output: Path) -> str:
    if (suffix := output.suffix.lower()) not in (".csv", ".xlsx"):
        raise InputError(f"Cannot tell what to write to {output}. End its name in .csv or .xlsx.")
    return suffix


def write_table(output: Path, name: str, header: Sequence[str], rows: Lines, engine: Engine) -> None:
    with whole_file(output, engine) as draft:
        if table_suffix(output) == ".xlsx":
            write_workbook(draft, {name: (header, rows)})
        else:
            # Without the byte-order mark, Excel reads UTF-8 in the system's code page.
            with draft.open("w", encoding="utf-8-sig", newline="") as file:
                write_csv(file, header, rows, "\r\n")


def write_csv(file: TextIO, header: Sequence[str], rows: Lines, line_end: str) -> None:
    writer = csv.writer(file, lineterminator=line_end)
    writer.writerow(header)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell


def write_workbook(path: Path, sheets: Mapping[str, tuple[Sequence[str], Lines]]) -> None:
    """Write each sheet's header and rows. A missing or infinite number leaves its cell empty."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    heading = book.add_format({"bold": True, "bottom": 1})
    for name, (header, rows) in sheets.items():
        _write_sheet(book.add_worksheet(name), header, rows, heading)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _write_sheet(sheet: Any, header: Sequence[str], rows: Iterable[Iterable[Any]], heading: object) -> None:
    # Not `write`, which makes formulas and links of text.
    for index, title in enumerate(header):
        sheet.write_string(0, index, title, heading)
    number, lengths = 0, [len(title) for title in header]
    for number, row in enumerate(rows, start=1):
        for index, cell in enumerate(row):
            if isinstance(cell, str):
                sheet.write_string(number, index, cell)
                lengths[index] = max(lengths[index], len(cell))
            elif cell is not None and math.isfinite(cell):
                sheet.write_number(number, index, float(cell))
    for index, length in enumerate(lengths):
        sheet.set_column(index, index, min(max(NARROWEST_COLUMN, length + 4), WIDEST_COLUMN))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, number, len(header) - 1)
