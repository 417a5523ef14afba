"""Reads any table of prices or signals, or pages saved from a known site."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from ingest.batch import Batch
from ingest.collection.saved import is_har, read_saved
from ingest.errors import InputError
from ingest.files.hints import Hints, QuestionError
from ingest.files.layout.axis import Axis, find_axis
from ingest.files.layout.figures import list_figures
from ingest.files.layout.grid import Grid, read_bytes, read_grids
from ingest.files.layout.table import take_apart
from ingest.files.parsing.cells import some
from ingest.files.parsing.words import YEAR, market_in
from ingest.files.series import deals, prices, signals
from ingest.files.series.batches import Reading, add_figures
from ingest.files.summary import summarise
from ingest.regions.names import split_region

__all__ = ["Reading", "file_name", "read_file"]

_PAGE_OR_REPLY = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:<[!?a-zA-Z]|\{|\[\s*[\[{"]|[\w$.]+\(\s*\{)')


def read_file(
    path: Path,
    hints: Hints,
    *,
    today: date | None = None,
    unnamed: str | None = None,
    monthly_only: bool = True,
    urls: Mapping[str, str] | None = None,
) -> Reading:
    """Read a file, or raise InputError with the cause and the options that settle it.

    Prices that name no city take the name `unnamed`, and are refused without one. `urls` are the addresses
    of sites that have moved, by source.
    """
    name, captions = file_name(path), []
    today, unnamed = today or date.today(), unnamed and file_name(Path(unnamed))
    if hints.city == "NAME":
        raise InputError("Put the city's name in place of NAME, as in --city 成都.")
    try:
        with path.open("rb") as file:
            start = file.read(4096)
        if is_har(start):
            from ingest.collection.har import read_har  # the site readers are slow to load

            return _from_site(read_har(path, hints.city, urls))
        content = read_bytes(path)
        if _PAGE_OR_REPLY.match(content):
            return _from_site(read_saved(content, hints.city, hints.market))
        reading, notes = Reading(), []
        tables = _find_tables(read_grids(content, hints.sheet), hints)
        for grid, axis in tables:
            table = take_apart(grid, axis, Path(name).stem, hints)
            captions, its_hints = table.captions, _by_name(hints, table.captions)
            if hints.deals or deals.lists_deals(table, hints):
                table, its_hints = deals.per_square_metre(table, its_hints)
            figures = list_figures(table, its_hints)
            add_figures(reading, figures, its_hints, today, unnamed, monthly_only)
            notes += [f"{grid.sheet}: {note}" if len(tables) > 1 else note for note in figures.notes]
        if len(tables) > 1 and _overlap(reading.batches):
            raise _several_sheets([grid.sheet for grid, _ in tables])
    except QuestionError as question:
        command = ["fangjia", "import", str(path)] if monthly_only else []
        columns = some((f"{number} {caption}" for number, caption in enumerate(captions, 1) if caption), 40)
        lines = [f"{name}: {question}", columns and f"Its columns: {columns}.", "Settle it with:"]
        lines += [f"  {each}" for each in question.commands(command, hints)]
        raise InputError("\n".join(filter(None, lines))) from question
    except OSError as error:
        raise InputError(f"{name}: It cannot be opened: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    reading.summary = summarise(reading.batches, notes)
    return reading


def file_name(path: Path) -> str:
    """The name as text. An archive made on Chinese Windows unpacks to names in GBK."""
    undecoded = re.search("[\udc80-\udcff]", path.name)
    return os.fsencode(path.name).decode("gb18030", "replace") if undecoded else path.name


def _from_site(batches: list[Batch] | None) -> Reading:
    if batches is None:
        raise InputError("It is a page or reply, but from no site that fangjia reads. Save its table as CSV.")
    return Reading(batches, summarise(batches, [note for batch in batches for note in batch.notes]))


def _find_tables(grids: list[Grid], hints: Hints) -> list[tuple[Grid, Axis]]:
    tables = [(grid, axis) for grid in grids if (axis := find_axis(grid.cells, hints.date))]
    if not tables:
        where = f"column {hints.date}" if hints.date else "row or column"
        advice = "" if hints.date else " Try --date COLUMN."
        raise InputError(f"It has no {where} of dates, such as 2024-01, with figures beside them.{advice}")
    names = [grid.sheet for grid, _ in tables]
    # Sheets named for cities, markets or years are parts of one table.
    if len(tables) > 1 and not all(split_region(n) or market_in(n) or YEAR.search(n) for n in names):
        raise _several_sheets(names)
    return tables


def _several_sheets(names: list[str]) -> QuestionError:
    return QuestionError(f"Several sheets hold figures: {some(names, 20)}.", [{"sheet": n} for n in names])


def _overlap(batches: list[Batch]) -> bool:
    frames = pd.concat(frame for batch in batches for frame in (batch.prices, batch.signals))
    return bool(frames.duplicated([*prices.KEY, *signals.KEY, "month"]).any())


def _by_name(hints: Hints, captions: list[str]) -> Hints:
    """The same hints, with the header in place of each column's number."""
    headers = {str(n): caption for n, caption in enumerate(captions, 1) if str(n) not in captions}
    lists: dict[str, Any] = {key: its for key, its in vars(hints).items() if isinstance(its, tuple)}
    lists = {key: [headers.get(name, name) for name in names] for key, names in lists.items()}
    return replace(hints, **lists)
