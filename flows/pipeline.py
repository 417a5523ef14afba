"""The Prefect flows. Import this only once `flows.server` has set up the environment."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
from prefect import Flow, State, flow, get_client, get_run_logger, runtime
from prefect.artifacts import create_markdown_artifact
from prefect.exceptions import ObjectNotFound, TerminationSignal
from prefect.states import Completed, Crashed, Failed

from flows.errors import PrefectError
from flows.progress import log
from flows.run import Run, recorded_run
from flows.server.api import SERVE_PID
from flows.settings import load_settings
from flows.steps import forecasting
from flows.steps.batches import store_batch
from flows.steps.overdue import refit_overdue
from flows.steps.simulated import simulated_batch
from flows.tasks import Names, Sites, collect, forecast
from flows.workers import exit_with_parent
from storage.database import reading, writing

# How a flow ends without an exception. To Prefect a partial run is a failure, so that it shows red.
ENDINGS = ("Completed", "Partial", "Unfinished")


@flow(name="fangjia-run")
def run_flow(sources: Sites = None, regions: Names = None, models: Names = None) -> State[None]:
    """Collect, screen, refit, forecast and report."""

    def steps(run: Run) -> None:
        # A mistyped model should not wait for the collection.
        forecasting.chosen_models(run.settings, models)
        collect(run, sources, regions)
        forecast(run, None, regions, models)

    return _perform("run", steps)


@flow(name="fangjia-collect")
def collect_flow(sources: Sites = None, regions: Names = None, catch_up: bool = False) -> State[None]:
    """Collect. With `catch_up`, also refit if a scheduled refit was missed or its release came late."""

    def steps(run: Run) -> None:
        collect(run, sources, regions)
        with reading(run.engine) as connection:
            overdue = catch_up and refit_overdue(connection, run.settings)
        if overdue:
            forecast(run, None, None, None)

    return _perform("collect", steps)


@flow(name="fangjia-forecast")
def forecast_flow(sources: Names = None, regions: Names = None, models: Names = None) -> State[None]:
    """Screen, refit, forecast and report on what is stored."""
    return _perform("forecast", lambda run: forecast(run, sources, regions, models))


@flow(name="fangjia-demo")
def demo_flow() -> State[None]:
    """The monthly run on simulated figures, after a forecast from some months before for the track record."""
    settings = load_settings()
    today = settings.now().date()

    def simulate(run: Run, months_ago: int) -> None:
        with writing(run.engine) as connection:
            store_batch(connection, simulated_batch(today, months_ago), today)
        run.lines.append("These figures are simulated. They are not real prices.")
        forecast(run, None, None, None)

    with recorded_run(settings, "demo", str(runtime.flow_run.id)) as earlier:
        simulate(earlier, months_ago=6)
    return _perform("demo", lambda run: simulate(run, months_ago=0))


FLOWS: dict[str, Flow[..., Any]] = {
    "run": run_flow,
    "collect": collect_flow,
    "forecast": forecast_flow,
    "demo": demo_flow,
}


def launch(flow_name: str, parameters: dict[str, object]) -> State[None]:
    """Run a flow here and now, raising whatever ended it early."""
    try:
        state: State[None] = FLOWS[flow_name](**parameters, return_state=True)
        if state.name not in ENDINGS:
            state.result()
    except httpx.HTTPError as error:
        raise PrefectError(
            f"Prefect could not record the run ({type(error).__name__}). "
            "Check that its server is up and that the disk has room; `fangjia status` shows what was stored."
        ) from error
    except TerminationSignal as signal:
        raise SystemExit(128 + signal.signal) from None
    return state


def _perform(name: str, steps: Callable[[Run], None]) -> State[None]:
    if SERVE_PID in os.environ:
        exit_with_parent(int(os.environ[SERVE_PID]))
    with recorded_run(load_settings(), name, str(runtime.flow_run.id)) as run:
        _mark_crashed(list(run.killed.values()))
        steps(run)
    log.info(run.summary)
    get_run_logger().info(run.summary)
    # Indented as code, so that no name in it is read as Markdown.
    create_markdown_artifact(
        "\n".join(f"    {line}" for line in run.summary.splitlines()), key="fangjia-summary"
    )
    if run.problems:
        return Failed(
            name="Partial" if run.status == "partial" else "Unfinished", message=" ".join(run.problems)
        )
    return Completed()


def _mark_crashed(flow_run_ids: Sequence[str]) -> None:
    for flow_run_id in flow_run_ids:
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            client.set_flow_run_state(
                UUID(flow_run_id), Crashed(message="Its process was killed."), force=True
            )
