"""Small files for the reader's tests, and its results as plain values."""

import shlex
from dataclasses import replace
from datetime import date

from openpyxl import Workbook

from ingest.files.hints import Hints
from ingest.files.reader import read_file

TODAY = date(2025, 6, 10)


def save_text(folder, content, name="data.csv", encoding="utf-8"):
    """Lines may be divided by ` | `, to keep a small table on one line of a test."""
    path = folder / name
    path.write_bytes(content.replace(" | ", "\n").encode(encoding))
    return path


def save_book(folder, sheets, merged=()):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


def read(path, **hints):
    return read_file(path, Hints(**hints), today=TODAY)


def suggestions(error):
    """The options of each command that a question prints, as arguments for `read`."""
    found = []
    for line in str(error).partition("Settle it with:\n")[2].splitlines():
        hints = {}
        for option in shlex.join(shlex.split(line)[3:]).removeprefix("--").split(" --"):
            name, *given = shlex.split(option)
            if name in ("price", "search", "indicator", "column"):
                hints.setdefault(name, []).extend(given)
            else:
                hints[name.replace("-", "_")] = given[0] if given else True
        found.append(hints)
    return found


def prices_of(reading):
    return values(replace(reading, batches=[batch for batch in reading.batches if len(batch.prices)]))


def values(reading):
    """{"北京 朝阳 new 2024-01": 100.0}, with the measure where it is no price; {"全国 CPI 2024-01": 1.0}."""
    found = []
    for batch in reading.batches:
        for row in batch.prices.itertuples():
            measure = "" if row.measure == "price" else row.measure
            found.append(((row.city, row.district, row.market, measure, row.month), row.value))
        found += [((row.region, row.name, row.month), row.value) for row in batch.signals.itertuples()]
    named = {" ".join(filter(None, key)): value for key, value in found}
    assert len(named) == len(found)
    return named
