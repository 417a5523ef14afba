"""The Prefect flows. Import this only inside `flows.server.api.prefect_api`."""

import logging
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx
from prefect import Flow, State, flow, get_run_logger, runtime
from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed, Failed

from flows.errors import PrefectError
from flows.launch import current_launch
from flows.progress import log
from flows.run import Run, recorded_run, settings_for_run
from flows.server.crashes import mark_crashed
from flows.server.deployments import MONTHLY, is_paused
from flows.server.environment import bypass_proxies
from flows.settings import SERVED_WITH, Horizon, load_settings, split_names
from flows.steps.forecasting import chosen_models
from flows.steps.intake.simulated import SIMULATED_NOTICE, simulate_and_refit
from flows.steps.overdue import refit_overdue
from flows.steps.refitting import Names, Refit, refit
from flows.tasks import Sites, collect, forecast, simulate_task
from flows.workers import exit_with_parent
from storage.database import reading

# How a flow ends without an exception. To Prefect a partial run is a failure, so that it shows red.
ENDINGS = ("Completed", "Partial", "Unfinished")

# A run that `serve` starts is a new process, which imports this before it first calls the server.
IS_SERVED = SERVED_WITH in os.environ
if IS_SERVED:
    bypass_proxies()
    exit_with_parent()
    log.setLevel(logging.INFO)


@flow(name="fangjia-run")
def run_flow(
    sources: Sites = None, regions: Names = None, models: Names = None, horizon: Horizon | None = None
) -> State[None]:
    """Collect, screen, refit, forecast and report.

    Args:
        sources: The sites to collect from. By default, those in the settings.
        regions: The cities to collect and forecast, such as ["成都", "beijing"]. By default, all.
        models: The models to fit, such as ["naive", "svr:tuner=pso"]. By default, those in the settings.
        horizon: The months to forecast, up to 36. By default, as in the settings.
    """

    def steps(run: Run) -> None:
        # A mistyped model should not wait for the collection.
        chosen_models(run.settings, split_names(models))
        collect(run, sources, regions)
        forecast(run, partial(refit, run.settings, None, regions, models))

    return _perform("run", steps, horizon)


@flow(name="fangjia-collect")
def collect_flow(sources: Sites = None, regions: Names = None, catch_up: bool = False) -> State[None]:
    """Collect what the sites have published since last time.

    Args:
        sources: The sites to collect from. By default, those in the settings.
        regions: The cities to collect, such as ["成都", "beijing"]. By default, those in the settings.
        catch_up: Also refit, if a scheduled refit was missed or its release came late.
    """

    def steps(run: Run) -> None:
        collect(run, sources, regions)
        with reading(run.engine) as connection:
            overdue = catch_up and refit_overdue(connection, run.settings)
        if overdue and runtime.deployment.id and is_paused(MONTHLY):
            run.lines.append(f"A refit is overdue, but {MONTHLY} is paused.")
        elif overdue:
            forecast(run, partial(refit, run.settings, None, regions, None))

    return _perform("collect", steps)


@flow(name="fangjia-forecast")
def forecast_flow(
    sources: Names = None, regions: Names = None, models: Names = None, horizon: Horizon | None = None
) -> State[None]:
    """Screen, refit, forecast and report on what is stored.

    Args:
        sources: The stored sources to forecast, such as ["nbs", "file"]. By default, all.
        regions: The cities or districts to forecast, such as ["成都", "beijing chaoyang"]. By default, all.
        models: The models to fit, such as ["naive", "svr:tuner=pso"]. By default, those in the settings.
        horizon: The months to forecast, up to 36. By default, as in the settings.
    """

    def steps(run: Run) -> None:
        forecast(run, _head_start() or partial(refit, run.settings, sources, regions, models))

    return _perform("forecast", steps, horizon)


@flow(name="fangjia-demo")
def demo_flow() -> State[None]:
    """The monthly run on simulated figures, after a forecast from some months before for the track record."""
    fitted = simulate_task(_head_start() or partial(simulate_and_refit, load_settings()))

    def steps(run: Run) -> None:
        run.lines.append(SIMULATED_NOTICE)
        forecast(run, lambda: fitted)

    return _perform("demo", steps)


FLOWS: dict[str, Flow[..., Any]] = {
    "run": run_flow,
    "collect": collect_flow,
    "forecast": forecast_flow,
    "demo": demo_flow,
}


def call_flow(flow_name: str, parameters: dict[str, object]) -> None:
    """Run a flow in this process, raising whatever ended it early."""
    try:
        state: State[None] = FLOWS[flow_name](**parameters, return_state=True)
        if state.name not in ENDINGS:
            state.result()
    except httpx.HTTPError as error:
        raise PrefectError(
            f"Prefect could not record the run ({type(error).__name__}). "
            "Check that its server is up and that the disk has room; `fangjia status` shows what was stored."
        ) from error


def _head_start() -> Callable[[], Refit] | None:
    launch = current_launch.get()
    return launch.head_start.result if launch and launch.head_start else None


def _perform(name: str, steps: Callable[[Run], None], horizon: int | None = None) -> State[None]:
    flow_run_id = str(runtime.flow_run.id)
    settings = settings_for_run(name, flow_run_id).with_horizon(horizon)
    with recorded_run(settings, name, flow_run_id, on_end=_show_summary) as run:
        if launch := current_launch.get():
            launch.run = run
        # A retried run has the id of the one that was killed.
        if killed := set(run.killed) - {flow_run_id}:
            mark_crashed(killed)
        steps(run)
    if run.problems:
        return Failed(
            name="Partial" if run.status == "partial" else "Unfinished", message=" ".join(run.problems)
        )
    return Completed()


def _show_summary(run: Run) -> None:
    if IS_SERVED:  # No command is behind this process to print it.
        print("".join(c if c.isprintable() or c == "\n" else "?" for c in run.summary), flush=True)
    get_run_logger().log(logging.ERROR if run.problems else logging.INFO, run.summary)
    # Escaped, so that no name in it is read as Markdown.
    heading, *lines = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", run.summary).splitlines()
    try:
        create_markdown_artifact("\n- ".join([f"**{heading}**\n", *lines]), key="fangjia-summary")
    except httpx.HTTPError as error:
        log.warning(f"Prefect did not take the summary ({type(error).__name__}).")
