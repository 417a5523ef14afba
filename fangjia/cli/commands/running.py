"""Commands that run flows."""

from typing import Annotated

import typer
from typer import Argument, Option

from fangjia.cli import options as opt
from fangjia.cli.terminal import say
from flows.errors import FAILED, PARTIAL
from flows.settings import home, load_settings
from ingest.errors import InputError
from ingest.sources import SOURCES

commands = typer.Typer()


@commands.command()
def run(source: opt.Sources = None, region: opt.Regions = None, model: opt.Models = None) -> None:
    """The monthly flow, now: collect, screen, refit, forecast, report."""
    _launch("run", sources=_site_names(source), regions=region, models=opt.split(model))


@commands.command()
def collect(
    sources: Annotated[list[str] | None, Argument(help=opt.SITES_HELP)] = None,
    region: opt.Regions = None,
    catch_up: Annotated[bool, Option("--catch-up", help="Also refit, if a refit is overdue.")] = False,
) -> None:
    """Collect what the sites have published since last time."""
    _launch("collect", sources=_site_names(sources), regions=region, catch_up=catch_up)


@commands.command()
def forecast(source: opt.Sources = None, region: opt.Regions = None, model: opt.Models = None) -> None:
    """Screen, refit, forecast and report on what is stored."""
    _launch("forecast", sources=opt.split(source), regions=region, models=opt.split(model))


@commands.command()
def demo() -> None:
    """The monthly flow offline, on simulated data."""
    from flows.steps.simulated import enter_demo_home

    enter_demo_home()
    _launch("demo")
    say(f"Look around with: FANGJIA_HOME={home()} fangjia show chengdu")


@commands.command()
def serve(
    port: Annotated[
        int | None, Option(min=0, max=65535, help="The Prefect server's port. [default: 4200]")
    ] = None,
) -> None:
    """Start Prefect, collect daily, refit monthly, and keep running."""
    from flows.server.api import prefect_api
    from flows.steps.overdue import check_schedule

    settings = load_settings()
    check_schedule(settings)
    settings.database()
    with prefect_api(serve_on=settings.schedule.port if port is None else port) as url:
        from flows.server import serving

        serving.serve(settings, url)


def _site_names(values: list[str] | None) -> list[str] | None:
    names = [name.lower() for name in opt.split(values) or []]
    if unknown := [name for name in names if name not in SOURCES]:
        raise InputError(f"There is no source {unknown[0]!r}. The sources are {', '.join(SOURCES)}.")
    return names or None


def _launch(flow_name: str, **parameters: object) -> None:
    from flows.server.api import prefect_api

    load_settings().database()  # Bad settings or a newer database need not wait for Prefect to start.
    with prefect_api():
        from flows import pipeline

        state = pipeline.launch(flow_name, parameters)
    if not state.is_completed():
        raise typer.Exit(PARTIAL if state.name == "Partial" else FAILED)
