"""A home that is driven as the commands drive it, through the plain steps, with no Prefect."""

from datetime import date

import numpy as np
import pandas as pd
from sqlalchemy import text

from flows.run import recorded_run
from flows.settings import Settings, home
from flows.steps import forecasting
from flows.steps.intake.batches import store_batch
from flows.steps.intake.importing import import_files, withdraw_import
from flows.steps.overdue import refit_overdue
from flows.steps.panels import load_panels
from ingest.batch import Batch
from ingest.files.hints import Hints
from models.engine.backend import Backend
from models.registry import build
from storage.database import reading, writing


def monthly(last, values):
    """Figures by month, ending in `last`."""
    months = pd.period_range(end=last, periods=len(values), freq="M").astype(str)
    return dict(zip(months, map(float, values), strict=True))


def wandering(seed, months=30, drift=0.0, start=9000):
    return (start * np.random.default_rng(seed).normal(1 + drift, 0.004, months).cumprod()).round()


def long_rows(by_city, value="value"):
    rows = [(city, month, figure) for city, figures in by_city.items() for month, figure in figures.items()]
    return pd.DataFrame(rows, columns=["city", "month", value])


class Home:
    def __init__(self, today="2024-06-20", **settings):
        self.today, self.options = today, settings
        self.files = home().parent
        self.cache = {}

    @property
    def settings(self):
        return Settings(today=self.today, **self.options)

    def import_(self, name, by_city, revise=False, **hints):
        long_rows(by_city, "price").to_csv(self.files / name, index=False)
        return self.import_file(self.files / name, revise, **hints)

    def import_file(self, path, revise=False, **hints):
        return "\n".join(import_files(self.settings, [path], Hints(**hints), revise, dry_run=False))

    def withdraw(self, number):
        withdraw_import(self.settings, number)

    def collect(self, by_city, source="site", measure="price", lag_days=15, last_read=None):
        unit = "yuan/m²" if measure == "price" else "index"
        prices = long_rows(by_city).assign(district="", market="resale", measure=measure, unit=unit)
        self._store(Batch(source, "site", lag_days, prices), last_read)

    def collect_signal(self, figures, region="全国", name="rate", source="bank", lag_days=1, last_read=None):
        signals = long_rows({region: figures}).rename(columns={"city": "region"})
        self._store(
            Batch(source, "site", lag_days, signals=signals.assign(kind="indicator", name=name)), last_read
        )

    def _store(self, batch, last_read):
        with writing(self.settings.database()) as connection:
            last_read = last_read and date.fromisoformat(last_read)
            store_batch(connection, batch, self.settings.now().date(), last_read=last_read)

    def panels(self, source=None):
        with reading(self.settings.database()) as connection:
            return load_panels(connection, source and [source], self.settings)

    def forecast(self, models=None, meanwhile=lambda: None):
        """Refit. Unless models are named, no change stands in for `recommended`, which is far quicker."""
        settings = self.settings
        chosen = (
            forecasting.chosen_models(settings, models)
            if models
            else {"recommended": build(["naive"], {})["naive"]}
        )
        with recorded_run(settings, "forecast", "") as run:
            parts = [
                forecasting.forecast_panel(
                    stored, forecasting.wanted_rows(stored, []), chosen, Backend(self.cache), settings
                )
                for stored in self.panels()
            ]
            meanwhile()
            forecasting.publish(run, parts)
        return run

    def overdue(self):
        with reading(self.settings.database()) as connection:
            return refit_overdue(connection, self.settings)

    def query(self, sql):
        with reading(self.settings.database()) as connection:
            return [tuple(row) for row in connection.execute(text(sql))]

    def column(self, sql):
        return [value for (value,) in self.query(sql)]
