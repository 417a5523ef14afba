"""The forecast to use: simple and pooled models, weighted by their errors up to the origin."""

from typing import ClassVar

import numpy as np
import pandas as pd

from models.baselines import Damped, Naive
from models.combination import Combination, Record
from models.model import Model
from models.panel import Floats
from models.pooled import Pooled


class Recommended(Combination):
    uses_signals: ClassVar[bool] = True
    stride: ClassVar[int] = 1

    def members(self, signals: bool) -> dict[str, Model]:
        return {"naive": Naive(), "damped": Damped(), "pooled": Pooled()}

    def weigh(self, record: Record) -> dict[str, Floats]:
        errors = {
            n: np.nansum(abs(record.actual - np.nan_to_num(f))) + 1e-3 for n, f in record.forecasts.items()
        }
        total = sum(error**-8 for error in errors.values())
        return {name: np.full(record.actual.shape[1:], error**-8 / total) for name, error in errors.items()}

    def signal_evidence(self, record: Record) -> pd.DataFrame:
        """No member uses signals yet, so none has been tried."""
        untried = {"origins": 0, "error_with": np.nan, "error_without": np.nan, "weight": 0.0}
        return pd.DataFrame(untried, index=range(len(record.rows)))
