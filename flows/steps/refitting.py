"""A run's forecasts in two steps: fit what is stored, which only reads, and then publish."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from sqlalchemy import Connection

from flows.progress import log
from flows.run import Run
from flows.settings import Settings, home, split_names
from flows.steps import forecasting
from flows.steps.panels import StoredPanel, load_panels
from flows.workers import Workers
from ingest.errors import InputError
from ingest.regions.names import Region
from models.engine.backend import Backend
from storage.cache import Cache
from storage.database import reading
from storage.figures.history import read_series
from storage.schema import series

Names = list[str] | None
# What fitting hands to publishing, perhaps from another process.
Refit = list[forecasting.PanelForecast]
NOTHING_STORED = (
    "There are no prices to forecast. Try `fangjia demo`, which needs no network, "
    "or bring your own with `fangjia import FILE`."
)


def refit(
    settings: Settings,
    sources: Names = None,
    regions: Names = None,
    models: Names = None,
    workers: Workers | None = None,
) -> Refit:
    chosen = forecasting.chosen_models(settings, split_names(models))
    with reading(settings.database()) as connection:
        panels = load_panels(connection, split_names(sources), settings)
        # With nothing stored at all, that is the cause, whatever the regions.
        places = forecasting.chosen_regions(connection, split_names(regions)) if panels else []
        for place in places:
            _require_prices(connection, place, panels)
    fitted = []
    with closing(Cache(home() / "cache.db")) as cache, ExitStack() as stack:
        workers = workers or stack.enter_context(Workers(settings.workers, settings.dask_address))
        backend = Backend(cache, workers.map)
        for stored in panels:
            if (wanted := forecasting.wanted_rows(stored, places)).any():
                log.info(f"Forecasting {len(stored.ids):,} series of {stored.name} with {', '.join(chosen)}")
                fitted.append(forecasting.forecast_panel(stored, wanted, chosen, backend, settings))
        cache.prune()
    return fitted


def _require_prices(connection: Connection, place: Region, panels: Sequence[StoredPanel]) -> None:
    if any(forecasting.wanted_rows(stored, [place]).any() for stored in panels):
        return
    city, district = place
    where = [
        series.c.kind == "price",
        series.c.city == city,
        *([series.c.district == district] * bool(district)),
    ]
    searched = sorted({stored.source for stored in panels})
    others = sorted(set(read_series(connection, *where)["source"]) - set(searched))
    raise InputError(
        f"{city}{district} has no prices of a finished month in {', '.join(searched)}."
        + (f" It is stored under {', '.join(others)}." if others else "")
    )


def publish_refit(run: Run, fitted: Refit) -> None:
    if not fitted:
        run.problems.append(NOTHING_STORED)
        run.ended_early = "failed"
        return
    forecasting.publish(run, fitted)
    run.has_forecasts = any(len(part.results.forecasts) for part in fitted)
