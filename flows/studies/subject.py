"""The series under study, cut as a paper cuts it: the months fitted, then the months held out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from flows.report.studies.parts import Words
from models.evaluation.measures import goodness_of_fit, price_errors
from models.model import Model
from models.panel import Floats, Panel

Tables = Mapping[str, pd.DataFrame]  # by title, as a model explains itself


@dataclass(frozen=True)
class Subject:
    """`panel` holds one series, and ends with its last price. `models` go by the names that a paper uses."""

    panel: Panel
    unit: str
    holdout: int
    horizon: int
    models: Mapping[str, Model]
    words: Words

    @property
    def last_fitted(self) -> int:
        return self.panel.last_month - self.holdout

    @cached_property
    def training(self) -> Panel:
        return self.history(self.last_fitted)

    def history(self, origin: int) -> Panel:
        """The prices as published by an origin. The papers clean nothing, so only gaps are filled."""
        seen = self.panel.until(origin)
        filled = pd.Series(seen.prices[0]).interpolate(limit_direction="forward")
        return replace(seen, prices=filled.to_numpy()[None])

    def prices(self, first: int, last: int) -> pd.DataFrame:
        """Each period's name and its published price, if it has one."""
        steps = range(first, last + 1)
        published = pd.Series(self.panel.prices[0], range(self.panel.first_month, self.panel.last_month + 1))
        months = [self.panel.period_name(step) for step in steps]
        return pd.DataFrame({"month": months, "actual": published.reindex(steps).to_numpy()})

    def held_out(self, predictions: Mapping[str, Floats]) -> pd.DataFrame:
        return self.prices(self.last_fitted + 1, self.panel.last_month).assign(**predictions)

    def explain(self, model: Model) -> Tables:
        return model.explain(self.training, model.search(self.training), 0)

    def forecast(self, model: Model) -> Floats:
        """All the held-out months, from the last fitted one."""
        return _prices(model, self.training, model.search(self.training), self.holdout)

    def one_step_forecasts(self, model: Model) -> Floats:
        """Each held-out month from those before it, with the hyperparameters of the fitted months."""
        hyperparameters = model.search(self.training)
        origins = range(self.last_fitted, self.panel.last_month)
        return np.concatenate([_prices(model, self.history(at), hyperparameters, 1) for at in origins])


def accuracy(predictions: pd.DataFrame) -> pd.DataFrame:
    """The papers' measures for each model, from a table of `month`, `actual` and a column for each model."""
    known = predictions.dropna(subset="actual")
    actual, rows = known["actual"].to_numpy(), []
    for name in known.columns.drop(["month", "actual"]):
        errors = price_errors(known[name].to_numpy(), actual)
        fit = goodness_of_fit(known[name].to_numpy(), actual)
        rows.append({"model": name, **fit, "mse": errors["rmse"] ** 2, **errors})
    return pd.DataFrame(rows)


def _prices(model: Model, history: Panel, hyperparameters: Floats, horizon: int) -> Floats:
    prices: Floats = history.prices[0, -1] * np.exp(
        model.forecast(history, hyperparameters, horizon).changes[0]
    )
    return prices
