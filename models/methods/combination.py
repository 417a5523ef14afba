"""The interface of a model that is a weighted sum of others."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from models.arrays import mean
from models.model import LEARNING_HORIZON, Forecast, Model
from models.panel import Floats, Ints, Panel, Signals


@dataclass(frozen=True)
class BacktestHistory:
    """How the members did at past origins, as far as it was known at this one. NaN where it was not."""

    # The whole panel's row number of each series.
    rows: Ints
    # Months from each past origin to this one.
    ages: Ints
    # Log changes: past origin by series by horizon, up to LEARNING_HORIZON.
    forecasts: dict[str, Floats]
    actual: Floats


class Combination(Model):
    """The engine fits the members, once for all origins, and asks only for their weights."""

    pools: ClassVar[bool] = True

    @abstractmethod
    def members(self, panel: Panel) -> dict[str, Model]:
        """By name, given the panel up to the origin. If one fails on a series, so does the combination."""

    @abstractmethod
    def weigh(self, record: BacktestHistory) -> dict[str, Floats]:
        """Each member's weight, series by horizon."""

    @abstractmethod
    def signal_evidence(self, record: BacktestHistory) -> pd.DataFrame:
        """For each series: origins, error_with and error_without signals, and their weight."""

    def explain_weights(
        self, record: BacktestHistory, present: dict[str, Floats], row: int
    ) -> dict[str, pd.DataFrame]:
        """One series' weights, with the past errors that set them and the forecasts that they blend."""
        weights = self.weigh(record)
        errors = {name: 100 * np.abs(record.actual - past) for name, past in record.forecasts.items()}
        members = pd.DataFrame(
            {
                "member": name,
                "weight": weights[name][row].mean(),
                "past error, this series": float(mean(error[:, row].ravel())),
                "past error, all series": float(mean(error.ravel())),
            }
            for name, error in errors.items()
        )
        changes = {**present, "combined": blend(present, weights)}
        horizons = {"horizon": np.arange(1, record.actual.shape[2] + 1)}
        percent = {name: 100 * np.expm1(change[row]) for name, change in changes.items()}
        return {"Weights": members, "Forecast change, %": pd.DataFrame(horizons | percent)}

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        """Outside the engine there is no record, so the members keep their starting weights."""
        members = self.members(replace(history, signals=Signals.none(history.prices.shape[1]), official=None))
        nothing = np.empty((0, len(history), LEARNING_HORIZON))
        rows, ages = np.arange(len(history)), np.arange(0)
        weights = self.weigh(BacktestHistory(rows, ages, dict.fromkeys(members, nothing), nothing))
        changes = {
            name: member.forecast(history, hyperparameters, horizon).changes
            for name, member in members.items()
        }
        return Forecast(blend(changes, weights))


def blend(changes: dict[str, Floats], weights: dict[str, Floats]) -> Floats:
    """A member for which a series is too short counts as no change. The last month's weights carry on."""
    horizon = next(iter(changes.values())).shape[-1]
    months = np.minimum(np.arange(horizon), LEARNING_HORIZON - 1)
    total = sum(np.nan_to_num(changes[name]) * weight[:, months] for name, weight in weights.items())
    return np.where(np.any([np.isfinite(member) for member in changes.values()], axis=0), total, np.nan)
