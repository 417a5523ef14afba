"""Commands that bring files in and take them back."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fangjia.cli.file_options import with_file_options
from fangjia.cli.terminal import say
from flows.settings import load_settings
from ingest.files.hints import Hints, Kind

commands = typer.Typer()


@commands.command("import")
@with_file_options
def import_(
    files: Annotated[list[Path], Argument(help="CSV, xlsx or xls tables, saved pages, or HAR files.")],
    hints: Hints,
    kind: Annotated[Kind | None, Option(help="What the figures are, if the file does not show it.")] = None,
    source: Annotated[str | None, Option(help="Their publisher. [default: file]")] = None,
    name: Annotated[str | None, Option(help="The name of a file's only signal.")] = None,
    revise: Annotated[bool, Option("--revise", help="Store changed values as revisions.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what was understood, and store nothing.")] = False,
) -> None:
    """Store tables, or pages and HAR files saved from a known site."""
    from flows.steps.intake.importing import import_files

    hints = replace(hints, kind=kind, source=source, name=name)
    for line in import_files(load_settings(), files, hints, revise, dry_run):
        say(line)


@commands.command()
def withdraw(
    number: Annotated[int, Argument(help="The import's number, as `status` lists it.", max=2**31 - 1)],
) -> None:
    """Take back a mistaken import."""
    from flows.steps.intake.importing import withdraw_import

    removed = withdraw_import(load_settings(), number)
    say(f"Withdrew import {number} and its {removed:,} figures. Next: `fangjia forecast`.")
