"""Commands that work on a file, with no database."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fangjia.cli import options as opt
from flows.errors import PARTIAL
from flows.settings import load_settings

commands = typer.Typer()


@commands.command()
def backtest(
    file: Annotated[Path, Argument(help="A table of prices.")],
    origins: Annotated[
        str | None, Option(help="Last months seen: 2018-03,2018-08 or 2018-01..2018-12. [default: up to six]")
    ] = None,
    horizon: Annotated[int, Option(min=1, max=36, help="Months ahead.")] = 12,
    model: opt.Models = None,
    set_: Annotated[
        list[str] | None, Option("--set", help="KEY=VALUE or MODEL.KEY=VALUE; repeatable.")
    ] = None,
    signals: Annotated[
        list[Path] | None, Option(help="A table of keywords or indicators; repeatable.")
    ] = None,
    output: Annotated[Path | None, Option(dir_okay=False, help="A CSV file for every forecast.")] = None,
    city: opt.City = None,
    market: opt.Market = None,
    sheet: opt.Sheet = None,
    column: opt.Column = None,
    unit: opt.Unit = None,
    measure: opt.Measure = None,
    date_order: opt.DateOrder = None,
    decimal: opt.Decimal = None,
    frequency: opt.Frequency = None,
    duplicates: opt.Duplicates = None,
    lag_days: opt.LagDays = None,
) -> None:
    """Compare models on a file's past, with no database. [default models: naive, damped, recommended]"""
    hints = opt.hints_from(locals())
    from fangjia.cli.backtest import Request, run_backtest

    request = Request(file, hints, signals or [], origins, horizon, opt.split(model), set_ or [], output)
    if not run_backtest(request, load_settings()):
        raise typer.Exit(PARTIAL)
