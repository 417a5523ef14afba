"""The command line. Each command imports what it needs, so that the quick ones stay quick."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from flows import options as opt
from flows.errors import FAILED, PARTIAL, describe, exit_status
from flows.settings import home, load_settings, settings_path
from flows.terminal import note, say
from ingest.errors import InputError
from ingest.files.hints import Hints, Kind
from ingest.sources.settings import SITE_URLS

app = typer.Typer(
    help="Collects Chinese house prices and forecasts them every month. Start with `fangjia demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"fangjia {version('fangjia')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None: ...


@app.command()
def run(source: opt.Sources = None, region: opt.Regions = None, model: opt.Models = None) -> None:
    """The monthly flow, now: collect, screen, refit, forecast, report."""
    _launch("run", sources=_site_names(source), regions=region, models=_split(model))


@app.command()
def collect(
    sources: Annotated[list[str] | None, Argument(help=opt.SITES_HELP)] = None,
    region: opt.Regions = None,
    catch_up: Annotated[bool, Option("--catch-up", help="Also refit, if a refit is overdue.")] = False,
) -> None:
    """Collect what the sites have published since last time."""
    _launch("collect", sources=_site_names(sources), regions=region, catch_up=catch_up)


@app.command()
def forecast(source: opt.Sources = None, region: opt.Regions = None, model: opt.Models = None) -> None:
    """Screen, refit, forecast and report on what is stored."""
    _launch("forecast", sources=_split(source), regions=region, models=_split(model))


@app.command()
def demo() -> None:
    """The monthly flow offline, on simulated data."""
    from flows.simulated import enter_demo_home

    enter_demo_home()
    _launch("demo")
    say(f"Look around with: FANGJIA_HOME={home()} fangjia show chengdu")


@app.command()
def serve(
    port: Annotated[
        int | None, Option(min=0, max=65535, help="The Prefect server's port. [default: 4200]")
    ] = None,
) -> None:
    """Start Prefect, collect daily, refit monthly, and keep running."""
    from flows.overdue import check_schedule
    from flows.prefect_server import prefect_api

    settings = load_settings()
    check_schedule(settings)
    settings.database()
    with prefect_api(serve_on=settings.schedule.port if port is None else port) as url:
        from flows import serving

        serving.serve(settings, url)


@app.command("import")
def import_(
    files: Annotated[list[Path], Argument(help="CSV, TSV, xlsx or xls tables, or pages saved from a site.")],
    kind: Annotated[Kind | None, Option(help="What the figures are, if the file does not show it.")] = None,
    source: Annotated[str | None, Option(help="Their publisher. [default: file]")] = None,
    city: opt.City = None,
    market: opt.Market = None,
    sheet: opt.Sheet = None,
    column: opt.Column = None,
    name: Annotated[str | None, Option(help="The name of a file's only signal.")] = None,
    unit: opt.Unit = None,
    measure: opt.Measure = None,
    date_order: opt.DateOrder = None,
    decimal: opt.Decimal = None,
    frequency: opt.Frequency = None,
    duplicates: opt.Duplicates = None,
    lag_days: opt.LagDays = None,
    revise: Annotated[bool, Option("--revise", help="Store changed values as revisions.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what was understood, and store nothing.")] = False,
) -> None:
    """Store tables, or pages saved from a known site."""
    hints = _hints(locals())
    from flows.importing import import_files

    for line in import_files(load_settings(), files, hints, revise, dry_run):
        say(line)


@app.command()
def withdraw(
    number: Annotated[int, Argument(help="The import's number, as `status` lists it.", max=2**31 - 1)],
) -> None:
    """Take back a mistaken import."""
    from flows.importing import withdraw_import

    removed = withdraw_import(load_settings(), number)
    say(f"Withdrew import {number} and its {removed:,} figures. Next: `fangjia forecast`.")


@app.command()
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
    hints = _hints(locals())
    from flows.backtesting import Request, run_backtest

    request = Request(file, hints, signals or [], origins, horizon, _split(model), set_ or [], output)
    if not run_backtest(request, load_settings()):
        raise typer.Exit(PARTIAL)


@app.command()
def show(
    region: opt.Region,
    format_: Annotated[
        Literal["table", "csv", "json"], Option("--format", help="How to print it.")
    ] = "table",
) -> None:
    """Print the current forecast of each of a region's series."""
    from flows import show

    show.show(load_settings().database(), " ".join(region), format_)


@app.command()
def explain(
    region: opt.Region, model: Annotated[str, Option(help="The model to explain.")] = "recommended"
) -> None:
    """Print the weights, signals and tables behind a forecast."""
    from flows.explaining import print_explanation

    print_explanation(load_settings(), " ".join(region), model)


@app.command()
def status() -> None:
    """Print freshness, runs, failures and data warnings."""
    from flows.status import print_status

    settings = load_settings()
    print_status(settings.database(), settings)


@app.command()
def report(
    output: Annotated[Path | None, Option(dir_okay=False, help="The HTML file to write.")] = None,
) -> None:
    """Write the HTML report again from what is stored."""
    from flows.report.page import write_report

    settings = load_settings()
    say(f"Report: {write_report(settings.database(), settings, output)}")


@app.command()
def export(
    output: Annotated[Path, Option(dir_okay=False, help="A .csv or .xlsx file.")],
    view: Annotated[str, Option(help="The view to export.")] = "latest_forecasts",
) -> None:
    """Write the forecasts, or any view, for a spreadsheet."""
    from flows import export

    say(f"Wrote {export.export(load_settings().database(), output, view):,} rows to {output}")


@app.command()
def settings(
    write: Annotated[bool, Option("--write", help="Save it as fangjia.toml in the home.")] = False,
) -> None:
    """Print a commented settings file."""
    from flows.settings_file import commented_settings

    path = settings_path()
    if not write:
        say(commented_settings())
    elif path.exists():
        raise InputError(f"{path} exists already, and was left as it is.")
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(commented_settings(), "utf-8")
        say(f"Wrote {path}")


def _hints(arguments: dict[str, Any]) -> Hints:
    return Hints(**{name: arguments.get(name) for name in vars(Hints())})


def _split(values: list[str] | None) -> list[str] | None:
    """Names may be given one by one, or joined by commas."""
    return [name.strip() for value in values or [] for name in value.split(",") if name.strip()] or None


def _site_names(values: list[str] | None) -> list[str] | None:
    names = [name.lower() for name in _split(values) or []]
    if unknown := [name for name in names if name not in SITE_URLS]:
        raise InputError(f"There is no source {unknown[0]!r}. The sources are {', '.join(SITE_URLS)}.")
    return names or None


def _launch(flow_name: str, **parameters: object) -> None:
    from flows.prefect_server import prefect_api

    load_settings().database()  # Bad settings or a newer database need not wait for Prefect to start.
    with prefect_api():
        from flows import pipeline

        state = pipeline.launch(flow_name, parameters)
    if not state.is_completed():
        raise typer.Exit(PARTIAL if state.name == "Partial" else FAILED)


def main() -> None:
    # Fitting is spread over processes, where threaded linear algebra would be slower and change last digits.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # Imports make a great many objects that live for good; the collector need not keep looking at them.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Western code page has no Chinese names.
    try:
        app()
    except Exception as error:
        status = exit_status(error)
        if status is None:
            raise
        note(f"Error: {describe(error)}", "red")
        sys.exit(status)
    finally:
        gc.freeze()
