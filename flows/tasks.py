"""The two stages that flows are made of, as Prefect tasks. A task covers a whole source."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque

from flows.progress import log
from flows.report.page import write_report
from flows.run import Run
from flows.settings import Settings, home
from flows.steps import forecasting
from flows.steps.collecting import collect_source
from flows.steps.panels import StoredPanel, load_panel
from flows.steps.quality import check_quality
from flows.workers import Workers
from ingest.regions.names import Region
from ingest.sources import SourceName
from models.engine.backend import Backend
from models.model import Model
from storage.cache import Cache
from storage.database import reading
from storage.results import Results

Names = list[str] | None
Sites = list[SourceName] | None
NOTHING_STORED = (
    "There are no prices to forecast. Try `fangjia demo`, which needs no network, "
    "or bring your own with `fangjia import FILE`."
)


def _task(step: Callable[..., Any]) -> Task[..., Any]:
    # Prefect would hash every argument for a cache that nothing reads.
    return task(cache_policy=NO_CACHE)(step)


collect_task = _task(collect_source).with_options(task_run_name="collect {source}")
quality_task = _task(check_quality)
forecast_task = _task(forecasting.forecast_panel).with_options(task_run_name="forecast {stored.source}")
publish_task = _task(forecasting.publish)
report_task = _task(write_report)


def collect(run: Run, sources: Sites, regions: Names) -> None:
    usual = run.settings.collect
    narrowed = {
        "sources": tuple(dict.fromkeys(sources or usual.sources)),
        "cities": tuple(regions or usual.cities),
    }
    settings = usual.model_copy(update=narrowed)
    log.info(f"Collecting from {', '.join(settings.sources)}")
    for future in [collect_task.submit(opaque(run), source, settings) for source in settings.sources]:
        future.result()
    quality_task(run.engine, run.settings.now().date())


def forecast(run: Run, sources: Names, regions: Names, models: Names) -> None:
    settings, today = run.settings, run.settings.now().date()
    chosen = forecasting.chosen_models(settings, models)
    with reading(run.engine) as connection:
        places = forecasting.chosen_regions(connection, regions or [])
        loaded = [
            load_panel(connection, source, today)
            for source in forecasting.chosen_sources(connection, sources)
        ]
    panels = [stored for stored in loaded if stored and forecasting.wanted_rows(stored, places).any()]
    if not panels:
        run.problems.append(NOTHING_STORED)
        run.ended_early = "failed"
        return
    results = _fit(settings, panels, places, chosen)
    publish_task(opaque(run), opaque(results), list(map(forecasting.fingerprint, panels)))
    quality_task(run.engine, today)
    if all(part.forecasts.empty for part in results.values()):
        return
    report = report_task(run.engine, settings)
    run.lines += [f"Forecasts: the view latest_forecasts in {run.engine.url.database}", f"Report: {report}"]


def _fit(
    settings: Settings, panels: list[StoredPanel], places: list[Region], models: dict[str, Model]
) -> dict[str, Results]:
    results = {}
    with (
        closing(Cache(home() / "cache.db")) as cache,
        Workers(settings.workers, settings.dask_address) as workers,
    ):
        for stored in panels:
            log.info(f"Forecasting {len(stored.ids):,} series of {stored.source} with {', '.join(models)}")
            wanted, backend = forecasting.wanted_rows(stored, places), Backend(cache, workers.map)
            results[stored.source] = forecast_task(*map(opaque, (stored, wanted, models, backend)))
        cache.prune()
    return results
