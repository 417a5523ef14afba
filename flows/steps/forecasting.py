"""Forecasts what is stored, and writes the results back."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from flows.run import Run
from flows.settings import Settings
from flows.steps.panels import StoredPanel, month_names
from ingest.errors import InputError
from ingest.regions.names import Region, find_region, with_cities
from models.engine.backend import Backend
from models.engine.outlook import outlook
from models.model import Model
from models.panel import Bools, Floats, Ints
from models.registry import build
from storage.database import writing
from storage.history import price_sources, read_series
from storage.results import Results, store_results
from storage.runs import update_run
from storage.schema import series

HORIZON = 12


def chosen_models(settings: Settings, names: Sequence[str] | None) -> dict[str, Model]:
    """The models asked for, and `recommended`, which `latest_forecasts` shows."""
    chosen = dict.fromkeys([*(names or settings.models), "recommended"])
    # The usual models are built too, so that a setting meant for one of them is no error here.
    models = build([*settings.models, *chosen], settings.for_models())
    return {label: models[label] for label in chosen}


def chosen_sources(connection: Connection, names: Sequence[str] | None) -> list[str]:
    stored = price_sources(connection)
    if unknown := [name for name in names or [] if name not in stored]:
        raise InputError(
            f"No prices of source {unknown[0]!r} are stored. Stored: {', '.join(stored) or 'none'}."
        )
    return [source for source in stored if not names or source in names]


def stored_regions(connection: Connection) -> set[Region]:
    stored = read_series(connection, series.c.kind == "price")
    return set(zip(stored["city"], stored["district"], strict=True))


def chosen_regions(connection: Connection, names: Sequence[str]) -> list[Region]:
    known = with_cities(stored_regions(connection))
    return [find_region(name, known) for name in names]


def wanted_rows(stored: StoredPanel, regions: Sequence[Region]) -> Bools:
    """The series of some regions, a city's districts included; all of them if none is named."""
    wanted = np.full(len(stored.ids), not regions)
    for city, district in regions:
        wanted |= (stored.panel.city == city) & ((stored.panel.district == district) | (not district))
    return wanted


def forecast_panel(stored: StoredPanel, wanted: Bools, models: dict[str, Model], backend: Backend) -> Results:
    """Fit the whole panel even for a few regions, so that their numbers are those of a full run."""
    found = outlook(stored.panel, models, HORIZON, backend)

    def with_ids(frame: pd.DataFrame) -> pd.DataFrame:
        rows = frame["series"].to_numpy(dtype=int)
        return frame.assign(series_id=stored.ids[rows]).iloc[np.flatnonzero(wanted[rows])]

    done = found.forecasts[["series", "model"]].drop_duplicates().assign(status="done", reason="")
    fits = pd.concat([done, found.outcomes[list(done)]], ignore_index=True)
    rows = fits["series"].to_numpy(dtype=int)
    origins = stored.origins[rows]
    fits = fits.assign(
        origin=month_names(origins),
        origin_value=_prices_at(stored, rows, origins),
        stale=stored.stale[rows].astype(int),
    )
    return Results(
        fits=with_ids(fits),
        forecasts=with_ids(_with_changes(stored, found.forecasts)),
        scores=with_ids(found.scores),
        features=with_ids(found.features.astype({"kept": int, "lag": "Int64"})),
        evidence=with_ids(found.signal_evidence),
        parameters=with_ids(found.parameters),
    )


def _with_changes(stored: StoredPanel, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Add each month, and the forecast as the official index would print it."""
    forecasts = forecasts.sort_values(["series", "model", "horizon"])
    rows, origins, horizons = (
        forecasts[name].to_numpy(dtype=int) for name in ("series", "origin", "horizon")
    )
    month_before = np.where(horizons == 1, _prices_at(stored, rows, origins), forecasts["forecast"].shift())
    return forecasts.assign(
        month=month_names(origins + horizons),
        mom=100 * forecasts["forecast"] / month_before,
        yoy=100 * forecasts["forecast"] / _prices_at(stored, rows, origins + horizons - 12),
    )


def _prices_at(stored: StoredPanel, rows: Ints, months: Ints) -> Floats:
    columns = months - stored.panel.first_month
    return np.where(columns >= 0, stored.panel.prices[rows, columns.clip(0)], np.nan)


def fingerprint(stored: StoredPanel) -> bytes:
    panel, signals = stored.panel, stored.panel.signals
    names = [panel.city, panel.district, panel.market, signals.kind, signals.name, signals.region]
    described = repr([stored.source, panel.first_month, *(column.tolist() for column in names)])
    return hashlib.sha256(described.encode() + panel.prices.tobytes() + signals.values.tobytes()).digest()


def publish(run: Run, results: dict[str, Results], fingerprints: Iterable[bytes]) -> None:
    """Write every source's forecasts in one transaction, and add them to the summary."""
    with writing(run.engine) as connection:
        for part in results.values():
            store_results(connection, run.id, part)
        update_run(connection, run.id, fingerprint=hashlib.sha256(b"".join(fingerprints)).hexdigest())
    for source, part in results.items():
        _summarise(run, source, part.fits)


def _summarise(run: Run, source: str, fits: pd.DataFrame) -> None:
    recommended = fits[fits["model"] == "recommended"]
    done = recommended[recommended["status"] == "done"]
    line = f"{source}: forecast {len(done):,} of {len(recommended):,} series"
    if len(done):
        line += f", {HORIZON} months from {done['origin'].max()}"
    if stale := done["stale"].sum():
        line += f"; {stale:,} are stale"
    run.lines.append(f"{line}.")
    skipped = fits[fits["status"] == "skipped"]
    if counts := ", ".join(f"{model} {count:,}" for model, count in skipped["model"].value_counts().items()):
        run.lines.append(f"{source}: skipped, with reasons in model_outcomes: {counts}.")
    for model, failed in fits[fits["status"] == "failed"].groupby("model"):
        run.problems.append(f"{source}: {model} failed on {len(failed):,} series: {failed['reason'].iloc[0]}")
