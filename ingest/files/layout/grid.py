"""Turns a text file or a workbook into grids of cells."""

import csv
import io
import re
import warnings
import zipfile
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pandas as pd
import xlrd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ingest.errors import InputError
from ingest.files.parsing.cells import Cells, folded, some
from ingest.files.parsing.words import is_price

MAX_FILE_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 50_000_000

_Cell = tuple[int, int]
_START = 200_000
_PLAIN_DECIMAL = re.compile(r"(?!(?:19|20)\d\d\.)-?\d+\.(?:\d\d?|\d{4,})")
_GROUPED = re.compile(r"\.\d{3}$")
_ENCODINGS = ["utf_8", "gb18030", "utf_16", "cp1252"]
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# In the order that settles a tie: a comma may also be a decimal mark.
_SEPARATORS = "\t;|,，"


class Grid(NamedTuple):
    cells: Cells
    sheet: str = ""
    # What stands between the cells of a text file; empty for a workbook.
    separator: str = ""


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"It is larger than the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.")
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES)
    if not content or content.isspace():
        raise InputError("It is empty.")
    return content


def read_grids(content: bytes, sheet: str | None) -> list[Grid]:
    """The file's one grid, or those of the chosen or else the visible sheets. Its name is not trusted."""
    if not content.startswith((_ZIP, _OLD_EXCEL)):
        return [_text_grid(content)]
    try:
        return list((_xlsx_grids if content.startswith(_ZIP) else _xls_grids)(content, sheet))
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails anywhere inside the libraries
        raise InputError(f"It is damaged, has a password or is no workbook ({error}).") from error


def _text_grid(content: bytes) -> Grid:
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1)
    # Valid UTF-8 is no accident, however well it also reads as GBK.
    decoded = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if decoded is None:
        raise InputError("It is neither a workbook nor text in a known encoding. Save it as xlsx or CSV.")
    is_utf8 = "utf_8" in decoded.could_be_from_charset
    whole = (content if is_utf8 else str(decoded).encode()).removeprefix(BOM_UTF8).replace(b"\0", b"")
    try:
        separator = max(_SEPARATORS, key=lambda mark: _regularity(whole, mark))
        if not separator.isascii():
            whole, separator = whole.replace(separator.encode(), b","), ","
        lines = list(_lines(whole[:_START], separator))
        try:
            return _split(whole, separator, max(map(len, lines), default=1), _plain_columns(lines))
        except pd.errors.ParserError:  # a later line is longer than the first ones
            return _split(whole, separator, max(map(len, _lines(whole, separator))), _plain_columns(lines))
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(f"It is not a table; a quotation mark may be left open ({error}).") from error


def _lines(content: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.StringIO(content.decode(errors="ignore"), newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _regularity(whole: bytes, separator: str) -> int:
    """How many of the first lines split into the same number of cells."""
    lines = islice(_lines(whole[:_START], separator), 100)
    return max(Counter(len(line) for line in lines if len(line) > 1).values(), default=0)


def _plain_columns(lines: list[list[str]]) -> set[int]:
    """A long file's columns of whole prices, or of decimals whose point is not that of 2016.10 or 1.234."""
    grouped = {n for line in lines for n, cell in enumerate(line) if _GROUPED.search(cell)}
    priced = {n for line in lines[:20] for n, cell in enumerate(line) if is_price(cell)} - grouped
    cells = ((column, cell) for line in lines[500:520] for column, cell in enumerate(line))
    return {n for n, cell in cells if _PLAIN_DECIMAL.fullmatch(cell) or (n in priced and cell.isdecimal())}


def _split(whole: bytes, separator: str, width: int, numeric: set[int]) -> Grid:
    _check_size(whole.count(b"\n") or whole.count(b"\r"), width)
    columns = range(max(width, 1))
    # Making text of a million different numbers takes longer than all the rest, so pandas may convert
    # the stretches of a numeric column that hold nothing else.
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            io.BytesIO(whole),
            sep=separator,
            header=None,
            names=columns,
            dtype={column: object for column in columns if column not in numeric},
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    return Grid(frame.to_numpy(dtype=object), separator=separator)


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"It spans {rows:,} rows by {columns:,} columns, past the limit of {MAX_CELLS:,} cells. "
            "Split it, or delete stray cells."
        )


def _check_archive(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"It unpacks past the limit of {MAX_UNPACKED_BYTES // 10**6} MB. Split it.")
        # One stray cell in a far corner makes the workbook library allocate the whole rectangle.
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                _check_size(*_extent(archive.read(name)))


def _extent(sheet: bytes) -> tuple[int, int]:
    """Rows and columns up to the last filled cell. Columns before AA are too few to matter."""
    far = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', sheet))
    columns = [sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in far]
    last_value = max(sheet.rfind(b"</v>"), sheet.rfind(b"</is>"))
    last_row = re.compile(rb'<row r="(\d+)"').match(sheet, max(0, sheet.rfind(b"<row ", 0, last_value)))
    return int(last_row[1]) if last_row else 0, max(columns, default=26)


def _xlsx_grids(content: bytes, wanted: str | None) -> Iterator[Grid]:
    _check_archive(content)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    for name in _chosen({sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}, wanted):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        yield _sheet_grid(name, sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or [])


def _xls_grids(content: bytes, wanted: str | None) -> Iterator[Grid]:
    """Portals write old workbooks with a faulty directory, which only xlrd forgives."""
    book = xlrd.open_workbook(
        file_contents=content, logfile=io.StringIO(), formatting_info=True, ignore_workbook_corruption=True
    )

    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(float(cell.value), book.datemode)
        return "" if cell.ctype in (xlrd.XL_CELL_ERROR, xlrd.XL_CELL_BOOLEAN) else cell.value

    for name in _chosen({sheet.name: not sheet.visibility for sheet in book.sheets()}, wanted):
        sheet = book.sheet_by_name(name)
        merged = [((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in sheet.merged_cells]
        yield _sheet_grid(name, [list(map(value, row)) for row in sheet.get_rows()], merged)


def _chosen(visible: dict[str, bool], wanted: str | None) -> list[str]:
    if wanted is None:
        return [name for name in visible if visible[name]]
    if named := [name for name in visible if folded(name) == folded(wanted)]:
        return named
    raise InputError(f"It has no sheet {wanted}. --sheet takes one of: {some(visible, 20)}.")


def _sheet_grid(name: str, rows: Sequence[Sequence[object]], merged: list[tuple[_Cell, _Cell]]) -> Grid:
    cells = np.array(rows or [[""]], dtype=object)
    for (top, left), (bottom, right) in merged:
        # A merged label belongs to each of its cells. A merged number was still measured once.
        if top < cells.shape[0] and left < cells.shape[1] and not isinstance(cells[top, left], float):
            cells[top : bottom + 1, left : right + 1] = cells[top, left]
    return Grid(cells, sheet=name)
