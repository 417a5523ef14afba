"""The two stages that flows are made of, as Prefect tasks. A task that met a problem ends as failed."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import FailedRun
from prefect.states import Cancelled, Completed, Failed
from prefect.utilities.annotations import opaque

from flows.progress import log
from flows.report.page import write_report
from flows.run import Run
from flows.settings import split_names
from flows.steps.intake.collecting import chosen_cities, collect_source
from flows.steps.intake.quality import check_quality
from flows.steps.refitting import Names, Refit, publish_refit
from ingest.sources import SourceName

Sites = list[SourceName] | None

# Prefect would hash every argument for a cache that nothing reads.
uncached_task = partial(task, cache_policy=NO_CACHE)
quality_task = uncached_task(name="check quality")(check_quality)
report_task = uncached_task(name="report")(write_report)


@uncached_task(name="collect", task_run_name="collect {source}")
def collect_task(run: Run, source: str, cities: list[str]) -> State[None]:
    status, message = collect_source(run, source, cities)
    if status == "cancelled":
        return Cancelled(message=message)
    if status in ("ok", "skipped"):
        return Completed(name="Completed" if status == "ok" else "Skipped", message=message)
    return Failed(name=status.title(), message=message)


@uncached_task(name="forecast")
def forecast_task(run: Run, fitting: Callable[[], Refit]) -> State[None]:
    earlier = len(run.problems)
    publish_refit(run, fitting())
    for problem in (problems := run.problems[earlier:]):
        log.error(problem)
    return Failed(message=" ".join(problems)) if problems else Completed()


@uncached_task(name="simulate")
def simulate_task(simulating: Callable[[], Refit]) -> Refit:
    return simulating()


def collect(run: Run, sources: Sites, regions: Names) -> None:
    names = list(dict.fromkeys(sources or run.settings.collect.sources))
    cities = chosen_cities(run.engine, split_names(regions), may_be_new=True)
    log.info(f"Collecting from {', '.join(names)}")
    for future in [collect_task.submit(opaque(run), source, cities) for source in names]:
        with suppress(FailedRun):  # The others go on. An error that was raised, not returned, ends the run.
            future.result()
    quality_task(run.engine)
    chosen_cities(run.engine, split_names(regions), may_be_new=False)


def forecast(run: Run, fitting: Callable[[], Refit]) -> None:
    forecast_task(opaque(run), fitting)
    quality_task(run.engine)
    if run.has_forecasts:
        report = report_task(run.engine, run.settings)
        run.lines += [
            f"Forecasts: the view latest_forecasts in {run.engine.url.database}",
            f"Report: {report}",
        ]
