"""Puts the commands together, and turns errors into messages."""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer
from typer import Option

from fangjia.cli.commands import (
    analysing,
    checking,
    configuring,
    importing,
    reading,
    running,
    stressing,
    studying,
)
from fangjia.cli.terminal import TerminalLog, note, say
from flows.errors import describe, exit_status
from flows.progress import log

app = typer.Typer(
    help="Collects Chinese house prices and forecasts them every month. Start with `fangjia demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110},
)
for group in (running, checking, importing, analysing, studying, reading, stressing, configuring):
    app.add_typer(group.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"fangjia {version('fangjia')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None: ...


def main() -> None:
    # Fitting is spread over processes, where threaded linear algebra would be slower and change last digits.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # Imports make a great many objects that live for good; the collector need not keep looking at them.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Western code page has no Chinese names.
    terminal = TerminalLog()
    log.setLevel(logging.DEBUG)
    log.addHandler(terminal)
    try:
        app()
    except Exception as error:
        status = exit_status(error)
        if status is None:
            raise
        note(f"Error: {describe(error)}", "red")
        sys.exit(status)
    finally:
        log.removeHandler(terminal)
        terminal.close()
        gc.freeze()
