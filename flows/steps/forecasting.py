"""Forecasts what is stored, and writes the results back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from flows.run import Run
from flows.settings import BEIJING, Settings
from flows.steps.outlook.membership import unknown_members
from flows.steps.outlook.publishing import HEADLINE_HORIZON, PanelOutlook, panel_outlook, store_outlooks
from flows.steps.panels import StoredPanel
from ingest.regions.names import Region, find_region, with_cities
from models.engine.backend import Backend
from models.engine.outlook import outlook
from models.model import Model
from models.panel import Bools
from models.registry import build
from storage.database import writing
from storage.figures.history import read_series
from storage.results import Edition, Results, store_results
from storage.runs import is_backdated, update_run
from storage.schema import series

# A panel of so few series has each one's figure in the summary.
FEW_SERIES = 5


@dataclass(frozen=True)
class PanelForecast:
    name: str
    results: Results
    # A line for each model that raised an error at any origin.
    crashes: list[str]
    fingerprint: bytes
    read_at: Edition
    outlook: PanelOutlook
    headlines: list[str]


def chosen_models(settings: Settings, names: Sequence[str] | None) -> dict[str, Model]:
    """The models asked for, and `recommended`, which `latest_forecasts` shows."""
    chosen = dict.fromkeys([*(names or settings.models), "recommended"])
    # The usual models are built too, so that a setting meant for one of them is no error here.
    models = build([*settings.models, *chosen], settings.for_models())
    return {label: models[label] for label in chosen}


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


def forecast_panel(
    stored: StoredPanel,
    wanted: Bools,
    models: dict[str, Model],
    backend: Backend,
    settings: Settings,
) -> PanelForecast:
    """Fit the whole panel even for a few regions, so that their numbers are those of a full run."""
    found = outlook(stored.panel, models, settings.horizon, backend)
    with_ids = partial(stored.with_ids, wanted=wanted)
    done = found.forecasts[["series", "model"]].drop_duplicates().assign(status="done", reason="")
    fits = pd.concat([done, found.outcomes[list(done)]], ignore_index=True)
    results = Results(
        fits=with_ids(
            fits.join(stored.assembly.starts(settings.now().date()), on="series").assign(
                panel=stored.panel_id
            )
        ),
        forecasts=with_ids(stored.assembly.as_published(found.forecasts)),
        scores=with_ids(found.scores),
        features=with_ids(found.features.astype({"kept": int, "lag": "Int64"})),
        evidence=with_ids(found.signal_evidence),
        parameters=with_ids(found.parameters),
        inputs=stored.inputs.assign(panel=stored.panel_id),
    )
    recommended = [result for result in found.results if result.label == "recommended"]
    beyond = panel_outlook(stored, wanted, recommended, settings.groups)
    headlines = _headlines(stored, results.forecasts) if wanted.sum() <= FEW_SERIES else []
    return PanelForecast(
        stored.name, results, found.crashes, _fingerprint(stored), stored.edition, beyond, headlines
    )


def _headlines(stored: StoredPanel, forecasts: pd.DataFrame) -> list[str]:
    panel, lines = stored.panel, []
    shown = forecasts[(forecasts["model"] == "recommended") & (forecasts["horizon"] <= HEADLINE_HORIZON)]
    for last in shown.drop_duplicates("series", keep="last").to_dict("records"):
        name = " ".join(
            filter(None, (names[last["series"]] for names in (panel.city, panel.district, panel.market)))
        )
        change, low, high = (
            f"{last[key] / last['origin_value'] - 1:+z.1%}" for key in ("forecast", "lo80", "hi80")
        )
        lines.append(f"{stored.source} {name}: {change} by {last['month']} (80%: {low} to {high}).")
    return lines


def _fingerprint(stored: StoredPanel) -> bytes:
    panel, signals = stored.panel, stored.panel.signals
    names = [panel.city, panel.district, panel.market, signals.kind, signals.name, signals.region]
    described = repr([stored.source, panel.first_month, *(column.tolist() for column in names)])
    figures = [panel.prices, signals.values, *([panel.official.prices] if panel.official else [])]
    return hashlib.sha256(described.encode() + b"".join(each.tobytes() for each in figures)).digest()


def publish(run: Run, forecasts: Sequence[PanelForecast]) -> None:
    """Write every panel's forecasts in one transaction, and add them to the summary."""
    fingerprint = hashlib.sha256(b"".join(part.fingerprint for part in forecasts)).hexdigest()
    day, real_day = run.settings.today, datetime.now(BEIJING).date()
    with writing(run.engine) as connection:
        backdated = day is not None and is_backdated(connection, day, real_day)
        update_run(connection, run.id, fingerprint=fingerprint, backdated=int(backdated))
        for part in forecasts:
            store_results(connection, run.id, part.results, part.read_at)
        headlines = (
            [] if backdated else store_outlooks(connection, run.id, [part.outlook for part in forecasts])
        )
        run.problems += unknown_members(run.settings.groups, stored_regions(connection))
    for part in forecasts:
        _summarise(run, part)
    run.lines += headlines
    if backdated:
        run.lines.append(
            f"This run acted as on {day}, which this home has left behind. Its forecasts are in "
            "forecast_history alone: they are neither current nor part of the track record."
        )


def _summarise(run: Run, part: PanelForecast) -> None:
    name, fits = part.name, part.results.fits
    recommended = fits[fits["model"] == "recommended"]
    done = recommended[recommended["status"] == "done"]
    line = f"{name}: forecast {len(done):,} of {len(recommended):,} series"
    if len(done):
        line += f", {run.settings.horizon} months from {done['origin'].max()}"
    if stale := done["stale"].sum():
        line += f"; {stale:,} are stale"
    run.lines += [f"{line}.", *part.headlines]
    skipped = fits[fits["status"] == "skipped"]
    if counts := ", ".join(f"{model} {count:,}" for model, count in skipped["model"].value_counts().items()):
        run.lines.append(f"{name}: skipped, with reasons in model_outcomes: {counts}.")
    for model, failed in fits[fits["status"] == "failed"].groupby("model"):
        run.problems.append(f"{name}: {model} failed on {len(failed):,} series: {failed['reason'].iloc[0]}")
    run.problems += [f"{name}: {crash}" for crash in part.crashes]
