"""Commands that run flows."""

import os
import shlex
import sys
from functools import partial
from typing import Annotated

import typer
from typer import Argument, Option

from fangjia.cli import options as opt
from fangjia.cli.terminal import say
from flows.errors import FAILED, PARTIAL
from flows.settings import home, load_settings, split_names
from ingest.sources import source_name
from models import LONGEST_HORIZON

commands = typer.Typer()
Horizon = Annotated[
    int | None, Option(min=1, max=LONGEST_HORIZON, help="Months to forecast. [default: as in the settings]")
]


@commands.command()
def run(
    source: opt.Sources = None, region: opt.Regions = None, model: opt.Models = None, horizon: Horizon = None
) -> None:
    """The monthly flow, now: collect, screen, refit, forecast, report."""
    _launch("run", sources=_site_names(source), regions=region, models=model, horizon=horizon)


@commands.command()
def collect(
    sources: Annotated[list[str] | None, Argument(help=opt.SITES_HELP)] = None,
    region: opt.Regions = None,
    catch_up: Annotated[bool, Option("--catch-up", help="Also refit, if a refit is overdue.")] = False,
) -> None:
    """Collect what the sites have published since last time."""
    _launch("collect", sources=_site_names(sources), regions=region, catch_up=catch_up)


@commands.command()
def forecast(
    source: opt.Sources = None, region: opt.Regions = None, model: opt.Models = None, horizon: Horizon = None
) -> None:
    """Screen, refit, forecast and report on what is stored."""
    _launch("forecast", sources=source, regions=region, models=model, horizon=horizon)


@commands.command()
def demo() -> None:
    """The monthly flow offline, on simulated data."""
    from flows.steps.intake.simulated import enter_demo_home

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
    is_own_server = not os.environ.get("PREFECT_API_URL")
    with prefect_api(settings, serve_on=settings.schedule.port if port is None else port) as url:
        from flows.server import serving

        serving.serve(settings, is_own_server, announce=partial(_print_banner, url, is_own_server))


def _print_banner(api_url: str, is_own_server: bool, deployments: dict[str, str]) -> None:
    from flows.server.access import password_path, sign_in_link

    address, login = api_url.removesuffix("/api"), ""
    # The link holds the password, so it is shown on a terminal and never written to a log.
    link = sign_in_link(address) if is_own_server and sys.stdout.isatty() else address
    say(f"Serving. The Prefect UI is at {link}")
    if is_own_server:
        say(f"  Its password is in {password_path()}")
        login = f'PREFECT_API_AUTH_STRING="$(cat {shlex.quote(str(password_path()))})" '
    for name, when in deployments.items():
        say(f"  {name:24} {when}")
    say(f"Trigger one: {login}PREFECT_API_URL={api_url} prefect deployment run fangjia-run/monthly")


def _site_names(values: list[str] | None) -> list[str] | None:
    return [source_name(name) for name in split_names(values)] or None


def _launch(flow_name: str, **parameters: object) -> None:
    from flows.launch import Launch

    launch = Launch()
    try:
        launch.perform(flow_name, parameters)
    finally:
        # An error that ended the run before it did anything is told once, as any other error is.
        if (run := launch.run) and (run.lines or run.problems != [run.error]):
            say(run.summary)
    if run and run.problems:
        raise typer.Exit(PARTIAL if run.status == "partial" else FAILED)
