"""The two forecasts that any other has to beat."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from models.model import Forecast, Model
from models.panel import Floats, Panel


class Naive(Model):
    """No change."""

    stride: ClassVar[int] = 1
    needs_months: ClassVar[bool] = False

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        return Forecast(np.zeros((len(history), horizon)))


class Damped(Model):
    """The recent mean monthly change, fading month by month."""

    shortest: ClassVar[int] = 2
    stride: ClassVar[int] = 1
    needs_months: ClassVar[bool] = False

    months: int = Field(default=3, ge=1, description="Monthly changes in the mean.")
    damping: float = Field(default=0.91, ge=0, le=1, description="Share of the trend that survives a month.")

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        trend = np.nanmean(np.diff(np.log(history.prices[:, -self.months - 1 :])), axis=1)
        return Forecast(np.outer(trend, np.cumsum(self.damping ** np.arange(1, horizon + 1))))
