"""Commands that read what is stored."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from fangjia.cli import options as opt
from fangjia.cli.terminal import say
from flows.settings import load_settings

commands = typer.Typer()


@commands.command()
def show(
    region: opt.Region,
    format_: Annotated[
        Literal["table", "csv", "json"], Option("--format", help="How to print it.")
    ] = "table",
) -> None:
    """Print the current forecast of each of a region's series."""
    from fangjia.cli import show

    show.show(load_settings().database(), " ".join(region), format_)


@commands.command()
def explain(
    region: opt.Region, model: Annotated[str, Option(help="The model to explain.")] = "recommended"
) -> None:
    """Print the weights, signals and tables behind a forecast."""
    from fangjia.cli.explain import print_explanation

    print_explanation(load_settings(), " ".join(region), model)


@commands.command()
def status() -> None:
    """Print freshness, runs, failures and data warnings."""
    from fangjia.cli.status import print_status

    settings = load_settings()
    print_status(settings.database(), settings)


@commands.command()
def report(
    output: Annotated[Path | None, Option(dir_okay=False, help="The HTML file to write.")] = None,
) -> None:
    """Write the HTML report again from what is stored."""
    from flows.report.page import write_report

    settings = load_settings()
    say(f"Report: {write_report(settings.database(), settings, output)}")


@commands.command()
def export(
    output: Annotated[Path, Option(dir_okay=False, help="A .csv or .xlsx file.")],
    view: Annotated[str, Option(help="The view to export.")] = "latest_forecasts",
) -> None:
    """Write the forecasts, or any view, for a spreadsheet."""
    from flows.steps import export

    say(f"Wrote {export.export(load_settings().database(), output, view):,} rows to {output}")
