"""The Prefect flows. Import this only once `flows.prefect_server` has set up the environment."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any
from uuid import UUID

import httpx
from prefect import Flow, State, Task, flow, get_client, get_run_logger, runtime, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import ObjectNotFound, TerminationSignal
from prefect.states import Completed, Crashed, Failed
from prefect.utilities.annotations import opaque

from flows import forecasting
from flows.batches import store_batch
from flows.collecting import collect_source
from flows.errors import PrefectError
from flows.overdue import refit_overdue
from flows.panels import load_panel
from flows.prefect_server import SERVE_PID
from flows.quality import check_quality
from flows.report.page import write_report
from flows.run import Run, recorded_run
from flows.settings import home, load_settings
from flows.simulated import simulated_batch
from flows.terminal import note, say
from flows.workers import Workers, exit_with_parent
from ingest.sources.settings import SourceName
from models.workbench import Workbench
from storage.cache import Cache
from storage.database import reading, writing

Names = list[str] | None
Sites = list[SourceName] | None
# How a flow ends without an exception. To Prefect a partial run is a failure, so that it shows red.
ENDINGS = ("Completed", "Partial", "Unfinished")
NOTHING_STORED = (
    "There are no prices to forecast. Try `fangjia demo`, which needs no network, "
    "or bring your own with `fangjia import FILE`."
)


def _task(step: Callable[..., Any]) -> Task[..., Any]:
    # Prefect would hash every argument for a cache that nothing reads.
    return task(cache_policy=NO_CACHE)(step)


collect_task = _task(collect_source).with_options(task_run_name="collect {source}")
quality_task = _task(check_quality)
forecast_task = _task(forecasting.forecast_panel)
publish_task = _task(forecasting.publish)
report_task = _task(write_report)


@flow(name="fangjia-run")
def run_flow(sources: Sites = None, regions: Names = None, models: Names = None) -> State[None]:
    """Collect, screen, refit, forecast and report."""

    def steps(run: Run) -> None:
        forecasting.chosen_models(
            run.settings, models
        )  # A mistyped model should not wait for the collection.
        _collect(run, sources, regions)
        _forecast(run, None, regions, models)

    return _perform("run", steps)


@flow(name="fangjia-collect")
def collect_flow(sources: Sites = None, regions: Names = None, catch_up: bool = False) -> State[None]:
    """Collect. With `catch_up`, also refit if a scheduled refit was missed or its release came late."""

    def steps(run: Run) -> None:
        _collect(run, sources, regions)
        with reading(run.engine) as connection:
            overdue = catch_up and refit_overdue(connection, run.settings)
        if overdue:
            _forecast(run, None, None, None)

    return _perform("collect", steps)


@flow(name="fangjia-forecast")
def forecast_flow(sources: Names = None, regions: Names = None, models: Names = None) -> State[None]:
    """Screen, refit, forecast and report on what is stored."""
    return _perform("forecast", lambda run: _forecast(run, sources, regions, models))


@flow(name="fangjia-demo")
def demo_flow() -> State[None]:
    """The monthly run on simulated figures, after a forecast from some months before for the track record."""
    settings = load_settings()
    today = settings.now().date()

    def simulate(run: Run, months_ago: int) -> None:
        with writing(run.engine) as connection:
            store_batch(connection, simulated_batch(today, months_ago), today)
        run.lines.append("These figures are simulated. They are not real prices.")
        _forecast(run, None, None, None)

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
    say(run.summary)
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


def _collect(run: Run, sources: Sites, regions: Names) -> None:
    usual = run.settings.collect
    narrowed = {
        "sources": tuple(dict.fromkeys(sources or usual.sources)),
        "cities": tuple(regions or usual.cities),
    }
    settings = usual.model_copy(update=narrowed)
    note(f"Collecting from {', '.join(settings.sources)}")
    for future in [collect_task.submit(opaque(run), source, settings) for source in settings.sources]:
        future.result()
    quality_task(run.engine, run.settings.now().date())


def _forecast(run: Run, sources: Names, regions: Names, models: Names) -> None:
    settings, today = run.settings, run.settings.now().date()
    chosen = forecasting.chosen_models(settings, models)
    with reading(run.engine) as connection:
        places = forecasting.chosen_regions(connection, regions or [])
        panels = [
            load_panel(connection, source, today)
            for source in forecasting.chosen_sources(connection, sources)
        ]
    results = {}
    with (
        closing(Cache(home() / "cache.db")) as cache,
        Workers(settings.workers, settings.dask_address) as workers,
    ):
        for stored in filter(None, panels):
            if (wanted := forecasting.wanted_rows(stored, places)).any():
                note(f"Forecasting {len(stored.ids):,} series of {stored.source} with {', '.join(chosen)}")
                arguments = map(opaque, (stored, wanted, chosen, Workbench(cache, workers.map)))
                results[stored.source] = forecast_task.with_options(
                    task_run_name=f"forecast {stored.source}"
                )(*arguments)
        cache.prune()
    if not results:
        run.problems.append(NOTHING_STORED)
        run.ended_early = "failed"
        return
    publish_task(
        opaque(run), opaque(results), [forecasting.fingerprint(stored) for stored in filter(None, panels)]
    )
    quality_task(run.engine, today)
    if all(part.forecasts.empty for part in results.values()):
        return
    report = report_task(run.engine, settings)
    run.lines += [f"Forecasts: the view latest_forecasts in {run.engine.url.database}", f"Report: {report}"]
