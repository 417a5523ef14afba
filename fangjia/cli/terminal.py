"""Printing. Names come from outside, so nothing is read as markup and no control code gets through."""

import logging
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd
    from rich.progress import Progress


CONTROL_CODES = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Wide enough that a table sent to a pipe or a log is never folded.
PIPE_WIDTH = 240


def plain(text: str) -> str:
    return CONTROL_CODES.sub("\ufffd", text)


def _console(stderr: bool) -> Console:
    on_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, width=None if on_terminal else PIPE_WIDTH, highlight=False)


def say(text: str = "", style: str = "") -> None:
    """Print a result."""
    _console(stderr=False).print(Text(plain(text), style), soft_wrap=True)


def note(text: str, style: str = "dim") -> None:
    """Print progress or an error, apart from the results."""
    _console(stderr=True).print(Text(plain(text), style), soft_wrap=True)


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], labels: int | None = None
) -> None:
    """Numbers are aligned right, and so is every column after the first `labels`."""
    cells = [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        numeric = any(isinstance(row[index], int | float) for row in cells)
        numeric |= labels is not None and index >= labels
        table.add_column(Text(plain(str(name))), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(plain(_cell(value))) for value in row))
    say(title, "bold")
    _console(stderr=False).print(table)
    say()


def print_frame(title: str, frame: "pd.DataFrame") -> None:
    unlabelled = frame.index.names == [None] and frame.index.dtype.kind == "i"
    table = (
        frame if unlabelled else frame.rename_axis([name or "" for name in frame.index.names]).reset_index()
    )
    print_table(title, list(map(str, table)), table.itertuples(index=False))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:,.3f}" if abs(value) >= 10 else f"{value:.4f}"
    return "" if value is None else str(value)


class TerminalLog(logging.Handler):
    """Shows the library's log as notes, and its counts as a progress bar."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if "total" in vars(record):
            self._advance(record.getMessage(), vars(record)["done"], vars(record)["total"])
        else:
            note(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim")

    def _advance(self, description: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from rich.progress import Progress

            self._bar = Progress(console=_console(stderr=True), transient=True)
            self._bar.add_task("")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=description, completed=done, total=total)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None
