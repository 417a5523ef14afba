"""Writes a view to a file for spreadsheets. Names come from outside, so none may become a formula."""

import csv
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TextIO

from sqlalchemy import Connection, Engine, Select, column, func, inspect, select, table

from flows.progress import log
from flows.steps.output import whole_file
from ingest.errors import InputError
from storage.database import reading

Lines = Iterable[Iterable[object]]

EXCEL_ROWS = 1_048_576
FORMULA_STARTS = tuple("=+-@＝＋－＠")
# Rows are sorted by those of these columns that the view has.
ORDER = ["source", "city", "district", "market", "kind", "name", "region",
         "run_id", "model", "measure", "month", "horizon", "batch_id"]  # fmt: skip


def export(engine: Engine, output: Path, view: str = "latest_forecasts") -> int:
    """Write CSV or xlsx, by the suffix, and return the number of rows."""
    suffix = output.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"Cannot tell what to write to {output}. End its name in .csv or .xlsx.")
    with reading(engine) as connection:
        query = _whole_view(connection, view)
        count = connection.execute(select(func.count()).select_from(table(view))).scalar_one()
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
        with whole_file(output, engine) as draft, connection.execute(query) as rows:
            if suffix == ".xlsx":
                _write_xlsx(draft, view, list(rows.keys()), rows)
            else:
                # Without the byte-order mark, Excel reads UTF-8 in the system's code page.
                with draft.open("w", encoding="utf-8-sig", newline="") as file:
                    write_csv(file, list(rows.keys()), rows, "\r\n")
    return count


def _whole_view(connection: Connection, view: str) -> Select[tuple[object, ...]]:
    inspector = inspect(connection)
    if view not in (views := sorted(inspector.get_view_names())):
        nearest = get_close_matches(view, views) or views
        raise InputError(f"There is no view {view}. Nearest: {', '.join(nearest)}.")
    names = [described["name"] for described in inspector.get_columns(view)]
    order = [name for name in ORDER if name in names]
    return select(table(view, *map(column, names))).order_by(*order).execution_options(yield_per=10_000)


def write_csv(file: TextIO, header: Sequence[str], rows: Lines, line_end: str) -> None:
    writer = csv.writer(file, lineterminator=line_end)
    writer.writerow(header)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell


def _write_xlsx(path: Path, name: str, header: Sequence[str], rows: Lines) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheet = book.add_worksheet(name)
    for index, title in enumerate(header):
        sheet.set_column(index, index, max(12, len(title) + 4))
    sheet.write_row(0, 0, header, book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(1, 0)
    number = 0
    for number, row in enumerate(rows, start=1):
        for index, cell in enumerate(row):
            # Not `write`, which makes formulas and links of text.
            if isinstance(cell, str):
                sheet.write_string(number, index, cell)
            elif cell is not None:
                sheet.write_number(number, index, cell)
    sheet.autofilter(0, 0, number, len(header) - 1)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
