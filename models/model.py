"""The interface that every model implements."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from models.panel import Floats, Panel

# Weights and intervals learn from errors up to this horizon, whatever is asked for: so a short forecast is
# the start of a longer one.
LEARNING_HORIZON = 12


class ModelError(ValueError):
    """A model or setting that cannot be used. The message says what to do."""


@dataclass(frozen=True)
class Forecast:
    """Log changes from each series' last price, series by horizon.

    A series that could not be fitted has a row of NaN, and its reason in `failures` under its row number.
    """

    changes: Floats
    failures: dict[int, str] = field(default_factory=dict)
    # Set by the engine if the model raised. The cause may pass, so such a forecast is never cached.
    crashed: bool = False


class Model(BaseModel):
    """A forecasting method. Its fields are its settings.

    Every `history` is cleaned and cut off: each series is positive and gapless from its first month to the
    panel's last, NaN before that, and at least `shortest` months long. A model that pools is also given the
    series that ended earlier, NaN after their last month; what it forecasts for those is ignored.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    shortest: ClassVar[int] = 1
    # Whether it learns from the prices of other series.
    pools: ClassVar[bool] = False
    uses_signals: ClassVar[bool] = False
    # Only such a model is shown the panel's official index. Either kind sees provinces and tiers.
    uses_official: ClassVar[bool] = False
    # False for a model that can take quarters or years as consecutive steps.
    needs_months: ClassVar[bool] = True
    # What `search` finds, one name for each column.
    searched: ClassVar[tuple[str, ...]] = ()
    # Intervals come from the errors at past origins: every `stride`-th month of the last `memory`.
    stride: ClassVar[int] = 6
    memory: ClassVar[int] = 24

    seed: int = 0

    def needs_whole_panel(self, has_signals: bool) -> bool:
        """Whether a series' numbers depend on the others. Signals are screened across all of them."""
        return self.pools or (self.uses_signals and has_signals)

    def check(self) -> None:
        """Raise `ModelError` if something that this model needs is not installed."""

    def search(self, history: Panel) -> Floats:
        """The costly search, run on the whole panel up to the December before an origin."""
        return np.full((len(history), len(self.searched)), np.nan)

    @abstractmethod
    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        """Refit and forecast. The hyperparameters are from `search`; NaN for a series too short for it."""

    def parameters(self, history: Panel, hyperparameters: Floats) -> Floats:
        """The `searched` values that a forecast from this history uses."""
        return hyperparameters

    def explain(self, history: Panel, hyperparameters: Floats, row: int) -> dict[str, pd.DataFrame]:
        """One series' intermediate tables, by title."""
        return {}
