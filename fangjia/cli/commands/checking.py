"""The command that tries the sources."""

from typing import Annotated

import typer
from typer import Argument

from fangjia.cli import options as opt
from fangjia.cli.terminal import say
from flows.errors import FAILED
from flows.settings import load_settings, split_names
from ingest.sources import source_name

commands = typer.Typer()

STYLES = {"ok": "green", "failed": "red", "skipped": "dim"}


@commands.command()
def check(sources: Annotated[list[str] | None, Argument(help=opt.SITES_HELP)] = None) -> None:
    """Try each source gently, and say what was understood or what failed. Stores no figure."""
    from flows.steps.intake.checking import check_sources

    settings = load_settings()
    names = dict.fromkeys(map(source_name, split_names(sources) or settings.collect.sources))
    statuses = set()
    for result in check_sources(settings, list(names)):
        statuses.add(result.status)
        say(f"{result.source}: {result.status}", STYLES[result.status])
        for line in [*result.lines, *(f"The reply is kept in {path}." for path in result.replies)]:
            say(f"  {line}")
    if "failed" in statuses:
        raise typer.Exit(FAILED)
