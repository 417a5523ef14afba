"""Prints why a region's forecast is what it is."""

from contextlib import closing

import numpy as np
from sqlalchemy import Connection, text

from fangjia.cli.terminal import print_frame, print_table, say
from flows.settings import Settings, home
from flows.steps.forecasting import chosen_models, stored_regions
from flows.steps.panels import load_panel
from ingest.regions.names import find_region
from models.engine.backend import Backend
from models.engine.outlook import explain
from models.panel import month_name
from storage.cache import Cache
from storage.database import reading
from storage.history import read_series
from storage.schema import series

SCREENED = """
    SELECT name, region, lag, price_correlation, change_correlation,
           CASE kept WHEN 1 THEN 'kept' ELSE reason END AS verdict
    FROM selected_features
    WHERE series_id = :id AND run_id = (SELECT run_id FROM latest_runs WHERE series_id = :id)
    ORDER BY kept DESC, COALESCE(ABS(change_correlation), 0) DESC"""


def print_explanation(settings: Settings, region: str, model_name: str) -> None:
    model = chosen_models(settings, [model_name])[model_name]
    with reading(settings.database()) as connection, closing(Cache(home() / "cache.db")) as cache:
        city, district = find_region(region, stored_regions(connection))
        there = read_series(
            connection, series.c.kind == "price", series.c.city == city, series.c.district == district
        )
        for source in sorted(set(there["source"])):
            stored = load_panel(connection, source, settings.now().date())
            if stored is None:
                continue
            for row in np.flatnonzero(np.isin(stored.ids, there.index)):
                name = " ".join(filter(None, [city, district, stored.panel.market[row]]))
                say(
                    f"{name} ({source}): {model_name} from {month_name(stored.panel.last_months[row])}\n",
                    "bold underline",
                )
                print_table("Settings", ["name", "value"], ((key, str(value)) for key, value in model))
                for title, table in explain(stored.panel, int(row), model, Backend(cache)).items():
                    print_frame(title, table)
                if model.uses_signals:
                    _print_screened(connection, int(stored.ids[row]))


def _print_screened(connection: Connection, series_id: int) -> None:
    result = connection.execute(text(SCREENED), {"id": series_id})
    if rows := result.all():
        print_table("Signals screened in the newest run", list(result.keys()), rows)
