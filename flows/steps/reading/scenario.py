"""A scenario on what is stored."""

import pandas as pd

from flows.settings import Settings
from flows.steps.forecasting import chosen_models
from flows.steps.outlook.scenarios import Request, run_scenario
from flows.steps.panels import chosen_sources, load_panels
from flows.steps.reading.current import SIMULATED_REMARK
from flows.steps.reading.explain import cached_backend
from ingest.errors import InputError
from ingest.sources import SIMULATED
from storage.database import reading


def stored_scenario(settings: Settings, request: Request) -> pd.DataFrame:
    with reading(settings.database()) as connection:
        if not (sources := chosen_sources(connection, None)):
            raise InputError("No prices are stored yet. Try `fangjia run` or `fangjia import FILE`.")
        source = request.source_among(sources)
        panels = [stored.assembly for stored in load_panels(connection, [source], settings)]
    model = chosen_models(settings, ["recommended"])["recommended"]
    with cached_backend() as backend:
        table = run_scenario(request, source, panels, settings.groups, model, backend)
    if source == SIMULATED:
        table.attrs["summary"].insert(0, SIMULATED_REMARK)
    return table
