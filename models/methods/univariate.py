"""The base of models that take one seasonally adjusted series at a time."""

from abc import abstractmethod
from contextlib import suppress
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from models.model import Forecast, Model
from models.panel import Floats, Panel
from models.preprocessing.seasonal import Adjustment, seasonal_part, x13_folder


class Univariate(Model):
    """Subclasses see adjusted log prices that end at 0, and raise `ValueError` if they cannot fit them."""

    shortest_searched: ClassVar[int] = 24

    window: int = Field(120, ge=24, le=600, description="Months fitted; a shorter series uses all it has.")
    seasonal: Adjustment = Field(
        "stl", description="How a season, if there is one, is taken out and put back."
    )

    @abstractmethod
    def _extend(self, logs: Floats, hyperparameters: Floats, horizon: int) -> Floats:
        """The coming months' adjusted log prices."""

    @abstractmethod
    def _tables(self, logs: Floats, hyperparameters: Floats) -> dict[str, pd.DataFrame]: ...

    def _search(self, logs: Floats) -> Floats:
        return np.full(len(self.searched), np.nan)

    def check(self) -> None:
        if self.seasonal == "x13":
            x13_folder()

    def search(self, history: Panel) -> Floats:
        hyperparameters = super().search(history)
        long_enough = np.isfinite(history.prices).sum(axis=1) >= self.shortest_searched
        for row in np.flatnonzero(long_enough).tolist() if self.searched else []:
            with suppress(ValueError):  # `forecast` searches again, and reports the cause if it lasts
                hyperparameters[row] = self._search(self._adjusted(history, row)[0])
        return hyperparameters

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        result = Forecast(np.full((len(history), horizon), np.nan))
        for row in range(len(history)):
            try:
                result.changes[row] = self._changes(history, hyperparameters[row], row, horizon)
            except ValueError as error:
                result.failures[row] = str(error)
        return result

    def explain(self, history: Panel, hyperparameters: Floats, row: int) -> dict[str, pd.DataFrame]:
        try:
            tables = self._tables(self._adjusted(history, row)[0], hyperparameters[row])
        except ValueError as error:
            return {"Failure": pd.DataFrame({"reason": [str(error)]})}
        factors = self.seasonal_adjustment(history, row)[["month", "factor"]].tail(12)
        return tables | ({"Seasonal factors": factors} if (factors["factor"] != 1).any() else {})

    def seasonal_adjustment(self, history: Panel, row: int) -> pd.DataFrame:
        """The window's prices with and without their season. Every factor is 1 if there is none."""
        factors = np.exp(self._adjusted(history, row)[1])
        prices = history.prices[row, -len(factors) :]
        months = [history.period_name(history.last_month + step) for step in range(1 - len(factors), 1)]
        return pd.DataFrame(
            {"month": months, "actual": prices, "factor": factors, "adjusted": prices / factors}
        )

    def _adjusted(self, history: Panel, row: int) -> tuple[Floats, Floats]:
        prices = history.prices[row, -self.window :]
        # Rounding hides the last digits, which depend on the unit and which an optimiser would magnify.
        logs = np.log(prices[np.isfinite(prices)] / prices[-1]).round(9)
        season = seasonal_part(
            logs, history.last_month, self.seasonal if history.months_per_step == 1 else "none"
        )
        return logs - season + season[-1], season

    def _changes(self, history: Panel, hyperparameters: Floats, row: int, horizon: int) -> Floats:
        logs, season = self._adjusted(history, row)
        trend = self._extend(logs, hyperparameters, horizon) if logs.any() else np.zeros(horizon)
        if not (np.abs(trend) < np.log(1e6)).all():
            raise ValueError("the fit diverged")
        return np.asarray(trend + np.resize(season[-12:], horizon) - season[-1])
