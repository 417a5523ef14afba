"""One regression for each horizon, learnt across all the series of a panel."""

from typing import ClassVar

import numpy as np

from models.arrays import shifted
from models.model import Forecast, Model
from models.panel import Floats, Panel


class Pooled(Model):
    pools: ClassVar[bool] = True
    stride: ClassVar[int] = 1

    def forecast(self, history: Panel, found: Floats, horizon: int) -> Forecast:
        logs = np.log(history.prices)
        inputs = np.nan_to_num(np.stack([(logs - shifted(logs, k)) / k for k in (1, 3, 12)], axis=-1))
        changes = np.zeros((len(history), horizon))
        for step in range(horizon):
            target = shifted(logs, -step - 1) - logs
            x, y = inputs[np.isfinite(target)], target[np.isfinite(target)]
            changes[:, step] = inputs[:, -1] @ np.linalg.solve(x.T @ x + 1e-4 * np.eye(3), x.T @ y)
        return Forecast(changes)
