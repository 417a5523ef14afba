"""ARIMA(p, 1, q) on seasonally adjusted log prices, with the order and the drift chosen by AICc."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from statsmodels.tsa.statespace.sarimax import SARIMAX

from models.methods.univariate import Univariate
from models.panel import Floats

Order = tuple[int, int, int]  # p, q, and 1 if there is a drift

HIGHEST_SEARCHED = 3
SMALLEST_ROOT = 1.005  # nearer the unit circle, the likelihood and the forecasts are lost to rounding


@dataclass(frozen=True)
class Arma:
    """A fit to the monthly changes, less `drift` and in units of `scale`."""

    order: Order
    drift: float
    scale: float
    coefficients: dict[str, float]
    aicc: float
    state: Any = None  # None for white noise, which leaves statsmodels nothing to fit

    def changes(self, horizon: int) -> Floats:
        swings = np.zeros(horizon) if self.state is None else self.state.forecast(horizon)
        return self.drift + self.scale * swings


def fit_arma(changes: Floats, order: Order) -> Arma:
    p, q, drifts = order
    count, unknowns = len(changes), p + q + drifts + 1
    if count <= unknowns + 1:
        raise ValueError(f"{count + 1} months are too few for ARIMA({p},1,{q})")
    drift = float(changes.mean()) if drifts else 0.0
    scale = max(float(np.sqrt(np.mean((changes - drift) ** 2))), 1e-8)
    penalty = 2 * count * np.log(scale) + 2 * unknowns * count / (count - unknowns - 1)
    if p + q == 0 or scale == 1e-8:
        return Arma(order, drift, scale, {}, count * (np.log(2 * np.pi) + 1) + penalty)
    model = SARIMAX((changes - drift) / scale, order=(p, 0, q), concentrate_scale=True)
    # statsmodels warns of poor starting values and slow convergence; AICc already counts both against a fit.
    with warnings.catch_warnings(action="ignore"):
        state = model.fit(disp=False, cov_type="none", low_memory=True, factr=1e10)
    if not (
        np.isfinite(state.llf) and (np.abs(np.roots(np.r_[1, -state.arparams])) < 1 / SMALLEST_ROOT).all()
    ):
        raise ValueError(f"ARIMA({p},1,{q}) has no stationary fit")
    coefficients = dict(zip(model.param_names, state.params, strict=True))
    return Arma(order, drift, scale, coefficients, penalty - 2 * state.llf, state)


class Arima(Univariate):
    shortest: ClassVar[int] = 8
    needs_months: ClassVar[bool] = False
    searched: ClassVar[tuple[str, ...]] = ("p", "q", "drift")

    p: int | None = Field(None, ge=0, le=12, description="Autoregressive terms; searched if unset.")
    q: int | None = Field(None, ge=0, le=12, description="Moving-average terms; searched if unset.")
    drift: bool | None = Field(None, description="Whether changes return to their mean or to zero.")

    def _search(self, logs: Floats) -> Floats:
        return np.array(self._best_order(logs), dtype=np.float64)

    def _best_order(self, logs: Floats) -> Order:
        """Step to the best neighbouring order until none is better, as Hyndman and Khandakar (2008) do."""

        @cache
        def aicc(order: Order) -> float:
            try:
                return fit_arma(np.diff(logs), order).aicc
            except ValueError:
                return np.inf

        order = (1 if self.p is None else self.p, self.q or 0, int(self.drift or 0))
        while (best := min([order, *self._neighbours(order)], key=aicc)) != order:
            order = best
        return order

    def _neighbours(self, order: Order) -> list[Order]:
        p, q, drifts = order

        def beside(value: int, fixed: int | None) -> list[int]:
            return [n for n in (value - 1, value + 1) if fixed is None and 0 <= n <= HIGHEST_SEARCHED]

        orders = [(n, q, drifts) for n in beside(p, self.p)] + [(p, n, drifts) for n in beside(q, self.q)]
        return [*orders, (p, q, 1 - drifts)] if self.drift is None else orders

    def _fit(self, logs: Floats, hyperparameters: Floats) -> Arma:
        """Fit December's order. If there is none, or it no longer fits, search again."""
        if np.isfinite(hyperparameters).all():
            with suppress(ValueError):
                return fit_arma(
                    np.diff(logs), (int(hyperparameters[0]), int(hyperparameters[1]), int(hyperparameters[2]))
                )
        return fit_arma(np.diff(logs), self._best_order(logs))

    def _extend(self, logs: Floats, hyperparameters: Floats, horizon: int) -> Floats:
        return self._fit(logs, hyperparameters).changes(horizon).cumsum()

    def _tables(self, logs: Floats, hyperparameters: Floats) -> dict[str, pd.DataFrame]:
        fit = self._fit(logs, hyperparameters)
        p, q, _ = fit.order
        row = {
            "order": f"({p},1,{q})",
            "drift %": 100 * fit.drift,
            **fit.coefficients,
            "AICc": fit.aicc,
        }
        return {"ARIMA": pd.DataFrame([row])}
