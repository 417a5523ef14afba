"""Commands that work on a file, with no database."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import fangjia
from fangjia.cli import options as opt
from fangjia.cli.file_options import with_file_options
from fangjia.cli.terminal import print_frame
from flows.errors import PARTIAL
from flows.settings import load_settings, split_names
from ingest.files.hints import Hints
from models import LONGEST_HORIZON

commands = typer.Typer()

Prices = Annotated[Path, Argument(help="A table of prices, which may hold signals too.")]
ORIGINS_HELP = "Last periods seen: 2018-03,2018-08 or 2018-01..2018-12, 2022Q4, 2022. [default: up to six]"


@commands.command()
@with_file_options
def backtest(
    file: Prices,
    hints: Hints,
    origins: Annotated[str | None, Option(help=ORIGINS_HELP)] = None,
    horizon: Annotated[
        int | None,
        Option(min=1, max=LONGEST_HORIZON, help="Periods ahead. [default: 12 months, 4 quarters or 3 years]"),
    ] = None,
    model: opt.Models = None,
    set_: opt.Assignments = None,
    signals: opt.Signals = None,
    official: opt.Official = None,
    output: Annotated[Path | None, Option(dir_okay=False, help="A CSV file for every forecast.")] = None,
) -> None:
    """Compare models on a file's past, with no database. [default models: naive, damped, recommended]"""
    from fangjia.cli.backtest import check_output, print_scores, read_files, write_forecasts
    from flows.steps.frames.backtesting import DEFAULT_MODELS

    settings, assigned = load_settings(), opt.assignments(set_)
    check_output(output, [file, official, *(signals or [])])
    data = read_files(file, hints, signals, settings)
    result = fangjia.backtest(
        data.prices,
        data.signals,
        official,
        split_names(model) or DEFAULT_MODELS,
        horizon,
        origins=origins,
        settings={"seed": settings.seed, **assigned},
        workers=settings.workers,
        dask_address=settings.dask_address,
    )
    print_scores(result)
    if output:
        write_forecasts(result.forecasts, data, output)
    if result.failed:
        raise typer.Exit(PARTIAL)


@commands.command()
@with_file_options
def screen(file: Prices, hints: Hints, signals: opt.Signals = None, set_: opt.Assignments = None) -> None:
    """Print how each signal correlates with a file's prices, with no database."""
    from fangjia.cli.backtest import read_files

    data = read_files(file, hints, signals, load_settings())
    table = fangjia.screen(data.prices, data.signals, settings=opt.assignments(set_))
    table = table.sort_values(["kept", "change_correlation"], key=abs, ascending=False)
    for names, rows in table.groupby(["city", "district", "market"]):
        print_frame(" ".join(filter(None, map(str, names))), rows.loc[:, "kind":])
