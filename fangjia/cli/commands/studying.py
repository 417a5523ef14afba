"""The command that repeats a paper's study on a file."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import fangjia
from fangjia.cli import options as opt
from fangjia.cli.file_options import with_file_options
from fangjia.cli.terminal import say
from flows.settings import load_settings
from ingest.errors import InputError
from ingest.files.hints import Hints
from models import LONGEST_HORIZON

if TYPE_CHECKING:
    import pandas as pd

commands = typer.Typer()

METHOD_HELP = "fractional-grey, weighted-markov, keywords, indicators or lstm."
ORIGINS_HELP = "The rolling origins, as in backtest: 2022-12..2023-11. [default: the newest 24]"


@commands.command()
@with_file_options
def study(
    file: Annotated[Path, Argument(help="A table of prices, which may hold keywords or indicators too.")],
    hints: Hints,
    method: Annotated[str, Option(help=METHOD_HELP)],
    output: Annotated[Path, Option(file_okay=False, help="A folder for the page and the workbook.")],
    series: Annotated[
        str | None, Option(help="Which series, if the file has several: 成都, '广州 resale'.")
    ] = None,
    holdout: Annotated[
        int | None, Option(min=0, help="Last periods kept from the fit. [default: the paper's]")
    ] = None,
    horizon: Annotated[
        int | None, Option(min=1, max=LONGEST_HORIZON, help="Periods ahead. [default: the paper's]")
    ] = None,
    origins: Annotated[str | None, Option(help=ORIGINS_HELP)] = None,
    set_: opt.Assignments = None,
    seed: Annotated[int | None, Option(min=0, help="[default: the one in the settings]")] = None,
    language: Annotated[Literal["en", "zh"] | None, Option(help="[default: the one in the settings]")] = None,
    signals: opt.Signals = None,
    official: opt.Official = None,
) -> None:
    """Repeat one of the five papers' studies on a file, and test its models out of sample."""
    from fangjia.cli.backtest import check_output, read_files
    from flows.report.studies.writing import study_files, write_study

    settings = load_settings()
    output.mkdir(parents=True, exist_ok=True)
    for path in study_files(method, output):
        check_output(path, [file, official, *(signals or [])])
    data = read_files(file, hints, signals, settings)
    region, market = _chosen(data.prices, series or "")
    result = fangjia.study(
        data.prices,
        method,
        data.signals,
        official,
        region=region,
        market=market,
        holdout=holdout,
        horizon=horizon,
        origins=origins,
        settings=opt.assignments(set_),
        seed=settings.seed if seed is None else seed,
        language=language or settings.language,
        workers=settings.workers,
    )
    page, workbook = write_study(replace(result, command=shlex.join(["fangjia", *sys.argv[1:]])), output)
    say(result.conclusion)
    say(f"Wrote {page} and {workbook}")


def _chosen(prices: "pd.DataFrame", series: str) -> tuple[str | None, str | None]:
    """The region and the market that `--series` names."""
    from flows.steps.frames.panels import rows_of

    words = series.split()
    market = words.pop() if words and words[-1] in set(prices["market"]) else None
    region = " ".join(words) or None
    names = rows_of(prices, region, market)[["city", "district", "market"]].drop_duplicates()
    if len(names) > 1:
        example = " ".join(filter(None, names.iloc[0]))
        raise InputError(
            f"A study takes one series, not {len(names):,}. Choose it, as in --series '{example}'."
        )
    return region, market
