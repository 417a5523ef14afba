"""Works a stored forecast out again, under the settings of its run, to show the tables behind it."""

import json
import os
from collections import ChainMap
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from flows.settings import Schedule, Settings, home
from flows.steps.forecasting import chosen_models
from flows.steps.panels import StoredPanel, load_panels
from flows.steps.reading.current import series_name, series_of
from models.engine.backend import Backend
from models.engine.outlook import explain
from models.panel import month_name
from storage.cache import Cache
from storage.database import reading
from storage.queries import INPUTS, NEWEST_FIT, SCREEN, Record, fetch
from storage.schema import NO_CHECKSUM


@dataclass(frozen=True)
class Explanation:
    title: str
    # How these tables stand to the stored forecast.
    remarks: list[str]
    tables: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class _Subject:
    """A series as it is stored today, and its newest stored fit if it has one."""

    name: str
    stored: StoredPanel
    row: int
    settings: Settings
    remarks: list[str]
    screen: pd.DataFrame


@contextmanager
def cached_backend() -> Iterator[Backend]:
    """What the runs have cached is read, and nothing is added to it."""
    path = home() / "cache.db"
    if os.access(path, os.W_OK) and os.access(home(), os.W_OK):
        with closing(Cache(path)) as cache:
            yield Backend(ChainMap({}, cache))
    else:
        yield Backend()


def explain_region(settings: Settings, region: str, label: str) -> Iterator[Explanation]:
    chosen_models(settings, [label])
    with reading(settings.database()) as connection:
        subjects = list(_subjects(connection, settings, region, label))
    with cached_backend() as backend:
        for subject in subjects:
            model, panel = chosen_models(subject.settings, [label])[label], subject.stored.panel
            tables = {
                "Settings": pd.DataFrame(
                    [(key, str(value)) for key, value in model], columns=["name", "value"]
                ),
                **explain(panel, subject.row, model, backend),
            }
            if model.uses_signals and len(subject.screen):
                tables["Signals screened in that run"] = subject.screen
            title = f"{subject.name}: {label} from {month_name(panel.last_months[subject.row])}"
            yield Explanation(title, subject.remarks, tables)


def _subjects(connection: Connection, settings: Settings, region: str, label: str) -> Iterator[_Subject]:
    loaded: dict[tuple[str, str], list[StoredPanel]] = {}
    for series in series_of(connection, region)[0]:
        fit = next(iter(fetch(connection, NEWEST_FIT, id=series.id, model=label).rows), None)
        then = _settings_of(fit, settings) if fit else settings
        if (key := (series.source, then.schedule.refit)) not in loaded:
            loaded[key] = load_panels(connection, [series.source], then)
        for stored in loaded[key]:
            for row in np.flatnonzero(stored.ids == series.id).tolist():
                remarks = [
                    f"No forecast of {label} is stored. This is a fit to today's figures and settings."
                ]
                if fit:
                    remarks = _remarks(connection, fit, stored, row)
                    if chosen_models(then, [label]) != chosen_models(settings, [label]):
                        remarks.append("The models' settings have changed since. These are that run's.")
                header, rows = fetch(
                    connection, SCREEN, run=fit.run_id if fit else 0, id=series.id, model=label
                )
                screen = pd.DataFrame(rows, columns=list(header), dtype=object)
                yield _Subject(series_name(series), stored, row, then, remarks, screen)


def _settings_of(fit: Record, settings: Settings) -> Settings:
    """Today's settings, with those that shape a forecast as its run had them."""
    then = json.loads(fit.settings)
    shaping = {name: then[name] for name in ("models", "model_settings", "seed") if name in then}
    refit = then.get("schedule", {}).get("refit", settings.schedule.refit)
    return settings.model_copy(update={**shaping, "schedule": Schedule(refit=refit)})


def _remarks(connection: Connection, fit: Record, stored: StoredPanel, row: int) -> list[str]:
    then = dict(map(tuple, fetch(connection, INPUTS, run=fit.run_id, panel=fit.panel).rows))
    now = dict(zip(stored.inputs["series_id"].tolist(), stored.inputs["checksum"].tolist(), strict=True))
    last_month = month_name(stored.panel.last_months[row])
    moved = sum(then[each] != now[each] for each in then.keys() & now.keys())
    changes = {
        f"it started from {fit.origin}, and prices now end in {last_month}": last_month != fit.origin,
        f"{moved:,} of the series and signals that it used have new or changed figures": moved,
        f"{len(now.keys() - then):,} series or signals have come": now.keys() - then,
        f"{len(then.keys() - now):,} series or signals have gone": then.keys() - now,
    }
    if fit.version != version("fangjia") or NO_CHECKSUM in then.values():
        changes = {f"it was made by an earlier release ({fit.version})": True}
    if found := [change for change, happened in changes.items() if happened]:
        return [
            f"This is a fit to today's figures, not the stored forecast of run {fit.run_id}. What has "
            f"changed: {'; '.join(found)}. Run `fangjia forecast` to store it."
        ]
    return [f"This is the stored forecast of run {fit.run_id}."]
